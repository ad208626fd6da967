package jobs_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestAStartedQueueRunsCommittedJobsOnEveryLane(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	queue, err := jobs.New(database.SQL, database.Pool, []string{"field-service"}, time.Now, slog.New(slog.DiscardHandler))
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
