package inbox

import (
	"errors"
	"strings"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// ErrAside says that nothing was changed, because the operation is for another replica to judge.
var ErrAside = jobs.ErrElsewhere

// unread is the problem of a revision that a replica saved while it stood aside, until a current one reads it.
const unread = "no replica with the current settings has read it yet"

// Aside says why this replica leaves some or all operations to others, as of its last heartbeat. It is empty if it leaves none.
func (i *Inbox) Aside() string {
	own := i.replica.standing()
	if differing := own.differing(); own.fault == "" && len(differing) > 0 {
		return notCurrent(strings.Join(differing, ", "))
	}
	return own.fault.Words()
}

func (i *Inbox) standsAsideFor(destination string) bool {
	own := i.replica.standing()
	return own.whyAside(destination, own.current.Around(destination)) != ""
}

// leavesLane counts batches, imports and reconciliations as touching every destination.
func (i *Inbox) leavesLane(lane jobs.Lane) bool {
	if lane == jobs.BatchLane {
		return i.Aside() != ""
	}
	own := i.replica.standing()
	for name := range own.settings {
		if lane == jobs.To(name) {
			return i.standsAsideFor(name)
		}
	}
	return false
}

// awaitsReading reports whether its payload is as a replica that stood aside saved it.
func (c *Case) awaitsReading() bool { return c.Revision().Problem == unread }

func (c *Case) isUnjudged() bool { return c.Flow.aside != "" || c.awaitsReading() }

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
func (c *change) keepUnjudged() error {
	if !c.HasNews() {
		return nil
	}
	if c.IsNew() {
		// Other settings were published after the heartbeat that let this replica describe it.
		if revision := c.Revision(); !c.awaitsReading() {
			revision.Problem = unread
			c.observe(models.Event{Kind: models.EventRevision, Text: "The settings changed as it arrived."})
			c.AddRevision(revision)
		}
		c.reconsider()
		c.copyVerdict()
	}
	if err := c.nudge(c.Operation); err != nil {
		return err
	}
	return c.save()
}

// mayKeepUnjudged is true for a workflow that hands in work, and for the answer to a call that is out, which exists nowhere else.
func (c *change) mayKeepUnjudged() bool { return c.by.handsIn || c.by.finishing != 0 }

// describe leaves a new payload unread while the replica stands aside, since the current settings may read it otherwise.
func (c *Case) describe(request destination.Request) (destination.Asked, error) {
	if c.IsNew() && c.inbox.standsAsideFor(c.Destination) {
		return destination.Asked{Problem: unread}, nil
	}
	return c.destination.Describe(request)
}

// readIfUnread describes the same bytes, under the same key. It comes before the locks, since it names the payment.
func (i *Inbox) readIfUnread(tx *gorm.DB, c *Case) error {
	if c.IsNew() || !c.awaitsReading() || c.Erased() {
		return nil
	}
	now := i.now()
	if err := c.readFlow(tx, now); err != nil || c.Flow.aside != "" {
		return err
	}
	request, err := c.request(tx)
	if err != nil {
		return err
	}
	saved := c.Revision()
	proposed := proposedRevision{payload: request.Payload, digest: saved.Digest, currency: saved.Currency, reported: saved.Reported, sameKey: true}
	c.AddEvent(models.Event{At: now, Kind: models.EventRevision, Text: "Read under the current settings. The payload and its key are the same."})
	err = c.revise(proposed)
	// It has been accepted, so what would have been refused waits for a repair.
	if fault, refused := errors.AsType[*FieldError](err); refused {
		saved.Problem = fault.Error()
		c.AddRevision(saved)
		return nil
	}
	return err
}
