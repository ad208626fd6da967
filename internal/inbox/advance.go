package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	sweepInterval = 2 * time.Second
	sweepSize     = 500
	// A job that has not run this long after its time is taken to have died with its replica.
	jobLostAfter = 5 * time.Minute
)

// advance is the worker's whole job: ask the rules, and do what they say is due. It goes
// through the same steps as the buttons, so a job that runs twice sends nothing twice.
func (i *Inbox) advance(ctx context.Context, job jobs.Advance) error {
	by := agent{wake: job.Wake}
	seen, err := i.View(ctx, job.Operation, by.Actor)
	if err != nil {
		return err
	}
	next := seen.Verdict.Next
	switch {
	case next.Task == "" || next.At.After(i.now()):
		_, err = i.refresh(ctx, seen.ID, by)
	case next.Task == rules.TaskCheck:
		_, err = i.check(ctx, seen, by)
	default:
		_, err = i.checkAndSend(ctx, seen, by)
	}
	if turn, ok := throttled(err); ok {
		_, err = i.edit(ctx, seen.ID, by, func(c *change) error {
			c.turn = turn
			return nil
		})
	}
	if isStale(err) {
		_, err = i.refresh(ctx, seen.ID, by)
	}
	if isRefused(err) {
		return nil
	}
	return err
}

// refresh saves what time or another operation has changed.
func (i *Inbox) refresh(ctx context.Context, id uuid.UUID, by agent) (*Case, error) {
	return i.edit(ctx, id, by, func(*change) error { return nil })
}

// refreshAnywhere leaves an operation that this replica may not judge to a job of its own.
func (i *Inbox) refreshAnywhere(ctx context.Context, id uuid.UUID) error {
	if _, err := i.refresh(ctx, id, agent{}); !errors.Is(err, ErrAside) {
		return err
	}
	return i.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		return i.queue.Add(tx, jobs.Advance{Operation: id}, jobs.DefaultLane, i.now())
	})
}

// sweep calls no provider, so that it keeps up whatever they do.
func (i *Inbox) sweep(ctx context.Context, _ jobs.Sweep) error {
	db, now := i.db.WithContext(ctx), i.now()
	overdue, err := models.OverdueOperations(db, now, now.Add(-jobLostAfter), sweepSize)
	failures := []error{err, models.FoldCounts(db), i.declareIfLoaded(ctx)}
	for _, id := range overdue {
		_, err := i.edit(ctx, id, agent{}, func(c *change) error {
			if wake := c.Saved.WakeAt; wake != nil && !wake.After(now) {
				c.by.wake = *wake
			}
			return nil
		})
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
