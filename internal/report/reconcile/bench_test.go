package reconcile_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/testing/apptest"
)

var listRows = flag.Int("rows", 100_000, "how many rows the list of BenchmarkMonth has, in whole hundreds")

// BenchmarkMonth reconciles a list and confirms one row. Of each 100 rows, one was never paid, one was paid by hand,
// eight were paid outside the inbox under their keys, and 90 have an operation.
func BenchmarkMonth(b *testing.B) {
	app, count := apptest.New(b), *listRows
	// The tests' own setting would not be that of serve.
	defer debug.SetGCPercent(debug.SetGCPercent(35))
	fillMonth(b, app, count)
	provider := httptest.NewServer(madeUpRefunds(count, app.Now()))
	defer provider.Close()
	app.Restart(apptest.Stripe("url: '" + provider.URL + "'"))
	app.Skip(time.Hour)
	list := []byte("ticket,charge,amount\n")
	for n := range count {
		list = fmt.Appendf(list, "t-%d,ch_%024[1]d,30.00\n", n)
	}
	ctx, by := b.Context(), app.Approver.Actor()
	require.Equal(b, 1, b.N, "run it with -benchtime 1x")

	var r reconcile.Reconciliation
	measure(b, "run", func() {
		uploaded, err := app.Reconciler.Upload(ctx, by, "list.csv", list)
		require.NoError(b, err)
		require.NoError(b, app.Reconciler.Start(ctx, uploaded, by, reconcile.Choice{
			From: "2026-12-01T00:00", To: "2026-12-02T00:00", Settings: importer.Settings{
				Destination: "stripe", Currency: "EUR", Zone: "UTC", Columns: sheet.Mapping{"request": 1, "payment": 2, "amount": 3},
			},
		}))
		for ran := true; ran; {
			ran, err = app.Queue.RunNext(ctx)
			require.NoError(b, err)
		}
		r, err = reconcile.ByID(app.DB, uploaded.ID)
		require.NoError(b, err)
	})
	var row reconcile.ReconciliationRow
	require.NoError(b, app.DB.Where("request_id = 't-1'").Take(&row).Error)
	measure(b, "confirm", func() {
		err := app.Reconciler.Confirm(ctx, r, reconcile.Word{By: by, Reason: "The ticket says so."}, map[int64]string{row.ID: row.Lookalikes[0].ID})
		require.NoError(b, err)
		_, err = app.Reconciler.Current(ctx, r)
		require.NoError(b, err)
	})
	tally, err := reconcile.TallyRows(app.DB, r.ID)
	require.NoError(b, err)
	require.Equal(b, count/100*98+1, tally.Of(reconcile.StandsPaid))
	b.ReportMetric(0, "ns/op")
}

// measure reports the time of some work, and the most that the whole heap held, garbage included.
func measure(b *testing.B, name string, work func()) {
	runtime.GC()
	done, peak := make(chan struct{}), make(chan uint64, 1)
	go func() {
		heap, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		for ticks := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-ticks:
				metrics.Read(heap)
				most = max(most, heap[0].Value.Uint64())
			case <-done:
				peak <- most
				return
			}
		}
	}()
	began := time.Now()
	work()
	close(done)
	b.ReportMetric(time.Since(began).Seconds(), name+"-s")
	b.ReportMetric(float64(<-peak)/1e6, name+"-MB")
}

// madeUpRefunds lists as Stripe does. The sandbox would keep every refund in the heap that is being measured.
func madeUpRefunds(count int, made time.Time) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		after, _ := strconv.Atoi(strings.TrimPrefix(r.FormValue("starting_after"), "re_"))
		first, end, more := after+1, min(after+101, count), after+101 < count
		if n, err := strconv.Atoi(strings.TrimPrefix(r.FormValue("charge"), "ch_")); err == nil {
			first, end, more = n, n+1, false
		}
		var refunds []string
		for n := first; n < end; n++ {
			metadata := fmt.Sprintf(`{"operation_key":"t-%d:refund"}`, n)
			switch n % 100 {
			case 0:
				continue
			case 1:
				metadata = "{}"
			}
			refunds = append(refunds, fmt.Sprintf(`{"object":"refund","id":"re_%024d","charge":"ch_%024[1]d","amount":3000,"currency":"eur",
				"status":"succeeded","created":%d,"metadata":%s}`, n, made.Unix(), metadata))
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"object":"list","has_more":%t,"data":[%s]}`, more, strings.Join(refunds, ","))
	}
}

// fillMonth copies one paid operation, which it then moves out of the period.
func fillMonth(b *testing.B, app *apptest.App, count int) {
	app.SendRefund("model", 3000)
	require.NoError(b, app.DB.Transaction(func(tx *gorm.DB) error {
		return tx.Exec(fmt.Sprintf(`SET LOCAL statement_timeout = 0; SET LOCAL session_replication_role = replica;
			CREATE TABLE plan AS SELECT md5(n::text)::uuid AS id, 't-' || n AS name, lpad(n::text, 24, '0') AS digits
				FROM generate_series(0, %d - 1) n WHERE n %% 100 >= 10;
			INSERT INTO operations SELECT copy.* FROM plan, operations model, jsonb_populate_record(model,
				jsonb_build_object('id', plan.id, 'key', name || ':refund', 'request_id', name, 'provider_id', 're_' || digits, 'wake_at', NULL)) copy;
			INSERT INTO revisions SELECT copy.* FROM plan, revisions model, jsonb_populate_record(model,
				jsonb_build_object('operation_id', plan.id, 'payment', 'ch_' || digits)) copy;
			INSERT INTO events OVERRIDING SYSTEM VALUE SELECT copy.* FROM plan, events model, jsonb_populate_record(model,
				jsonb_build_object('operation_id', plan.id)) copy;
			INSERT INTO effects SELECT 'stripe', 're_' || digits, id FROM plan;
			INSERT INTO identifiers SELECT 'ch_' || digits, 'payment', id FROM plan;
			UPDATE operations SET received_at = received_at - interval '1 year' WHERE key = 'model';
			DELETE FROM unfolded_changes;
			ANALYZE operations, revisions, events, effects, identifiers`, count)).Error
	}))
}
