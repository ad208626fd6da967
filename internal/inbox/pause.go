package inbox

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const wakePage = 200

// Why a pause or a resumption changed nothing.
var (
	ErrAlreadyPaused = errors.New("it is paused already")
	ErrNotPaused     = errors.New("it is not paused")
)

var (
	pausedActions = map[models.Scope]models.AuditAction{
		models.ScopeDestination: models.AuditDestinationPaused, models.ScopeWorkflow: models.AuditWorkflowPaused,
	}
	resumedActions = map[models.Scope]models.AuditAction{
		models.ScopeDestination: models.AuditDestinationResumed, models.ScopeWorkflow: models.AuditWorkflowResumed,
	}
)

// Pause stops the inbox's sends for a destination or a workflow. Once it has returned, no attempt
// is committed; a call that was committed before goes ahead. Checks go on, and new work is queued.
func (i *Inbox) Pause(ctx context.Context, actor rules.Actor, target models.Target, reason string) error {
	if !actor.HasAny(rules.Roles()...) {
		return ErrWrongRole
	}
	if err := cmp.Or(checkTarget(target), decide.CheckWords("reason", reason)); err != nil {
		return err
	}
	// A workflow needs no configuration, so any name may be one.
	if _, ok := i.config.Destinations[target.Name]; !ok && target.Scope == models.ScopeDestination && !i.standsAsideFor(target.Name) {
		return invalid("name", "is not that of a configured provider")
	}
	return i.changeFlow(ctx, func(tx *gorm.DB) error {
		if _, err := models.PauseInForce(tx, target); err == nil {
			return ErrAlreadyPaused
		} else if !errors.Is(err, models.ErrNotFound) {
			return err
		}
		if err := tx.Create(&models.Notice{At: i.now(), Kind: models.NoticePaused, Target: target}).Error; err != nil {
			return err
		}
		if err := i.auditPause(tx, actor, pausedActions, target, reason); err != nil {
			return err
		}
		return tx.Create(&models.Pause{
			Target: target, PausedAt: i.now(), PausedByID: actor.ID, PausedBy: actor.Name, Reason: strings.TrimSpace(reason),
		}).Error
	})
}

// Resume ends a pause and wakes the work that waited, which ramps up. The reason may be empty.
func (i *Inbox) Resume(ctx context.Context, actor rules.Actor, target models.Target, reason string) error {
	if !actor.MayResume() {
		return ErrWrongRole
	}
	if err := cmp.Or(checkTarget(target), decide.CheckText("reason", reason, decide.LongestWords)); err != nil {
		return err
	}
	return i.changeFlow(ctx, func(tx *gorm.DB) error {
		pause, err := models.PauseInForce(tx, target)
		if errors.Is(err, models.ErrNotFound) {
			return ErrNotPaused
		} else if err != nil {
			return err
		}
		pause.ResumedAt, pause.ResumedByID, pause.ResumedBy, pause.ResumeReason = new(i.now()), &actor.ID, actor.Name, strings.TrimSpace(reason)
		// A restore pauses in nobody's name, which would be written back as user zero.
		if err := cmp.Or(tx.Omit("paused_by_id").Save(&pause).Error, i.auditPause(tx, actor, resumedActions, target, reason)); err != nil {
			return err
		}
		if target.Scope == models.ScopeDestination {
			if err := models.ClearLine(tx, target.Name); err != nil {
				return err
			}
		}
		return i.startWaking(tx, target)
	})
}

func (i *Inbox) auditPause(tx *gorm.DB, by rules.Actor, actions map[models.Scope]models.AuditAction, target models.Target, reason string) error {
	return models.Audit(tx, by, models.AuditEvent{At: i.now(), Action: actions[target.Scope], Subject: target.Name, Detail: strings.TrimSpace(reason)})
}

func checkTarget(target models.Target) error {
	if target.Scope != models.ScopeDestination && target.Scope != models.ScopeWorkflow {
		return invalid("scope", "must be destination or workflow")
	}
	return cmp.Or(decide.CheckText("name", target.Name, decide.LongestName), decide.CheckWords("name", target.Name))
}

func (i *Inbox) changeFlow(ctx context.Context, apply func(tx *gorm.DB) error) error {
	return i.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := models.LockFlow(tx); err != nil {
			return err
		}
		return apply(tx)
	})
}

func (i *Inbox) startWaking(tx *gorm.DB, target models.Target) error {
	return i.queue.Add(tx, jobs.Wake{Scope: string(target.Scope), Name: target.Name}, jobs.DefaultLane, i.now())
}

// wake saves the present verdict of a page of operations, which schedules whatever is due, and hands on to the next page.
func (i *Inbox) wake(ctx context.Context, job jobs.Wake) error {
	db := i.db.WithContext(ctx)
	ids, err := models.OpenOperationsOf(db, models.Target{Scope: models.Scope(job.Scope), Name: job.Name}, job.After, wakePage)
	if err != nil {
		return err
	}
	for _, job.After = range ids {
		if err := i.refreshAnywhere(ctx, job.After); err != nil {
			return err
		}
	}
	if len(ids) < wakePage {
		return nil
	}
	return i.plan(ctx, job, jobs.DefaultLane, i.now())
}
