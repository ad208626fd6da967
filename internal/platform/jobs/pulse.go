package jobs

import (
	"context"
	"time"
)

// River leaves the jobs of a killed replica alone for an hour beyond jobTimeout. So each replica
// marks its own as alive, and frees those that nobody marks. Every job may safely run twice.
const (
	pulseInterval = 3 * time.Second
	deadAfter     = 5 * pulseInterval
)

func (q *Queue) keepPulse(ctx context.Context) {
	ticker := time.NewTicker(pulseInterval)
	defer ticker.Stop()
	for {
		if err := q.pulse(ctx); err != nil && ctx.Err() == nil {
			q.logger.ErrorContext(ctx, "could not mark the running jobs as alive", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (q *Queue) pulse(ctx context.Context) error {
	// A connection that has gone silent must not stop the pulse for good.
	ctx, cancel := context.WithTimeout(ctx, deadAfter)
	defer cancel()
	own := []int64{}
	for id := range q.running.Range {
		own = append(own, id.(int64))
	}
	_, err := q.db.ExecContext(ctx, `
		UPDATE river_job SET attempted_at = now(), state = CASE WHEN id = ANY($1) THEN state ELSE 'available' END
		WHERE id IN (
			SELECT id FROM river_job
			WHERE state = 'running' AND (id = ANY($1) OR attempted_at < now() - make_interval(secs => $2))
			FOR UPDATE SKIP LOCKED
		)`, own, deadAfter.Seconds())
	return err
}
