package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const longHistory = 1000

// variations hold the columns in which the copies differ, as SQL over their number n and the original o.
type variations map[string]string

const copyID = "CAST(lpad(to_hex(n), 32, '0') AS uuid)"

// copyOfContent keeps the copies in the order of their numbers, as their index would have them.
func copyOfContent(column string) string {
	return "CAST(lpad(to_hex(n), 24, '0') || right(CAST(o." + column + " AS text), 8) AS uuid)"
}

// histories are the tables that hold an operation's past. A copied content has its original's size, and does not open.
var histories = map[string]variations{
	"revisions": {"operation_id": copyID, "payload_id": copyOfContent("payload_id")},
	"attempts":  {"operation_id": copyID},
	"events":    {"operation_id": copyID, "content_id": copyOfContent("content_id")},
	"contents":  {"operation_id": copyID, "id": copyOfContent("id")},
	"effects":   {"operation_id": copyID, "provider_id": "'copy_' || n"},
}

var varied = variations{
	"id":             copyID,
	"key":            "'copy-' || n || ':job'",
	"customer_id":    "'customer_' || n",
	"customer_name":  "'Sample ' || initcap(translate(left(md5(CAST(n AS text)), 8), '0123456789', 'ioulmnprst'))",
	"customer_email": "'sample' || n || '@example.com'",
	"destination":    "CASE WHEN n % 70 = 0 THEN 'mail' ELSE o.destination END",
	"workflow":       "CASE WHEN n % 30 = 0 THEN 'renewals' ELSE o.workflow END",
	"owner_id":       "CASE WHEN n % 40 <> 0 THEN o.owner_id END",
	"state":          "CASE WHEN n % 110 = 0 THEN 'checking' WHEN n % 130 = 0 THEN 'awaiting_repair' ELSE o.state END",
	"outcome":        "CASE WHEN n % 130 = 0 THEN 'not_applied' ELSE o.outcome END",
	"received_at":    "o.received_at - n * interval '1s'",
	"created_at":     "o.created_at - n * interval '1s'",
	"urgent_at":      "o.urgent_at - n * interval '1s'",
	"closed_at":      "o.closed_at - n * interval '1s'",
	"wake_at":        "NULL",
	"remind_at":      "NULL",
}

// makeOriginals brings in a resolved operation and an open one, and returns the page of the second, with its long history.
func (i *inbox) makeOriginals(ctx context.Context) (page string, err error) {
	if err := errors.Join(i.send(ctx, lastNumber.Add(1)), i.report(ctx, lastNumber.Add(1))); err != nil {
		return "", err
	}
	keep := "CREATE SCHEMA original; CREATE TABLE original.operations AS SELECT *, closed_at IS NULL AS is_open FROM operations;"
	for table := range histories {
		keep += fmt.Sprintf("CREATE TABLE original.%[1]s AS SELECT h.*, is_open FROM %[1]s h JOIN original.operations o ON o.id = operation_id;", table)
	}
	if _, err := i.database.Exec(ctx, keep); err != nil {
		return "", err
	}
	for round, events := 0, 0; events < longHistory && err == nil; round++ {
		if round == longHistory {
			return "", errors.New("checks and notes add no events")
		}
		err = i.database.QueryRow(ctx, "SELECT '/operations/' || id, seq FROM operations WHERE closed_at IS NULL").Scan(&page, &events)
		err = errors.Join(err, i.submit(ctx, page+"/check", nil), i.submit(ctx, page+"/note", url.Values{"note": {"Sample note"}}))
	}
	return page, err
}

// indexed follows the insert of operations, and fills the tables that their lists read.
const indexed = `WITH copies AS (%s RETURNING *), identified AS (
		INSERT INTO identifiers SELECT customer_id, 'reference', id FROM copies
	), searchable AS (
		INSERT INTO search_texts SELECT id, text, search_words(text) FROM copies, concat_ws(E'\n', key, title, customer_name, customer_email, customer_id) text
	)
	INSERT INTO open_counts SELECT state, outcome, owner_id, destination, workflow, false, count(*), currency, decimals, sum(amount)
	FROM copies WHERE closed_at IS NULL GROUP BY 1, 2, 3, 4, 5, 8, 9`

// copyOriginals copies them with their histories, since a million calls would take too long. Every tenth copy is open.
func (i *inbox) copyOriginals(ctx context.Context, first, last int) error {
	var tables errgroup.Group
	tables.SetLimit(runtime.NumCPU())
	tables.Go(func() error { return i.copyRows(ctx, "operations", varied, indexed, first, last) })
	for table, differing := range histories {
		tables.Go(func() error { return i.copyRows(ctx, table, differing, "%s", first, last) })
	}
	err := tables.Wait()
	for _, tidy := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if err == nil {
			_, err = i.database.Exec(ctx, tidy)
		}
	}
	return err
}

// copyRows runs the statement, in which %s stands for the insert.
func (i *inbox) copyRows(ctx context.Context, table string, differing variations, statement string, first, last int) error {
	rows, _ := i.database.Query(ctx, `SELECT column_name FROM information_schema.columns
		WHERE table_schema = 'public' AND table_name = $1 ORDER BY ordinal_position`, table)
	columns, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for index, column := range columns {
		columns[index] = cmp.Or(differing[column], "o."+column)
	}
	// OFFSET keeps the join from being reordered, so that the copies come in order without a sort.
	insert := fmt.Sprintf(`INSERT INTO %[1]s SELECT %[2]s FROM generate_series(%[3]d, %[4]d) n,
		LATERAL (SELECT * FROM original.%[1]s WHERE is_open = (n %% 10 = 0) OFFSET 0) o`, table, strings.Join(columns, ", "), first, last)
	// The replica role turns off triggers and foreign keys, so that the tables can be filled in any order.
	_, err = i.database.Exec(ctx, `SET LOCAL session_replication_role = replica; SET LOCAL gin_pending_list_limit = '64MB';`+
		fmt.Sprintf(statement, insert))
	return err
}
