package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river/rivertype"
)

const (
	// patience is long beside a call, so that a backlog waits in its lane and is not rescheduled.
	patience = time.Minute
	// patienceByHand outlasts a second of a rate, and moves a hand-moved clock no further.
	patienceByHand = 3 * time.Second
)

// Job is what work can know of the job that it is part of. It is zero outside one.
type Job struct {
	Lane Lane
	// Patience is how long it may keep its worker waiting for room at a destination.
	Patience time.Duration

	// stopping ends when the queue is told to stop. It is nil for a job that is run by hand.
	stopping context.Context
}

type jobKey struct{}

// Running returns the job that the context belongs to.
func Running(ctx context.Context) Job {
	job, _ := ctx.Value(jobKey{}).(Job)
	return job
}

// UntilStop returns the context for a wait that a graceful stop should not sit out.
func UntilStop(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stopping := Running(ctx).stopping
	if stopping == nil {
		return ctx, cancel
	}
	forget := context.AfterFunc(stopping, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

func (q *Queue) run(ctx context.Context, row *rivertype.JobRow, work func(context.Context) error) error {
	lane := Lane(row.Queue)
	job := Job{Lane: lane, stopping: q.stopping}
	if lane.isDestinations() || lane == BatchLane {
		job.Patience = patience
	}
	ctx = context.WithValue(ctx, jobKey{}, job)
	if lane.isDestinations() {
		return q.Seated(ctx, work)
	}
	for _, periodic := range q.periodic {
		if lane == periodicLane && periodic.args.Kind() == row.Kind {
			return periodic.runAlone(ctx, q.now(), work)
		}
	}
	return work(ctx)
}

func byHand(ctx context.Context, lane Lane) context.Context {
	job := Job{Lane: lane}
	if lane.isDestinations() {
		job.Patience = patienceByHand
	}
	return context.WithValue(ctx, jobKey{}, job)
}
