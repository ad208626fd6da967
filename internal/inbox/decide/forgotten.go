package decide

import (
	"fmt"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// doubtIfReopened gives the attempt to an operation that this very change has reopened.
func (c *Change) doubtIfReopened() {
	if c.surroundings.Restore.Owed && !c.Verdict.State.Closed() {
		c.addForgotten(c.now)
		c.reconsider()
	}
}

func (c *Case) forgottenIdentity() string { return fmt.Sprint("unlisted:restore:", c.Flow.restore.ID) }

func (c *Case) hasForgotten() bool { return c.hasReported(c.forgottenIdentity()) }

func (c *Case) addForgotten(now time.Time) {
	event := c.event("attempt:forgotten")
	switch {
	case c.IsNew():
		event = c.event("attempt:forgotten_whole")
	case c.hasUnusedApproval():
		c.PersonOnly = true
		event.Sentence.And("attempt:approval_lapsed")
	case c.Saved.State.NeedsPerson():
		// That person may have repaired it, or settled it another way, which no check would show.
		c.PersonOnly = true
	}
	// No key: a fresh one may have been approved and used since the backup.
	reply, revision := rules.Reply{Result: rules.ResultOpen, Forgotten: true}, c.Revision()
	c.AddEvent(event.Showing(models.Fact{Reply: &reply, Attempt: c.Seq + 1}), now)
	c.AddAttempt(models.Attempt{
		Revision: revision.Number, Maker: rules.Unlisted, ReportedAs: new(c.forgottenIdentity()), Wire: revision.Wire, Reference: revision.Reference,
		Route: c.surroundings.Route, Contract: c.Contract, StartedAt: new(c.ReceivedAt), RecordedAt: now, EndedAt: &now,
		// A call may have begun just before the declaration, or before a workflow turned from the old inbox to this one.
		Deadline: rules.Latest(c.Flow.restore.DeclaredAt, c.CreatedAt).Add(c.Contract.Timeout),
	})
	c.surroundings.Restore.Owed = false
}

// hasUnusedApproval counts a compensation that has made no call, since an approval is all that it stands on.
func (c *Case) hasUnusedApproval() bool {
	return c.ParentID != nil && len(c.Attempts) == 0 || slices.ContainsFunc(c.Proposals, func(p *models.Proposal) bool {
		return p.Status == models.ProposalApproved && p.Ask.Send && !c.AttemptedSince(p.ApprovedSeq)
	})
}

// takeInRestore adds the attempt that stands for forgotten calls, to an operation that needs it and
// lacks it. Every view and change passes here, so one row declares a restore for all operations at
// once, however far the marking has got. A change saves the attempt; a view only shows it.
//
// A closed operation gets it when it reopens, so that years of history do not turn unknown.
func (c *Case) takeInRestore(now time.Time) {
	restore, arrived := c.Flow.restore, c.CreatedAt
	c.surroundings.Restore = rules.Restore{At: restore.DeclaredAt}
	// However late a compensation is asked for, it may be the second.
	if c.Follows != nil {
		arrived = c.Follows.Original.CreatedAt
	}
	switch {
	case restore.ID == 0 || c.hasForgotten() || !restore.Covers(arrived):
	case c.Saved.State.Closed():
		c.surroundings.Restore.Owed = true
	default:
		c.addForgotten(now)
	}
}
