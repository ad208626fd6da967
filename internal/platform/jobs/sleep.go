package jobs

import (
	"context"
	"time"
)

// SleepUntil is for a wait too short to be worth a job, such as that between two pages of a lookup.
func (q *Queue) SleepUntil(ctx context.Context, at time.Time) error {
	wait := at.Sub(q.now())
	if wait <= 0 {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if skip := q.skip.Load(); skip != nil && *skip != nil {
		(*skip)(wait)
		return nil
	}
	defer StepAway(ctx)()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

// SleepBySkipping has SleepUntil move a hand-moved clock, for which it would otherwise wait in vain.
func (q *Queue) SleepBySkipping(skip func(time.Duration)) { q.skip.Store(&skip) }
