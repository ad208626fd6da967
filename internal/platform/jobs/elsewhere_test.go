package jobs_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestAReplicaThatStandsAsideKeepsNoJobFromTheOthers(t *testing.T) {
	t.Parallel()
	database, start := pgtest.New(t), time.Now()
	aside, err := jobs.New(database.SQL, database.Pool, jobs.Widths{jobs.To("stripe"): 1}, func() time.Time { return start }, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	aside.LeaveToOthers(func(lane jobs.Lane) bool { return lane == jobs.To("stripe") })
	ran := make(chan string, 8)
	jobs.Handle(aside, func(context.Context, jobs.Advance) error { return nil })
	jobs.Handle(aside, func(context.Context, jobs.TakeInReport) error { ran <- "report"; return jobs.ErrElsewhere })
	jobs.Handle(aside, func(context.Context, jobs.Tidy) error { ran <- "tidy"; return nil })
	add := func(job river.JobArgs, lane jobs.Lane) {
		require.NoError(t, database.Gorm.WithContext(t.Context()).Transaction(func(tx *gorm.DB) error { return aside.Add(tx, job, lane, start) }))
	}
	fetchesOfThoseDue := func() (fetches []int) {
		require.NoError(t, database.Gorm.Raw(`SELECT coalesce(cardinality(attempted_by), 0) FROM river_job
			WHERE state = 'available' AND scheduled_at <= now() ORDER BY id`).Scan(&fetches).Error)
		return fetches
	}
	add(jobs.Advance{}, jobs.To("stripe"))
	add(jobs.TakeInReport{}, jobs.DefaultLane)

	require.NoError(t, aside.Start(t.Context()))
	require.Equal(t, "report", <-ran)
	require.Eventually(t, func() bool { return len(fetchesOfThoseDue()) == 2 }, 20*time.Second, 10*time.Millisecond)
	add(jobs.TakeInReport{}, jobs.DefaultLane)
	add(jobs.Tidy{}, jobs.DefaultLane)
	require.Equal(t, "tidy", <-ran, "it goes on with what it can do")
	require.NoError(t, aside.Stop(t.Context()))

	require.Equal(t, []int{0, 1, 0}, fetchesOfThoseDue())
}
