package inbox

import (
	"context"
	"errors"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
)

// Retry checks the provider and, if the rules then allow it, sends the saved request again.
// Where the send needs an approver, it asks for one instead.
func (i *Inbox) Retry(ctx context.Context, command Command, form decide.RetryForm) (*Case, error) {
	made, err := i.actOn(ctx, command, rules.ActionRetry, "", func(c *change) error { return c.Retry(form) })
	// Nothing can be sent, but what the person wants to know is one read away.
	if refused, ok := errors.AsType[*RefusedError](err); ok && refused.Permission.Obstacle == rules.Unsettled && refused.Case.Contract.Lookup.Available {
		checked, err := i.check(ctx, refused.Case, agent{Actor: command.Actor, Retries: true})
		if err != nil {
			return nil, err
		}
		if now := checked.Verdict.Actions[rules.ActionRetry]; len(checked.Verdict.Holds) > 0 || checked.Verdict.KeySpent {
			refused.Permission = checked.Verdict.Send
		} else if !now.Possible() {
			refused.Permission = now
		}
		return nil, &RefusedError{Case: checked, Permission: refused.Permission, Checked: true}
	}
	if err == nil && made.Approved != nil {
		return i.followApproval(ctx, made, command.Actor)
	}
	if err != nil || made.Permission.Mode == rules.Proposes || made.Verdict.WorkflowCalls {
		return caseOf(made, err)
	}
	return i.checkAndSend(ctx, made.Case, agent{Actor: command.Actor, AsOwner: true})
}

// checkAndSend is every send but the first one made at once. If the rules refuse it, the check is kept.
func (i *Inbox) checkAndSend(ctx context.Context, seen *Case, by agent) (*Case, error) {
	if err := i.checkBeforeUndo(ctx, seen.Follows, by.Actor); err != nil {
		return nil, err
	}
	return i.Visiting(ctx, seen, by, func(ctx context.Context) (_ *Case, err error) {
		news := decide.News{MayCall: true, Lookup: i.getToken(ctx, seen)}
		if seen.Verdict.ChecksFirst && !news.Lookup.Failed() {
			if news.Lookup, err = i.lookUp(ctx, seen, fundsNeeded); err != nil {
				return nil, err
			}
		}
		if err := awaitRate(ctx, news.Lookup); err != nil {
			return nil, err
		}
		made, err := i.changeSeen(ctx, seen, by, news, func(c *change) error { return c.SendAfterCheck(seen) })
		switch {
		case err != nil:
			return nil, err
		case made.Call == nil:
			return nil, &RefusedError{Case: made.Case, Permission: made.Permission, Checked: news.Lookup != nil}
		}
		return i.place(ctx, made)
	})
}

// awaitRate comes before an attempt, whose time the wait would otherwise use up.
func awaitRate(ctx context.Context, found *decide.Lookup) error {
	if v := flow.VisitOf(ctx); v != nil && !found.Failed() {
		return v.AwaitSlot(ctx)
	}
	return nil
}
