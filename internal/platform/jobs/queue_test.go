package jobs_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestAStartedQueueRunsCommittedJobsOnEveryLane(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	queue, err := jobs.New(database.SQL, database.Pool, jobs.Widths{jobs.To("field-service"): 1}, time.Now, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	ran := make(chan uuid.UUID, 3)
	jobs.Handle(queue, func(_ context.Context, job jobs.Advance) error {
		ran <- job.Operation
		return nil
	})
	add := func(destination string, ending error) uuid.UUID {
		id := uuid.New()
		require.Equal(t, ending, database.Gorm.WithContext(t.Context()).Transaction(func(tx *gorm.DB) error {
			require.NoError(t, queue.Add(tx, jobs.Advance{Operation: id}, jobs.To(destination), time.Now()))
			return ending
		}))
		return id
	}
	add("field-service", errors.New("rolled back"))
	committed := []uuid.UUID{add("field-service", nil), add("not configured", nil)}
	require.Error(t, queue.Add(database.Gorm, jobs.Advance{}, "", time.Now()))

	require.NoError(t, queue.Start(t.Context()))
	require.ElementsMatch(t, committed, []uuid.UUID{<-ran, <-ran})
	require.NoError(t, queue.Stop(t.Context()))
	require.Empty(t, ran)
}

func TestAJobIsAddedAsRiverWouldAddIt(t *testing.T) {
	t.Parallel()
	database, ctx := pgtest.New(t), t.Context()
	queue, err := jobs.New(database.SQL, database.Pool, jobs.Widths{jobs.To("stripe"): 1}, time.Now, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	client, err := river.NewClient(riverdatabasesql.New(database.SQL), &river.Config{})
	require.NoError(t, err)
	listener, err := database.Pool.Acquire(ctx)
	require.NoError(t, err)
	defer listener.Release()
	_, err = listener.Exec(ctx, `LISTEN "public.river_insert"`)
	require.NoError(t, err)
	job, later := jobs.Advance{Operation: uuid.New()}, time.Now().Add(time.Hour).Truncate(time.Microsecond)

	for _, at := range []time.Time{later, {}} {
		_, err = client.Insert(ctx, job, &river.InsertOpts{Queue: "to_stripe", ScheduledAt: at})
		require.NoError(t, err)
		require.NoError(t, database.Gorm.Transaction(func(tx *gorm.DB) error { return queue.Add(tx, job, jobs.To("stripe"), at) }))
	}

	var rows []string
	require.NoError(t, database.Gorm.Raw(`SELECT to_jsonb(river_job) - 'id' - 'created_at' - CASE WHEN scheduled_at <= now() THEN 'scheduled_at' ELSE '' END
		FROM river_job ORDER BY id`).Scan(&rows).Error)
	require.Len(t, rows, 4)
	require.JSONEq(t, rows[0], rows[1])
	require.JSONEq(t, rows[2], rows[3])
	for range 2 {
		heard, err := listener.Conn().WaitForNotification(ctx)
		require.NoError(t, err)
		require.JSONEq(t, `{"queue": "to_stripe"}`, heard.Payload)
	}
}
