package jobs

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// RunNext runs, in this goroutine, the job that has been due longest by the queue's own
// clock, and reports whether there was one. It is for a queue that is not started and
// whose clock is moved by hand: the demo's past, and tests.
func (q *Queue) RunNext(ctx context.Context) (bool, error) {
	var kind, lane string
	var args []byte
	err := q.db.QueryRowContext(ctx, `
		DELETE FROM river_job WHERE id = (
			SELECT id FROM river_job WHERE state IN ('available', 'scheduled') AND scheduled_at <= $1
			ORDER BY scheduled_at, id LIMIT 1 FOR UPDATE SKIP LOCKED
		) RETURNING kind, queue, args`, q.now()).Scan(&kind, &lane, &args)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := q.runners[kind](byHand(ctx, Lane(lane)), args); err != nil {
		return true, fmt.Errorf("%s job: %w", kind, err)
	}
	return true, nil
}

// NextDue returns the time of the earliest waiting job, or zero if there is none.
func (q *Queue) NextDue(ctx context.Context) (time.Time, error) {
	var at sql.NullTime
	err := q.db.QueryRowContext(ctx,
		"SELECT min(scheduled_at) FROM river_job WHERE state IN ('available', 'scheduled')").Scan(&at)
	return at.Time, err
}

// RunPeriodic is RunNext for the jobs given to Every. Those that run more than once a minute are always due.
func (q *Queue) RunPeriodic(ctx context.Context) error {
	for _, job := range q.periodic {
		if job.interval >= time.Minute && q.now().Sub(job.ranAt) < job.interval {
			continue
		}
		job.ranAt = q.now()
		if err := q.RunNow(ctx, job.args); err != nil {
			return fmt.Errorf("%s job: %w", job.args.Kind(), err)
		}
	}
	return nil
}
