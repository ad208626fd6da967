package inbox

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// sendApproved makes the send that a proposal asked for, and notes on it what came of that.
func (i *Inbox) sendApproved(ctx context.Context, seen *Case, id uuid.UUID, actor rules.Actor) (*Case, error) {
	sent, err := i.checkAndSend(ctx, seen, person(actor))
	var result string
	switch refused, isRefusal := errors.AsType[*RefusedError](err); {
	case isRefusal:
		result = "Not sent. " + refused.Error()
		if obstacle := refused.Permission.Obstacle; obstacle == rules.Throttled || obstacle == rules.IsPaused {
			result += " The approval stands, so it can be retried once that is over."
		}
	case isStale(err):
		result = "Another send started first, so the approval started none."
	case err != nil:
		return nil, err
	default:
		result = "Sent. " + sent.Explanation().Headline
	}
	return i.editProposal(ctx, id, actor, func(c *change, proposal *models.Proposal) error {
		proposal.Result = result
		c.PutProposal(proposal)
		if sent == nil {
			c.observe(proposalEvent(proposal, "The approved send was refused when it came to run. "+result, ""))
		}
		return nil
	})
}

// OwesSend reports whether the actor approved a send in the proposal, and no attempt or other payload has followed.
func (c *Case) OwesSend(proposal *models.Proposal, actor rules.Actor) bool {
	return proposal.Status == models.ProposalApproved && proposal.Ask.Send && actor.HasAny(rules.Approver) &&
		slices.Contains(proposal.ForRules().SignedBy, actor.ID) &&
		!slices.ContainsFunc(c.Proposals, func(p *models.Proposal) bool { return p.Ask.Revision != nil && p.ApprovedSeq > proposal.ApprovedSeq }) &&
		!c.AttemptedSince(proposal.ApprovedSeq)
}

// SendOwed makes an approved send that a limit, a pause or a crash kept from going out. Its refusals are those of Retry.
func (i *Inbox) SendOwed(ctx context.Context, seen *Case, id uuid.UUID, actor rules.Actor) (*Case, error) {
	proposal, err := seen.Proposal(id)
	if err != nil {
		return nil, err
	}
	if !seen.OwesSend(proposal, actor) {
		return nil, &RefusedError{Case: seen, Permission: rules.Permission{Obstacle: rules.IsClosed, Reason: rules.NoSendApproved}}
	}
	sent, err := i.checkAndSend(ctx, seen, person(actor))
	if err != nil {
		return nil, err
	}
	return i.editProposal(ctx, id, actor, func(c *change, proposal *models.Proposal) error {
		proposal.Result = "Sent. " + sent.Explanation().Headline
		c.PutProposal(proposal)
		return nil
	})
}
