package decide

import (
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// approverLead keeps the job, which makes an approved send should this process die, from racing the approver for it.
const approverLead = 2 * time.Second

func (c *Change) sign(proposal *models.Proposal) {
	c.AddApproval(proposal, models.Approval{ApproverID: c.by.ID, Approver: c.by.Name, At: c.now})
}

// conclude approves a proposal that has all its signatures, and records what it decides.
func (c *Change) conclude(proposal *models.Proposal, words string) error {
	c.endProposal(proposal, models.ProposalApproved, c.by.Name, "")
	code := rules.Code("proposal:approved")
	if proposal.Ask.Question {
		code = "proposal:answered"
	}
	proposal.ApprovedSeq = c.record(c.about(proposal, code).Saying(words))
	if proposal.Ask.Send {
		c.turn = c.now.Add(approverLead)
	}
	if c.Approved = proposal; proposal.Ask.Kind == rules.ActionCompensate {
		return c.draftCompensation(proposal)
	}
	return c.carryOut(proposal)
}

// MayWithdraw reports whether the actor can withdraw the proposal.
func (c *Case) MayWithdraw(proposal *models.Proposal, actor rules.Actor) bool {
	theirs := proposal.ForRules().Author == actor.ID || c.OwnerID != nil && *c.OwnerID == actor.ID
	return proposal.Status == models.ProposalPending && theirs && actor.HasAny(proposal.Ask.Kind.Roles()...)
}

// MayDecide says whether the actor for whom the case was read can approve or reject the proposal.
func (c *Case) MayDecide(proposal *models.Proposal, actor rules.Actor) rules.Permission {
	if standing, pending := c.Verdict.Proposals[proposal.ID.String()]; pending {
		return standing.Decide
	}
	if permission := proposal.ForRules().MayDecide(actor); permission.Obstacle == rules.WrongRole {
		return permission
	}
	return rules.Permission{Obstacle: rules.IsClosed, Reason: rules.ProposalEnded{Status: string(proposal.Status)}}
}

// OwesSend reports whether the actor approved a send in the proposal, and no attempt or other payload has followed.
func (c *Case) OwesSend(proposal *models.Proposal, actor rules.Actor) bool {
	return proposal.Status == models.ProposalApproved && proposal.Ask.Send && actor.HasAny(rules.Approver) &&
		slices.Contains(proposal.ForRules().SignedBy, actor.ID) &&
		!slices.ContainsFunc(c.Proposals, func(p *models.Proposal) bool { return p.Ask.Revision != nil && p.ApprovedSeq > proposal.ApprovedSeq }) &&
		!c.AttemptedSince(proposal.ApprovedSeq)
}

// Approve signs a proposal. With the last signature that it needs, it sets Approved and records what that decides.
func (c *Change) Approve(proposal *models.Proposal) error {
	if permission := c.MayDecide(proposal, c.by.Actor); !permission.Possible() {
		return &RefusedError{Case: c.Case, Permission: permission}
	}
	if c.sign(proposal); len(proposal.Approvals) < proposal.Ask.ApprovalsNeeded() {
		c.record(c.about(proposal, "proposal:signed"))
		return nil
	}
	return c.conclude(proposal, "")
}

// Reject ends a proposal, with the reason.
func (c *Change) Reject(proposal *models.Proposal, reason string) error {
	if permission := c.MayDecide(proposal, c.by.Actor); !permission.Possible() {
		return &RefusedError{Case: c.Case, Permission: permission}
	}
	c.endProposal(proposal, models.ProposalRejected, c.by.Name, strings.TrimSpace(reason))
	c.record(c.about(proposal, "proposal:rejected").Saying(reason))
	return CheckWords("reason", reason)
}

// Withdraw ends a proposal at the wish of its author or of the operation's owner.
func (c *Change) Withdraw(proposal *models.Proposal) error {
	if !c.MayWithdraw(proposal, c.by.Actor) {
		return c.refuse(rules.NotOwner, rules.NotYoursToWithdraw)
	}
	c.endProposal(proposal, models.ProposalWithdrawn, c.by.Name, "")
	c.record(c.about(proposal, "proposal:withdrawn"))
	return nil
}

// NoteApprovedSend notes on a proposal what came of its send: the operation as it was sent, or else the refusal, or else that another came first.
func (c *Change) NoteApprovedSend(proposal *models.Proposal, sent *Case, refused *RefusedError) {
	c.PutProposal(proposal)
	switch {
	case sent != nil:
		proposal.Result = "Sent. " + sent.Explanation().Headline
		return
	case refused == nil:
		proposal.Result = "Another send started first, so the approval started none."
	case refused.Permission.Obstacle == rules.Throttled || refused.Permission.Obstacle == rules.IsPaused:
		proposal.Result = "Not sent. " + refused.Error() + " The approval stands, so it can be retried once that is over."
	default:
		proposal.Result = "Not sent. " + refused.Error()
	}
	event := c.about(proposal, "proposal:not_sent")
	event.Sentence.Args = []string{proposal.Result}
	c.observe(event)
}

// WantsLastLook reports whether the provider must be read before the actor approves the proposal. News lapses it.
//
// Later checks go by a repaired payload, which may name another payment or reference. And nothing may be taken back that has failed unseen.
func (c *Case) WantsLastLook(proposal models.Proposal) bool {
	onceOpen := slices.ContainsFunc(c.History().Attempts, func(a rules.Attempt) bool { return a.Reply == nil || a.Reply.Result == rules.ResultOpen })
	return c.Contract.Lookup.Available && c.Verdict.Proposals[proposal.ID.String()].Decide.Possible() &&
		(proposal.Ask.Repairs() && onceOpen || proposal.Ask.Compensation.TakesBack() && !c.Erased())
}
