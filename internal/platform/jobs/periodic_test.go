package jobs

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestAPeriodicJobThatTakesLongDoesNotPileUp(t *testing.T) {
	t.Parallel()
	database, start := pgtest.New(t), time.Now()
	var elapsed, runs atomic.Int64
	now := func() time.Time { return start.Add(time.Duration(elapsed.Load())) }
	queue, err := New(database.SQL, database.Pool, nil, now, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	finish := make(chan struct{})
	Handle(queue, func(context.Context, ApplyPolicies) error {
		runs.Add(1)
		<-finish
		return nil
	})
	queue.Every(50*time.Millisecond, ApplyPolicies{})
	require.NoError(t, queue.Start(t.Context()))
	defer func() { require.NoError(t, queue.Stop(t.Context())) }()
	defer close(finish)
	goesOn := queue.Stint()

	require.Eventually(t, func() bool {
		var leftOut int
		err := database.Gorm.Raw("SELECT count(*) FROM river_job WHERE state = 'completed' AND queue <> 'default'").Scan(&leftOut).Error
		return err == nil && leftOut >= 3 && runs.Load() > 0
	}, time.Minute, 10*time.Millisecond)
	require.EqualValues(t, 1, runs.Load())
	require.True(t, goesOn())

	elapsed.Add(int64(hungAfter))
	require.False(t, goesOn())
	require.Eventually(t, func() bool { return runs.Load() == 2 }, time.Minute, 10*time.Millisecond, "one that hangs does not stop the rest")
}
