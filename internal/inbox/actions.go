package inbox

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Command says who acts on which operation, and what they saw.
type Command struct {
	Operation uuid.UUID
	Actor     rules.Actor
	// Seen is the Case.Version that the person's page carried.
	Seen string
	// Unchanged is for an actor whose decision rests on less than a version covers. It is asked under the lock, and overrules Seen if true.
	Unchanged func(*Case) bool
	// File, if any, is attached to what the action writes. If it cannot be, the action is not carried out.
	File *attachment.File
}

// act runs a person's action once the rules have permitted it. The method of decide.Change that each one calls says what it does.
func (i *Inbox) act(ctx context.Context, command Command, action rules.Action, do func(*change) error) (*Case, error) {
	return caseOf(i.actOn(ctx, command, action, "", do))
}

// actOn is act for a form that may name an effect.
func (i *Inbox) actOn(ctx context.Context, command Command, action rules.Action, named string, do func(*change) error) (*change, error) {
	if decide.CheckText("", named, decide.LongestURL) != nil {
		named = ""
	}
	return i.change(ctx, command.Operation, person(command.Actor), decide.News{Named: named}, func(c *change) error {
		seen := command.Seen
		if command.Unchanged != nil && command.Unchanged(c.Case) {
			seen = c.Version()
		}
		if err := c.Permit(action, seen); err != nil {
			return err
		}
		if err := do(c); err != nil || command.File == nil {
			return err
		}
		return c.Attach(*command.File)
	})
}

// orStop follows an action that speaks against the send as it stands, in case a change overtook it.
func (i *Inbox) orStop(ctx context.Context, command Command, reason string, err error) error {
	if refused, isRefusal := errors.AsType[*RefusedError](err); isStale(err) || isRefusal && refused.Permission.Obstacle == rules.AttemptOut {
		return cmp.Or(i.StopInstead(ctx, command, reason), err)
	}
	return err
}

// StopInstead keeps the inbox from sending what a person wanted otherwise.
func (i *Inbox) StopInstead(ctx context.Context, command Command, reason string) error {
	_, err := i.edit(ctx, command.Operation, person(command.Actor), always(func(c *change) { c.StopInstead(reason) }))
	return err
}

// HandOver makes a colleague the owner, or the actor, and tells those whom the note names.
func (i *Inbox) HandOver(ctx context.Context, command Command, to rules.UserID, note string) (*Case, error) {
	users, err := i.mentionable(ctx, note)
	if err != nil {
		return nil, err
	}
	return i.handOver(ctx, command, to, note, users)
}

// Assign is HandOver for one of many operations with the same reason, which mentions nobody.
func (i *Inbox) Assign(ctx context.Context, command Command, to rules.UserID, reason string) (*Case, error) {
	return i.handOver(ctx, command, to, reason, nil)
}

func (i *Inbox) handOver(ctx context.Context, command Command, to rules.UserID, note string, mentionable []models.User) (*Case, error) {
	return i.act(ctx, command, rules.ActionHandOver, func(c *change) error {
		user, err := c.tables.User(to)
		if unlessGone(err) != nil {
			return err
		}
		if err := c.HandOver(user, note); err != nil {
			return err
		}
		return c.Mention(note, mentionable)
	})
}

// NewOwner returns the user whom a person has chosen to own something, or a *FieldError that says why they cannot.
func NewOwner(db *gorm.DB, id rules.UserID) (models.User, error) {
	user, err := models.UserByID(db, id)
	return user, cmp.Or(unlessGone(err), decide.CheckOwner(user))
}

// Wait puts an operation off.
func (i *Inbox) Wait(ctx context.Context, command Command, until time.Time, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionWait, func(c *change) error { return c.Wait(until, reason) })
}

// StopWaiting brings an operation back early.
func (i *Inbox) StopWaiting(ctx context.Context, command Command) (*Case, error) {
	return i.act(ctx, command, rules.ActionWait, (*change).StopWaiting)
}

