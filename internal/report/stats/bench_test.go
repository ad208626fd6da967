package stats_test

import (
	"cmp"
	"errors"
	"flag"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/testing/apptest"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

var operations = flag.Int("operations", 1_000_000, "how many operations BenchmarkReports fills the tables with")

// fill copies one operation, spread over the last 60 days. One in twenty is still open, one in
// ten closed after a failure and up to a day, and the rest worked the first time.
func fill(t testing.TB, app *apptest.App, count int) {
	app.SendRefund("model", 3000)
	for _, statement := range []string{`
		CREATE TABLE plan AS
		SELECT md5(n::text)::uuid AS id, n, at, n % 20 = 0 AS open, n % 20 < 3 AS failed,
			at + CASE WHEN n % 20 < 3 THEN interval '1 second' * 86400 ^ (abs(hashint4(n)) % 1000 / 1000.0) ELSE '1 second' END AS closed_at,
			(ARRAY['no_answer', 'server_error', 'temporary', 'invalid'])[1 + n / 20 % 4] AS cause
		FROM generate_series(1, {count}) AS n,
			LATERAL (SELECT {now} - interval '1440 hours' * (1 - n::float8 / {count}) AS at) AS arrival`, `
		INSERT INTO operations
		SELECT copy.* FROM plan, operations AS model, jsonb_populate_record(model, jsonb_build_object(
			'id', plan.id, 'key', 'request-' || n || ':refund', 'title', 'Refund of annual renewal', 'customer_name', 'Example Ltd',
			'workflow', 'workflow-' || n % 3, 'owner_id', nullif(n % 7 % 4, 0), 'currency', (ARRAY['EUR', 'USD'])[1 + n / 80 % 2],
			'received_at', at, 'created_at', at, 'due_at', at + interval '1 day', 'seq', 1, 'closed_at', NULL, 'state', 'in_review',
			'outcome', 'unknown', 'cause', CASE WHEN failed THEN plan.cause ELSE '' END)) AS copy
		WHERE model.key = 'model'`, `
		INSERT INTO events (operation_id, seq, at, kind, actor, text, words, fact, state_before, state_after, outcome_after)
		SELECT id, 1, at, 'reply', '', '', '', jsonb_build_object('reply', CASE WHEN failed
			THEN jsonb_build_object('result', 'open', 'cause', cause) ELSE '{"result": "effect"}' END), '', 'in_review', 'unknown' FROM plan
		UNION ALL
		SELECT id, 2, closed_at, CASE WHEN failed THEN 'check' ELSE 'state' END, '', '', '', NULL, 'in_review', 'resolved', 'applied'
		FROM plan WHERE NOT open AND closed_at <= {now}`, `
		UPDATE operations SET seq = 2, state = 'resolved', outcome = 'applied', closed_at = plan.closed_at
		FROM plan WHERE plan.id = operations.id AND NOT open AND plan.closed_at <= {now}`,
	} {
		filled := strings.NewReplacer("{count}", strconv.Itoa(count), "{now}", "timestamptz '"+app.Now().Format(time.RFC3339)+"'").Replace(statement)
		execUntimed(t, app, filled)
	}
}

// execUntimed runs a statement that takes longer than the inbox allows its own.
func execUntimed(t testing.TB, app *apptest.App, statement string) {
	require.NoError(t, app.DB.Connection(func(conn *gorm.DB) error {
		return errors.Join(conn.Exec("SET statement_timeout = 0").Error, conn.Exec(statement).Error, conn.Exec("RESET statement_timeout").Error)
	}))
}

// BenchmarkReports reads and renders each report for 30 days, in turns with a count by state.
// It reports the ratios of the median times.
func BenchmarkReports(b *testing.B) {
	app := apptest.New(b)
	fill(b, app, *operations)
	began := time.Now()
	require.NoError(b, app.Stats.Fold(b.Context()))
	folding := time.Since(began)
	// The old versions of the rows would make the count slower than it need be.
	execUntimed(b, app, "VACUUM FULL operations")
	execUntimed(b, app, "VACUUM ANALYZE")
	days := period(b, app, "zone=America/New_York")
	scope := reportview.Scope{Period: days}
	render := func(body templ.Component, err error) error {
		return cmp.Or(err, ui.Layout(ui.Page{Now: app.Now(), Zone: days.Zone}, body).Render(b.Context(), io.Discard))
	}
	times := map[string][]float64{}
	measure := func(name string, work func() error) {
		began := time.Now()
		require.NoError(b, work())
		times[name] = append(times[name], time.Since(began).Seconds()*1000)
	}
	for b.Loop() {
		measure("count", func() error { return app.DB.Exec("SELECT state, count(*) FROM operations GROUP BY state").Error })
		measure("overview", func() error {
			report, err := app.Stats.Overview(b.Context(), days)
			return render(reportview.Overview(scope, report), err)
		})
		measure("age", func() error {
			report, err := app.Stats.Age(b.Context(), days)
			return render(reportview.Age(scope, report), err)
		})
		measure("resolution", func() error {
			report, err := app.Stats.Resolution(b.Context(), days)
			return render(reportview.Resolution(scope, report), err)
		})
	}
	median := func(name string) float64 { return slices.Sorted(slices.Values(times[name]))[len(times[name])/2] }
	b.ReportMetric(median("count"), "count-ms")
	b.ReportMetric(median("overview")/median("count"), "overview/count")
	b.ReportMetric(median("age")/median("count"), "age/count")
	b.ReportMetric(median("resolution")/median("count"), "resolution/count")
	b.ReportMetric(folding.Seconds(), "fold-s")
}
