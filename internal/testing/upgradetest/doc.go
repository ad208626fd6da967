// Package upgradetest opens a database and a backup that an earlier release wrote, with work open in every
// state, and finishes that work. It has tests only. Its fixtures must never be made again by a later release.
//
// The files in testdata were written by commit 6baa8a0, at schema 19, on PostgreSQL 15:
//
//   - inbox.sql.gz is its database, by pg_dump --no-owner --inserts, less the lines that only psql reads.
//   - inbox.backup is the same moment, by that commit's `recovery-inbox backup`.
//   - ledger.json holds each write that the provider had received by then, and the
//     effects that it had once that commit had finished the work itself.
//
// month.sql.gz is another database of that commit, with a finished reconciliation and one under way. It was made by
// running testdata/make_month_test.go.txt among that commit's tests of internal/report/reconcile.
//
// Saved values are encrypted under pgtest.Key. To make the others, this folder was copied into a checkout of that commit,
// with testdata/make_test.go.txt in place of upgrade_test.go, and `go test` was run in it.
package upgradetest
