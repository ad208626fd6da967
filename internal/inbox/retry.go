package inbox

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Retry checks the provider and, if the rules then allow it, sends the saved request again.
// Where the send needs an approver, it asks for one instead, with the reason if one is given.
func (i *Inbox) Retry(ctx context.Context, command Command, reason string) (*Case, error) {
	var asked bool
	seen, err := i.act(ctx, command, rules.ActionRetry, func(c *change, permission rules.Permission) error {
		if asked = permission.Mode == rules.Proposes; asked {
			return c.propose(c.withSend(rules.Ask{Kind: rules.ActionRetry}), cmp.Or(strings.TrimSpace(reason), c.Because(permission.Reason)), nil)
		}
		c.release()
		return nil
	})
	// Nothing can be sent, but what the person wants to know is one read away.
	if refused, ok := errors.AsType[*RefusedError](err); ok && refused.Permission.Obstacle == rules.Unsettled && refused.Case.Contract.Lookup.Available {
		checked, err := i.check(ctx, refused.Case, person(command.Actor))
		if err != nil {
			return nil, err
		}
		if now := checked.Verdict.Actions[rules.ActionRetry]; !now.Possible() {
			refused.Permission = now
		}
		return nil, &RefusedError{Case: checked, Permission: refused.Permission, Checked: true}
	}
	if err != nil || asked || seen.Verdict.WorkflowCalls {
		return seen, err
	}
	return i.checkAndSend(ctx, seen, agent{Actor: command.Actor, asOwner: true})
}

// release ends a stop, as a person's own wish that the operation go on.
func (c *change) release() {
	c.noteOutlived()
	if c.lapseProposals(); c.Stopped || c.Verdict.Stopped {
		c.Stopped = false
		c.record(released())
	}
}

func (c *change) noteOutlived() {
	if twins := c.Verdict.Outlived; len(twins) > 0 {
		c.observe(decision(rules.Decision{Kind: rules.DecidedOutlived, IDs: twins}, "Left to a person: an equal operation was stopped, undone or reopened.", ""))
		c.reconsider()
	}
}

func released() models.Event {
	return decision(rules.Decision{Kind: rules.DecidedRelease}, "Released it.", "")
}

// checkAndSend is every send but the first one made at once. If the rules refuse it, the check is kept.
func (i *Inbox) checkAndSend(ctx context.Context, seen *Case, by agent) (*Case, error) {
	if follows := seen.Follows; follows != nil {
		if err := i.checkBeforeUndo(ctx, follows.Original, follows.Proposal.Ask, by); err != nil {
			return nil, err
		}
	}
	return i.visiting(ctx, seen, by, seen.checkRequests()+1, func(ctx context.Context) (*Case, error) {
		return i.sendAfterCheck(ctx, seen, by)
	})
}

func (i *Inbox) sendAfterCheck(ctx context.Context, seen *Case, by agent) (*Case, error) {
	var found lookup
	checks := seen.Verdict.ChecksFirst
	if checks {
		var err error
		if found, err = i.lookUp(ctx, seen); err != nil {
			return nil, err
		}
	}
	// Any wait for the rate comes before the attempt, whose time it would otherwise use up.
	if found.check.Succeeded() {
		if err := visitOf(ctx).awaitSlot(ctx); err != nil {
			return nil, err
		}
	}
	var call *call
	var permission rules.Permission
	result, err := i.edit(ctx, seen.ID, by.with(found), func(c *change) (err error) {
		if c.outdatesCheckOf(seen) {
			return c.stale(seen.Seq, c.Verdict.Actions[rules.ActionRetry])
		}
		if checks {
			if err := c.recordLookup(found); err != nil {
				return err
			}
		}
		// No lock was held during the check, so someone may have taken the operation over.
		if by.asOwner {
			c.reconsider()
			if permission = c.Verdict.Actions[rules.ActionRetry]; permission.Obstacle == rules.NotOwner {
				return nil
			}
		}
		call, permission, err = c.tryAttempt(rules.JustChecked)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case call == nil:
		return nil, &RefusedError{Case: result, Permission: permission, Checked: checks}
	}
	return i.place(ctx, call)
}
