package jobs

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestOnlyTheJobOfADeadReplicaRunsAgain(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	queue, err := New(database.SQL, database.Pool, nil, time.Now, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	began, finish := make(chan string, 3), make(chan struct{})
	Handle(queue, func(_ context.Context, job Wake) error {
		began <- job.Name
		<-finish
		return nil
	})
	markRunning := func(tx *gorm.DB, name string, at time.Time) error {
		return tx.Exec("UPDATE river_job SET state = 'running', attempted_at = ? WHERE args->>'name' = ?", at, name).Error
	}
	longAgo := time.Now().Add(-time.Minute)
	require.NoError(t, database.Gorm.WithContext(t.Context()).Transaction(func(tx *gorm.DB) error {
		for name, at := range map[string]time.Time{"dead": longAgo, "alive elsewhere": time.Now().Add(time.Hour)} {
			require.NoError(t, queue.Add(tx, Wake{Name: name}, DefaultLane, longAgo))
			require.NoError(t, markRunning(tx, name, at))
		}
		return nil
	}))

	require.NoError(t, queue.Start(t.Context()))
	defer func() { require.NoError(t, queue.Stop(t.Context())) }()
	defer close(finish)
	require.Equal(t, "dead", <-began)

	// It is now this replica's own, and stays so however long it takes.
	require.NoError(t, markRunning(database.Gorm, "dead", longAgo))
	require.NoError(t, queue.pulse(t.Context()))
	var alive int
	require.NoError(t, database.Gorm.Raw(
		"SELECT count(*) FROM river_job WHERE state = 'running' AND attempted_at > ? AND attempt <= 1", longAgo).Scan(&alive).Error)
	require.Equal(t, 2, alive)
	require.Empty(t, began)
}
