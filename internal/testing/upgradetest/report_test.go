package upgradetest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/testing/apptest"
)

func TestTheLastReleasesWorkCountsOnceWithItsMoney(t *testing.T) {
	app, _ := upgrade(t, pgtest.FromDump(t, "testdata/inbox.sql.gz"))
	eachClosedOperationCountsOnce(t, app)
	require.Equal(t, 1, app.As(app.Manager).Get("/reports").Find("#uncounted").Length(), "its history does not show what was prevented")

	finish(t, app)

	eachClosedOperationCountsOnce(t, app)
}

func eachClosedOperationCountsOnce(t *testing.T, app *apptest.App) {
	t.Helper()
	period, err := app.Stats.Period(nil, time.UTC)
	require.NoError(t, err)
	report, err := app.Stats.Resolution(t.Context(), period)
	require.NoError(t, err)
	var closed struct {
		Count int64
		Euros string
	}
	require.NoError(t, app.DB.Raw(`SELECT count(*), sum(amount) FILTER (WHERE currency = 'EUR' AND parent_id IS NULL)::text AS euros
		FROM operations WHERE closed_at IS NOT NULL`).Scan(&closed).Error)
	var byDay int64
	for _, day := range report.Days {
		byDay += day.Closed.N
	}
	require.Equal(t, []int64{closed.Count, closed.Count}, []int64{report.Closed.N, byDay})
	require.Equal(t, closed.Euros, report.Closed.Only(stats.ByCurrency, "EUR").Stakes()[0].Sum.Minor)
}
