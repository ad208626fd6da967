package inbox

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// approverLead keeps the job, which makes an approved send should this process die, from racing the approver for it.
const approverLead = 2 * time.Second

// Approve signs a proposal. With the last signature that it needs, its action runs, under the
// rules once more. The approval stands even if they refuse; the proposal's Result says what happened.
func (i *Inbox) Approve(ctx context.Context, id uuid.UUID, actor rules.Actor) (*Case, error) {
	if err := i.checkBeforeApproval(ctx, id, actor); err != nil {
		return nil, err
	}
	var approved *models.Proposal
	var compensation *call
	result, err := i.decide(ctx, id, actor, func(c *change, proposal *models.Proposal) (err error) {
		if c.sign(proposal); len(proposal.Approvals) < proposal.Ask.ApprovalsNeeded() {
			c.record(proposalEvent(proposal, "Signed, and it needs another approver: "+AskTitle(proposal.Ask)+".", ""))
			return nil
		}
		approved = proposal
		if err := c.conclude(proposal, ""); err != nil || proposal.Ask.Kind != rules.ActionCompensate {
			return err
		}
		compensation, err = c.startCompensation(proposal)
		return err
	})
	// What was approved goes ahead even if the approver's connection drops.
	ctx = context.WithoutCancel(ctx)
	switch {
	case err != nil:
		return nil, err
	case compensation != nil:
		if _, err := i.place(ctx, compensation); err != nil {
			return nil, err
		}
		return i.refresh(ctx, result.ID, person(actor))
	case approved != nil && approved.Followup != nil && approved.Followup.State == rules.Queued:
		if err := i.sendCompensation(ctx, approved.Followup.ID); err != nil {
			return nil, err
		}
		return i.refresh(ctx, result.ID, person(actor))
	case approved != nil && approved.Ask.Kind == rules.ActionDescribe:
		return i.checkDescribed(ctx, result, actor)
	case approved != nil && approved.Ask.Send:
		return i.sendApproved(ctx, result, id, actor)
	}
	return result, nil
}

// checkBeforeApproval takes a last look where the proposal rests on what the provider has. News lapses it.
func (i *Inbox) checkBeforeApproval(ctx context.Context, id uuid.UUID, actor rules.Actor) error {
	proposal, err := models.ProposalByID(i.db.WithContext(ctx), id)
	if err != nil || proposal.Ask.Kind != rules.ActionRepair && !proposal.Ask.TakesBack() {
		return err
	}
	seen, err := i.View(ctx, proposal.OperationID, actor)
	if err != nil || !seen.Verdict.Proposals[id.String()].Decide.Possible() {
		return err
	}
	if proposal.Ask.Kind == rules.ActionRepair {
		return i.checkBeforeRepair(ctx, seen, actor)
	}
	return i.checkBeforeUndo(ctx, seen, proposal.Ask, person(actor))
}

func (c *change) sign(proposal *models.Proposal) {
	c.AddApproval(proposal, models.Approval{ApproverID: c.by.ID, Approver: c.by.Name, At: c.now})
}

// conclude approves a proposal that has all its signatures, and records what it decides.
func (c *change) conclude(proposal *models.Proposal, words string) error {
	c.endProposal(proposal, models.ProposalApproved, c.by.Name, "")
	text := "Approved: " + AskTitle(proposal.Ask) + "."
	if proposal.Ask.Question {
		text = "Answered the hold: it is a separate " + c.Noun() + "."
	}
	proposal.ApprovedSeq = c.record(proposalEvent(proposal, text, words))
	if proposal.Ask.Send {
		c.turn = c.now.Add(approverLead)
	}
	if proposal.Ask.Kind == rules.ActionCompensate {
		return nil
	}
	return c.carryOut(proposal)
}

// Reject ends a proposal, with the reason.
func (i *Inbox) Reject(ctx context.Context, id uuid.UUID, actor rules.Actor, reason string) (*Case, error) {
	return i.decide(ctx, id, actor, func(c *change, proposal *models.Proposal) error {
		c.endProposal(proposal, models.ProposalRejected, actor.Name, strings.TrimSpace(reason))
		c.record(proposalEvent(proposal, "Rejected: "+AskTitle(proposal.Ask)+".", proposal.EndedWhy))
		return CheckWords("reason", reason)
	})
}

// Withdraw ends a proposal at the wish of its author or of the operation's owner.
func (i *Inbox) Withdraw(ctx context.Context, id uuid.UUID, actor rules.Actor) (*Case, error) {
	return i.editProposal(ctx, id, actor, func(c *change, proposal *models.Proposal) error {
		if !c.MayWithdraw(proposal, actor) {
			return &RefusedError{Case: c.Case, Permission: rules.Permission{
				Obstacle: rules.NotOwner, Reason: rules.NotYoursToWithdraw,
			}}
		}
		c.endProposal(proposal, models.ProposalWithdrawn, actor.Name, "")
		c.record(proposalEvent(proposal, "Withdrew: "+AskTitle(proposal.Ask)+".", ""))
		return nil
	})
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

func (i *Inbox) decide(ctx context.Context, id uuid.UUID, actor rules.Actor, do func(*change, *models.Proposal) error) (*Case, error) {
	return i.editProposal(ctx, id, actor, func(c *change, proposal *models.Proposal) error {
		if permission := c.MayDecide(proposal, actor); !permission.Possible() {
			return &RefusedError{Case: c.Case, Permission: permission}
		}
		return do(c, proposal)
	})
}

func (i *Inbox) editProposal(ctx context.Context, id uuid.UUID, actor rules.Actor, do func(*change, *models.Proposal) error) (*Case, error) {
	found, err := models.ProposalByID(i.db.WithContext(ctx), id)
	if err != nil {
		return nil, err
	}
	return i.edit(ctx, found.OperationID, person(actor), func(c *change) error {
		proposal, err := c.Proposal(id)
		if err != nil {
			return err
		}
		return do(c, proposal)
	})
}
