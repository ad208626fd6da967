package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/riverqueue/river"
)

const (
	// periodicAttempts leaves a run that fails to the next.
	periodicAttempts = 1
	// periodicWidth has room for every kind at once.
	periodicWidth = 32
	// hungAfter is when a run no longer keeps the next from starting.
	hungAfter   = time.Minute
	stintLength = hungAfter * 3 / 4
)

type periodic struct {
	interval time.Duration
	args     river.JobArgs
	// ranAt is by the hand-moved clock.
	ranAt time.Time

	mutex sync.Mutex
	// runningSince is zero between runs.
	runningSince time.Time
}

// Every has one replica add the job at each interval. A run that fails is left to the next,
// and one that finds the last still going on its replica is left out.
func (q *Queue) Every(interval time.Duration, args river.JobArgs) {
	q.periodic = append(q.periodic, &periodic{interval: interval, args: args})
	q.client.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(interval),
		func() (river.JobArgs, *river.InsertOpts) {
			return args, &river.InsertOpts{Queue: string(periodicLane), MaxAttempts: periodicAttempts}
		},
		&river.PeriodicJobOpts{RunOnStart: true}))
}

// Stint is for a periodic job with much to do. GoesOn turns false when the rest should be left to the next run.
func (q *Queue) Stint() (goesOn func() bool) {
	ends := q.now().Add(stintLength)
	return func() bool { return q.stopping.Err() == nil && q.now().Before(ends) }
}

// runAlone stands in for River's unique jobs, with which a run that died with its replica would hold up the others'.
func (p *periodic) runAlone(ctx context.Context, now time.Time, work func(context.Context) error) error {
	p.mutex.Lock()
	if now.Sub(p.runningSince) < hungAfter {
		p.mutex.Unlock()
		return nil
	}
	p.runningSince = now
	p.mutex.Unlock()
	defer func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.runningSince.Equal(now) {
			p.runningSince = time.Time{}
		}
	}()
	return work(ctx)
}
