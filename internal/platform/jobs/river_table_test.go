package jobs

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

// River has no API to take a due job atomically, or to free a running one. These tests pin
// what by_hand.go and pulse.go assume of its table, with rows that River itself wrote.

func queueOf(t *testing.T, database *postgres.Database, now func() time.Time, work func(name string)) *Queue {
	t.Helper()
	queue, err := New(database.SQL, database.Pool, nil, now, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	Handle(queue, func(_ context.Context, job Wake) error { work(job.Name); return nil })
	return queue
}

func addWake(t *testing.T, database *postgres.Database, queue *Queue, name string, at time.Time) {
	t.Helper()
	require.NoError(t, database.Gorm.WithContext(t.Context()).Transaction(func(tx *gorm.DB) error {
		return queue.Add(tx, Wake{Name: name}, DefaultLane, at)
	}))
}

func jobsOf(t *testing.T, queue *Queue) []*rivertype.JobRow {
	t.Helper()
	listed, err := queue.client.JobList(t.Context(), river.NewJobListParams())
	require.NoError(t, err)
	return listed.Jobs
}

func TestRiversWaitingJobsRunByHandOnceAndInOrder(t *testing.T) {
	t.Parallel()
	database, now := pgtest.New(t), time.Now().Truncate(time.Second)
	var ran []string
	queue := queueOf(t, database, func() time.Time { return now }, func(name string) { ran = append(ran, name) })
	later := now.Add(time.Hour)
	addWake(t, database, queue, "later", later)
	addWake(t, database, queue, "now", now)
	addWake(t, database, queue, "earlier", now.Add(-time.Hour))
	runDue := func() {
		for more := true; more; {
			var err error
			more, err = queue.RunNext(t.Context())
			require.NoError(t, err)
		}
	}

	runDue()
	require.Equal(t, []string{"earlier", "now"}, ran)
	next, err := queue.NextDue(t.Context())
	require.NoError(t, err)
	require.WithinDuration(t, later, next, 0)

	now = later
	runDue()
	require.Equal(t, []string{"earlier", "now", "later"}, ran)
	require.Empty(t, jobsOf(t, queue))
}

func TestRiverRunsAndCompletesAJobThatThePulseFreed(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	began, thaw := make(chan string, 3), make(chan struct{})
	frozen := queueOf(t, database, time.Now, func(string) { began <- "frozen"; <-thaw })
	addWake(t, database, frozen, "", time.Now())
	// River alone, with no pulse, and fetching nothing more.
	require.NoError(t, frozen.client.Start(t.Context()))
	require.Equal(t, "frozen", <-began)
	stopping, giveUp := context.WithCancel(t.Context())
	giveUp()
	require.ErrorIs(t, frozen.client.Stop(stopping), context.Canceled)
	require.NoError(t, database.Gorm.Exec("UPDATE river_job SET attempted_at = attempted_at - interval '1 minute'").Error)

	other := queueOf(t, database, time.Now, func(string) { began <- "other" })
	require.NoError(t, other.Start(t.Context()))
	require.Equal(t, "other", <-began)
	require.NoError(t, other.Stop(t.Context()))
	close(thaw)
	<-frozen.client.Stopped()

	jobs := jobsOf(t, other)
	require.Len(t, jobs, 1)
	require.Equal(t, rivertype.JobStateCompleted, jobs[0].State)
	require.Equal(t, 2, jobs[0].Attempt)
	require.Empty(t, began)
}
