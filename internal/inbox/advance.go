package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// refresh saves what time or another operation has changed.
func (i *Inbox) refresh(ctx context.Context, id uuid.UUID, by agent) (*Case, error) {
	return i.edit(ctx, id, by, func(*change) error { return nil })
}

// watchDeadlines gives the reminders that are due. Each is marked under the operation's lock, so none is given twice.
func (i *Inbox) watchDeadlines(ctx context.Context, job jobs.WatchDeadlines) error {
	db, now := i.db.WithContext(ctx), i.Now()
	failures := models.EndAbsences(db, now)
	due, err := models.ClaimReminders(db, now, now.Add(reminderLostAfter), remindersPerJob)
	failures = errors.Join(failures, err, i.editEach(ctx, due, func(c *change) error {
		seniors, err := c.tables.Users([]string{models.NormalEmail(i.Workflow(c.Workflow).EscalateTo)})
		c.Remind(append(seniors, models.User{})[0])
		return err
	}))
	if len(due) < remindersPerJob {
		return failures
	}
	return errors.Join(failures, i.plan(ctx, job, jobs.DefaultLane, i.Now()))
}

// applyPolicies is for the queue's sake. A send asks the present policy itself, whatever state was saved.
func (i *Inbox) applyPolicies(ctx context.Context, _ jobs.ApplyPolicies) error {
	editions := map[string]string{}
	for name, workflow := range i.config.Workflows {
		editions[name] = workflow.Policy.Edition()
	}
	encoded, err := json.Marshal(editions)
	if err != nil {
		return err
	}
	var failures []error
	for after := uuid.Nil; ; {
		ids, err := models.OpenUnderOtherPolicy(i.db.WithContext(ctx), string(encoded), after, sweepSize)
		if err != nil || len(ids) == 0 {
			return errors.Join(append(failures, err)...)
		}
		for _, after = range ids {
			if _, err := i.refresh(ctx, after, agent{}); err != nil {
				failures = append(failures, err)
			}
		}
	}
}

const (
	sweepSize = 500
	wakePage  = 200
	// A job that has not run this long after its time is taken to have died with its replica.
	jobLostAfter = 5 * time.Minute
	// remindersPerJob keeps a job short, so that a flood of deadlines takes turns with other jobs.
	remindersPerJob = 100
	// reminderLostAfter is when a reminder that was claimed but not given is due again.
	reminderLostAfter = time.Minute
)

// Advance is the worker's whole job: ask the rules, and do what they say is due. It goes
// through the same steps as the buttons, so a job that runs twice sends nothing twice.
func (i *Inbox) Advance(ctx context.Context, job jobs.Advance) error {
	by := agent{Wake: job.Wake}
	seen, err := i.View(ctx, job.Operation, by.Actor)
	if err != nil {
		return err
	}
	switch next := seen.Verdict.Next; {
	case next.Task == "" || next.At.After(i.Now()):
		_, err = i.refresh(ctx, seen.ID, by)
	case next.Task == rules.TaskCheck:
		_, err = i.check(ctx, seen, by)
	default:
		_, err = i.checkAndSend(ctx, seen, by)
	}
	if turn, ok := throttled(err); ok {
		_, err = i.edit(ctx, seen.ID, by, always(func(c *change) { c.AwaitTurn(turn) }))
	}
	if isStale(err) {
		_, err = i.refresh(ctx, seen.ID, by)
	}
	if isRefused(err) {
		return nil
	}
	return err
}

// sweep calls no provider, so that it keeps up whatever they do.
func (i *Inbox) sweep(ctx context.Context, _ jobs.Sweep) error {
	return errors.Join(models.FoldCounts(i.db.WithContext(ctx)), i.DeclareIfLoaded(ctx), i.CatchOverdue(ctx))
}

// CatchOverdue opens the attempts that are past their deadline, and replaces lost jobs.
func (i *Inbox) CatchOverdue(ctx context.Context) error {
	overdue, err := i.store.Outside(ctx).Overdue(i.Now(), i.Now().Add(-jobLostAfter), sweepSize)
	return errors.Join(err, i.editEach(ctx, overdue, always((*change).ReplaceLostJob)))
}

// editEach lets no failure keep the other operations waiting.
func (i *Inbox) editEach(ctx context.Context, ids []uuid.UUID, apply func(*change) error) (failures error) {
	for _, id := range ids {
		_, err := i.edit(ctx, id, agent{}, apply)
		failures = errors.Join(failures, err)
	}
	return failures
}

// wake saves the present verdict of a page of operations, which schedules whatever is due, and hands on to the next page.
func (i *Inbox) wake(ctx context.Context, job jobs.Wake) error {
	ids, err := models.OpenOperationsOf(i.db.WithContext(ctx), models.Target{Scope: models.Scope(job.Scope), Name: job.Name}, job.After, wakePage)
	if err != nil {
		return err
	}
	if err := i.refreshPage(ctx, ids, &job.After); err != nil || len(ids) < wakePage {
		return err
	}
	return i.plan(ctx, job, jobs.DefaultLane, i.Now())
}

// markRestored is wake for all unfinished operations, after a restore.
func (i *Inbox) markRestored(ctx context.Context, job jobs.MarkRestored) error {
	ids, err := models.UnfinishedOperations(i.db.WithContext(ctx), job.After, wakePage)
	if err != nil {
		return err
	}
	if err := i.refreshPage(ctx, ids, &job.After); err != nil {
		return err
	}
	return i.NoteMarked(ctx, job, len(ids) == wakePage)
}

// refreshPage leaves an operation that this replica may not judge to a job of its own.
func (i *Inbox) refreshPage(ctx context.Context, ids []uuid.UUID, last *uuid.UUID) error {
	for _, *last = range ids {
		_, err := i.refresh(ctx, *last, agent{})
		if errors.Is(err, ErrAside) {
			err = i.plan(ctx, jobs.Advance{Operation: *last}, jobs.DefaultLane, i.Now())
		}
		if err != nil {
			return fmt.Errorf("refresh operation %s: %w", *last, err)
		}
	}
	return nil
}