// RecordFinding asks an approver to sign what the actor saw at the provider.
func (i *Inbox) RecordFinding(ctx context.Context, command Command, finding rules.Finding, reason string, send bool) (*Case, error) {
	made, err := i.actOn(ctx, command, rules.ActionFinding, strings.TrimSpace(finding.ProviderID), func(c *change) error { return c.RecordFinding(finding, reason, send) })
	return caseOf(made, i.orStop(ctx, command, reason, err))
}

// Revise asks an approver for a new revision: a repair, or a description of what a workflow sent.
func (i *Inbox) Revise(ctx context.Context, command Command, edit decide.Edit, reason string) (*Case, error) {
	result, err := i.act(ctx, command, rules.ActionRevise, func(c *change) error {
		trial, err := c.TryRevision(edit)
		if err != nil {
			return err
		}
		if err := c.lookAround(trial.Case); err != nil {
			return err
		}
		return c.ProposeRevision(trial, reason)
	})
	return result, i.orStop(ctx, command, reason, err)
}

// Link answers that something else on the payment is this very request. The name is a rules.Hold's.
func (i *Inbox) Link(ctx context.Context, command Command, name string) (*Case, error) {
	if err := i.checkBeforeLink(ctx, command, name); err != nil {
		return nil, err
	}
	return caseOf(i.actOn(ctx, command, rules.ActionLink, name, (*change).Link))
}

// Compensate asks an approver for one of the compensations that are offered.
func (i *Inbox) Compensate(ctx context.Context, command Command, name, effectID, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionCompensate, func(c *change) error {
		masker, err := c.masker(c.Case)
		if err != nil {
			return err
		}
		return c.Compensate(name, effectID, reason, masker)
	})
}

// Complete closes a manual task with the evidence that it was done.
func (i *Inbox) Complete(ctx context.Context, command Command, evidence string) (*Case, error) {
	done, err := i.act(ctx, command, rules.ActionComplete, func(c *change) error { return c.Complete(evidence) })
	if err != nil || done.Follows == nil {
		return done, err
	}
	// A task can be done days after its approval, and what it takes back may have failed since.
	if err := i.checkBeforeUndo(ctx, done.Follows, command.Actor); err != nil && !isRefused(err) {
		return nil, err
	}
	_, err = i.refresh(ctx, done.Follows.Original.ID, agent{})
	return done, err
}

// Exclude sets an operation aside, or asks an approver to.
func (i *Inbox) Exclude(ctx context.Context, command Command, category rules.Category, reason string) (*Case, error) {
	result, err := i.act(ctx, command, rules.ActionExclude, func(c *change) error { return c.Exclude(category, reason) })
	return result, i.orStop(ctx, command, reason, err)
}

// ExcludeAsDuplicate is Exclude for an operation that is the same request as an equal one on its payment.
func (i *Inbox) ExcludeAsDuplicate(ctx context.Context, command Command, of uuid.UUID, reason string) (*Case, error) {
	result, err := i.act(ctx, command, rules.ActionExclude, func(c *change) error { return c.ExcludeAsDuplicate(of, reason) })
	return result, i.orStop(ctx, command, reason, err)
}

// Reopen puts a closed operation back in the queue, or asks an approver to.
func (i *Inbox) Reopen(ctx context.Context, command Command, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionReopen, func(c *change) error { return c.Reopen(reason) })
}

// Resolve closes a reopened operation whose result was right after all.
func (i *Inbox) Resolve(ctx context.Context, command Command, reason string) (*Case, error) {
	return i.act(ctx, command, rules.ActionResolve, func(c *change) error { return c.Resolve(reason) })
}

// CheckWait returns the FieldError that Wait would give, if any.
func (i *Inbox) CheckWait(until time.Time, reason string) error {
	return decide.CheckWait(until, reason, i.Now())
}
