package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

const longHistory = 1000

// varied holds the columns in which the copies differ, as SQL over their number n and the original o.
var varied = map[string]string{
	"id":             "CAST(lpad(to_hex(n), 32, '0') AS uuid)",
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
	if _, err := i.database.Exec(ctx, "CREATE TABLE originals AS TABLE operations"); err != nil {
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

// copyOriginals fills the tables that lists read, since a million calls would take too long. Every tenth copy is open.
func (i *inbox) copyOriginals(ctx context.Context, first, last int) error {
	rows, _ := i.database.Query(ctx, "SELECT column_name FROM information_schema.columns WHERE table_name = 'originals' ORDER BY ordinal_position")
	columns, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	for index, column := range columns {
		columns[index] = cmp.Or(varied[column], "o."+column)
	}
	// The replica role turns off triggers, which would look for the copies' histories.
	_, err = i.database.Exec(ctx, fmt.Sprintf(`
		SET LOCAL session_replication_role = replica;
		SET LOCAL gin_pending_list_limit = '64MB';
		WITH copies AS (
			INSERT INTO operations SELECT %s FROM generate_series(%d, %d) n JOIN originals o ON (o.closed_at IS NULL) = (n %% 10 = 0)
			ORDER BY n RETURNING *
		), identified AS (
			INSERT INTO identifiers SELECT customer_id, 'reference', id FROM copies
		), searchable AS (
			INSERT INTO search_texts SELECT id, concat_ws(E'\n', key, title, customer_name, customer_email, customer_id) FROM copies
		)
		INSERT INTO open_counts SELECT state, outcome, owner_id, destination, workflow, false, count(*)
		FROM copies WHERE closed_at IS NULL GROUP BY 1, 2, 3, 4, 5`,
		strings.Join(columns, ", "), first, last))
	for _, tidy := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if err == nil {
			_, err = i.database.Exec(ctx, tidy)
		}
	}
	return err
}
