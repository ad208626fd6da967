package decide

import (
	"cmp"
	"strings"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (c *Change) noteOutlived() {
	if twins := c.Verdict.Outlived; len(twins) > 0 {
		c.observe(c.decision(rules.Decision{Kind: rules.DecidedOutlived, IDs: twins}, "decision:outlived"))
		c.reconsider()
	}
}

func (c *Change) released() models.Event {
	return c.decision(rules.Decision{Kind: rules.DecidedRelease, IDs: c.surroundings.RelativesInDispute()}, "decision:released")
}

// RetryForm is what a person says with a retry.
type RetryForm struct {
	// Reason is for the approver, if one is asked. A hold or a spent key needs one; otherwise the rules' own stands in.
	Reason string
	// Separate answers that all that holds the operation is separate from it, and Send that it is then to be sent.
	Separate, Send bool
}

// Retry releases the operation for a send or, where that needs an approver, asks one for all that it needs.
func (c *Change) Retry(form RetryForm) error {
	switch held := len(c.Verdict.Holds) > 0; {
	case held && !form.Separate:
		// An approver's answer counts at once, so it is never read into a plain retry.
		return &RefusedError{Case: c.Case, Permission: c.Verdict.Send}
	case held:
		return c.separate(form.Reason, form.Send)
	case c.Permission.Mode == rules.Proposes:
		if !c.Verdict.KeySpent {
			form.Reason = cmp.Or(strings.TrimSpace(form.Reason), c.Because(c.Permission.Reason))
		}
		return c.propose(c.withSend(rules.Ask{Kind: rules.ActionRetry}), form.Reason, nil)
	}
	c.noteOutlived()
	if c.lapseProposals(); c.Stopped || c.Verdict.Stopped {
		c.Stopped = false
		c.record(c.released())
	}
	return nil
}

// AskForRefund follows the admission of a person's new refund, which is then theirs. It asks an approver, or else tries the send.
// One that is held waits for its answer, since asking for a refund is not calling it separate.
func (c *Change) AskForRefund(reason string) error {
	c.Assign(c.by.Actor)
	if c.reconsider(); len(c.Verdict.Holds) == 0 && c.Verdict.Send.Obstacle == rules.AboveLimit {
		return c.propose(c.withSend(rules.Ask{Kind: rules.ActionRetry}), reason, nil)
	}
	if err := c.Note(reason); err != nil {
		return err
	}
	return c.TryAttempt(rules.JustChecked)
}

// LogRefund is AskForRefund for one that was tried elsewhere, under no key and no reference that the inbox knows.
func (c *Change) LogRefund(reason string, triedAt time.Time) error {
	c.Assign(c.by.Actor)
	attempt, reply := c.attemptTemplate(rules.ByCaller), rules.Reply{Result: rules.ResultOpen, Cause: rules.CauseNoAnswer, Elsewhere: true}
	attempt.StartedAt = c.notLaterThanNow(triedAt)
	c.record(c.event("attempt:elsewhere").Showing(models.Fact{Reply: &reply, Attempt: c.Seq + 1}))
	c.AddAttempt(attempt)
	return c.Note(reason)
}

// SendAfterCheck is every send but a new operation's. Seen is the operation as it was before the check, if it needed one.
func (c *Change) SendAfterCheck(seen *Case) error {
	if c.outdatesCheckOf(seen) {
		return &StaleError{Case: c.Case, Seen: seen.Seq, Permission: c.Verdict.Actions[rules.ActionRetry]}
	}
	c.RecordLookup()
	// No lock was held during the check, so someone may have taken the operation over.
	if c.by.AsOwner {
		c.reconsider()
		if c.Permission = c.Verdict.Actions[rules.ActionRetry]; c.Permission.Obstacle == rules.NotOwner {
			return nil
		}
	}
	return c.TryAttempt(rules.JustChecked)
}

// StopInstead keeps the inbox from sending what a person wanted otherwise, while they look at what overtook them.
func (c *Change) StopInstead(reason string) {
	if CheckWords("reason", reason) != nil {
		reason = ""
	}
	theirs := c.by.HasAny(rules.ActionExclude.Roles()...) && (c.OwnerID == nil || *c.OwnerID == c.by.ID)
	if theirs && !c.Verdict.State.Closed() && !c.Verdict.Stopped && len(rules.StandingIDs(c.Verdict.Effects)) == 0 {
		c.record(c.decision(rules.Decision{Kind: rules.DecidedStop}, "decision:stopped").Saying(reason))
	}
}
