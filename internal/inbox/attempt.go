package inbox

import (
	"context"
	"slices"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// call is a committed attempt that has yet to be made.
type call struct {
	attempt models.Attempt
	subject *Case
	request destination.Request
	by      agent
}

// attemptTemplate is an attempt that has already ended, under the present revision, route and contract.
func (c *change) attemptTemplate(maker rules.Maker) models.Attempt {
	return models.Attempt{
		Revision: c.Revision().Number, Maker: maker, Route: c.surroundings.Route, Contract: c.Contract,
		RecordedAt: c.now, Deadline: c.now, EndedAt: &c.now, Versions: c.versions(maker),
	}
}

// prepareForCall brings the change up to date with what could still forbid a call.
func (c *change) prepareForCall() error {
	// A stored event may already show the effect that the call would repeat.
	if err := c.matchEvents(); err != nil || c.sharesFlow {
		return err
	}
	// From here to the commit no pause can begin and no settings be published, and what came since the survey is seen.
	if err := models.ShareFlow(c.tx); err != nil {
		return err
	}
	if err := c.readFlow(c.tx, c.now); err != nil {
		return err
	}
	c.doubtIfReportedUnreadably()
	return nil
}

// tryAttempt is the one place where a send is decided. If the rules allow it, the attempt is
// committed with the change, and the call is to be placed afterwards. Otherwise the call is nil.
func (c *change) tryAttempt(occasion rules.Occasion) (*call, rules.Permission, error) {
	if err := c.prepareForCall(); err != nil {
		return nil, rules.Permission{}, err
	}
	permission := c.evaluate(c.by.Actor, occasion, c.now).Send
	if permission.Mode != rules.Allowed {
		return nil, permission, nil
	}
	if hasRoom := visitOf(c.tx.Statement.Context) != nil; !hasRoom && c.inbox.newVisit(c.Case).Any() {
		return nil, rules.AtLimit(c.now), nil
	}
	request, err := c.request(c.tx)
	if err != nil {
		return nil, permission, err
	}
	attempt, revision := c.attemptTemplate(rules.ByInbox), c.Revision()
	attempt.IdempotencyKey, attempt.Wire, attempt.Reference = revision.IdempotencyKey, revision.Wire, revision.Reference
	if request.Markable {
		marked, err := c.destination.Describe(request)
		if err != nil {
			return nil, permission, err
		}
		attempt.Wire, attempt.Reference = wireOf(request.Payload, marked), marked.Reference
	}
	attempt.StartedAt, attempt.Deadline, attempt.EndedAt = &c.now, c.now.Add(c.Contract.Timeout), nil
	c.record(models.Event{Kind: models.EventAttempt, Text: "Sent to " + c.Contract.Provider + ". " + c.Because(permission.Reason)})
	return &call{c.AddAttempt(attempt), c.Case, request, c.by}, permission, nil
}

// place makes a committed call, during the visit that is under way or one of its own.
func (i *Inbox) place(ctx context.Context, call *call) (*Case, error) {
	if visitOf(ctx) != nil {
		return i.makeCall(ctx, call)
	}
	// Only a destination without limits gets here, and new work is no backlog to ramp up.
	v := i.newVisit(call.subject)
	v.rampFrom = time.Time{}
	return v.run(ctx, func(ctx context.Context) (*Case, error) { return i.makeCall(ctx, call) })
}

// makeCall never goes past the attempt's deadline, and commits what came of it.
// Should the process die in between, the attempt lapses and counts as open.
func (i *Inbox) makeCall(ctx context.Context, call *call) (*Case, error) {
	ctx = context.WithoutCancel(ctx)
	// The system's clock is read first, so that a freeze between the two readings cannot lengthen the call.
	callCtx, cancel := context.WithDeadline(ctx, time.Now().Add(call.attempt.Deadline.Sub(i.now())))
	exchange := call.subject.destination.Send(callCtx, call.request)
	cancel()

	result, err := i.recordResult(ctx, call, exchange)
	if err != nil {
		return nil, err
	}
	// A replayed reply is old. Reading the provider now lets whoever is waiting have the truth.
	unconfirmed := slices.ContainsFunc(result.Verdict.Effects, func(e rules.KnownEffect) bool { return e.Unconfirmed })
	if next := result.Verdict.Next; unconfirmed && next.Task == "" || next.Task == rules.TaskCheck && !next.At.After(i.now()) {
		return i.check(ctx, result, call.by)
	}
	return result, nil
}

// lapseAttempt opens an attempt that is past its deadline without a result.
func (c *change) lapseAttempt() {
	for _, attempt := range c.Attempts {
		if attempt.EndedAt != nil || c.now.Before(attempt.Deadline) || attempt.Seq == c.by.finishing {
			continue
		}
		c.EndAttempt(attempt.Seq, c.now)
		reply := rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseNoAnswer}
		c.observe(models.Event{
			Kind: models.EventReply, Text: "No result was recorded by the call's deadline.",
			Fact: &models.Fact{Reply: &reply, Attempt: attempt.Seq, Lapsed: true},
		})
		c.reconsider()
	}
}
