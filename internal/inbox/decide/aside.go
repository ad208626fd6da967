package decide

import (
	"errors"
	"time"

	"recovery-inbox/internal/rules"
)

// unread is shown as the problem of a revision that is Unread.
const unread = "no replica with the current settings has read it yet"

// AwaitsReading reports whether its payload is as a replica that stood aside saved it.
func (c *Case) AwaitsReading() bool { return c.Revision().Unread }

// IsUnjudged reports whether this replica must leave its verdict as it was saved.
func (c *Case) IsUnjudged() bool { return c.Flow.aside != "" || c.AwaitsReading() }

// unjudged replaces a verdict that this replica may not give by the one that was saved, and allows nothing.
func (c *Case) unjudged(verdict rules.Verdict) rules.Verdict {
	refusal := rules.Permission{Obstacle: rules.IsPaused, Reason: rules.AwaitsReplica}
	if c.Flow.aside != "" {
		refusal.Reason = rules.LeftToAnother{Fault: c.Flow.aside}
	}
	saved := rules.Verdict{
		State: c.Saved.State, Outcome: c.Saved.Outcome, Version: verdict.Version, Basis: verdict.Basis, Effects: verdict.Effects,
		Evidence: rules.Evidence{Withheld: refusal.Reason},
		Send:     refusal, Claim: refusal, Wait: refusal,
		Actions: map[rules.Action]rules.Permission{},
	}
	if c.IsNew() {
		saved.State, saved.Outcome = rules.Queued, rules.NotSent
	}
	if c.hasForgotten() && saved.Outcome.WithoutEffect() && verdict.Outcome == rules.Unknown {
		saved.Outcome = rules.Unknown
	}
	if saved.State.Closed() && saved.State == verdict.State && saved.Outcome == verdict.Outcome {
		saved.Evidence = verdict.Evidence
	}
	for action, permission := range verdict.Actions {
		if saved.Actions[action] = refusal; permission.Obstacle == rules.Irrelevant || permission.Obstacle == rules.WrongRole {
			saved.Actions[action] = permission
		}
	}
	return saved
}

// keepUnjudged saves what was added, with the state as it was, and has a current replica ask the rules.
func (c *Change) keepUnjudged() Writes {
	if !c.HasNews() {
		return Writes{}
	}
	if c.IsNew() {
		// Other settings were published after the heartbeat that let this replica describe it.
		if revision := c.Revision(); !c.AwaitsReading() {
			revision.Unread, revision.Problem = true, unread
			c.observe(c.event("revision:unread"))
			c.AddRevision(revision)
		}
		c.reconsider()
		c.copyVerdict()
	}
	c.writes.Nudge(c.Operation)
	return c.writes
}

// ReadAtLast describes the bytes that await reading, under the same key. It comes before the locks, since it names the payment.
func (c *Case) ReadAtLast(now time.Time) error {
	if c.Erased() || c.Flow.aside != "" {
		return nil
	}
	saved := c.Revision()
	c.AddEvent(c.event("revision:read"), now)
	err := c.revise(proposedRevision{payload: c.Request().Payload, digest: saved.Digest, currency: saved.Currency, reported: saved.Reported, sameKey: true})
	// It has been accepted, so what would have been refused waits for a repair.
	if fault, refused := errors.AsType[*FieldError](err); refused {
		saved.Unread, saved.Problem = false, fault.Error()
		c.AddRevision(saved)
		return nil
	}
	return err
}
