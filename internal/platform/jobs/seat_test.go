package jobs_test

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestAWideLaneLeavesMostConnectionsToThePages(t *testing.T) {
	t.Parallel()
	const width = 60
	database, lane := pgtest.New(t), jobs.To("stripe")
	queue, err := jobs.New(database.SQL, database.Pool, jobs.Widths{lane: width}, time.Now, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	var calling, done sync.WaitGroup
	var querying atomic.Int32
	calling.Add(width)
	done.Add(width)
	jobs.Handle(queue, func(ctx context.Context, _ jobs.Advance) error {
		defer done.Done()
		comeBack := jobs.StepAway(ctx)
		calling.Done()
		calling.Wait()
		comeBack()
		assert.Less(t, querying.Add(1), database.Pool.Config().MaxConns/2)
		defer querying.Add(-1)
		return database.Gorm.WithContext(ctx).Exec("SELECT 1").Error
	})
	for range width {
		require.NoError(t, database.Gorm.Transaction(func(tx *gorm.DB) error { return queue.Add(tx, jobs.Advance{}, lane, time.Now()) }))
	}

	require.NoError(t, queue.Start(t.Context()))
	done.Wait()
	require.NoError(t, queue.Stop(t.Context()))
}
