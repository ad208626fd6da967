// Package crashtest kills and freezes real replicas, and restarts their PostgreSQL, while they work.
// It then judges the inbox by the provider's ledger. Its tests run on Linux; make crashes runs the full size.
package crashtest
