package inbox

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Approve signs a proposal. With the last signature that it needs, its action runs, under the
// rules once more. The approval stands even if they refuse; the proposal's Result says what happened.
func (i *Inbox) Approve(ctx context.Context, id uuid.UUID, actor rules.Actor) (*Case, error) {
	if err := i.checkBeforeApproval(ctx, id, actor); err != nil {
		return nil, err
	}
	var compensation *change
	made, err := i.changeProposal(ctx, id, actor, func(c *change, proposal *models.Proposal) (err error) {
		if err = c.Approve(proposal); err == nil && c.Compensation != nil {
			compensation, err = c.run(c.Compensation, person(actor), decide.News{MayCall: true}, (*change).StartCompensation)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if compensation == nil {
		return i.followApproval(ctx, made, actor)
	}
	ctx = context.WithoutCancel(ctx)
	if err := i.sendCompensation(ctx, compensation); err != nil {
		return nil, err
	}
	return i.refresh(ctx, made.ID, person(actor))
}

func (i *Inbox) checkBeforeApproval(ctx context.Context, id uuid.UUID, actor rules.Actor) error {
	proposal, err := i.store.Outside(ctx).Proposal(id)
	if err != nil || !proposal.Ask.Repairs() && !proposal.Ask.Compensation.TakesBack() {
		return err
	}
	seen, err := i.View(ctx, proposal.OperationID, actor)
	if err == nil && seen.WantsLastLook(proposal) {
		_, err = i.check(ctx, seen, person(actor))
	}
	return err
}

// sendCompensation makes the first call of one while its approver waits. Whatever stops that leaves it to its job.
func (i *Inbox) sendCompensation(ctx context.Context, made *change) error {
	if made.Call != nil {
		_, err := i.place(ctx, made)
		return err
	}
	seen, err := i.View(ctx, made.ID, rules.Actor{})
	if err != nil || seen.State != rules.Queued || seen.Verdict.Send.Obstacle != rules.NotChecked {
		return err
	}
	if _, err := i.checkAndSend(ctx, seen, agent{}); !isRefused(err) && !isStale(err) {
		return err
	}
	return nil
}

// followApproval makes the check or the send that was approved, even if the approver's connection drops.
func (i *Inbox) followApproval(ctx context.Context, made *change, actor rules.Actor) (*Case, error) {
	switch ctx = context.WithoutCancel(ctx); {
	case made.Approved == nil:
	case made.Approved.Ask.Describes() && made.Contract.Lookup.Available:
		// Without room for it, a person or the schedule makes it later.
		if checked, err := i.check(ctx, made.Case, person(actor)); !isRefused(err) {
			return checked, err
		}
	case made.Approved.Ask.Send:
		sent, err := i.checkAndSend(ctx, made.Case, person(actor))
		if err != nil && !isRefused(err) && !isStale(err) {
			return nil, err
		}
		refused, _ := errors.AsType[*RefusedError](err)
		return i.noteApprovedSend(ctx, made.Approved.ID, actor, sent, refused)
	}
	return made.Case, nil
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
	return i.noteApprovedSend(ctx, id, actor, sent, nil)
}

func (i *Inbox) noteApprovedSend(ctx context.Context, id uuid.UUID, actor rules.Actor, sent *Case, refused *RefusedError) (*Case, error) {
	return caseOf(i.changeProposal(ctx, id, actor, func(c *change, proposal *models.Proposal) error {
		c.NoteApprovedSend(proposal, sent, refused)
		return nil
	}))
}

// Reject ends a proposal, with the reason.
func (i *Inbox) Reject(ctx context.Context, id uuid.UUID, actor rules.Actor, reason string) (*Case, error) {
	return caseOf(i.changeProposal(ctx, id, actor, func(c *change, proposal *models.Proposal) error { return c.Reject(proposal, reason) }))
}

// Withdraw ends a proposal at the wish of its author or of the operation's owner.
func (i *Inbox) Withdraw(ctx context.Context, id uuid.UUID, actor rules.Actor) (*Case, error) {
	return caseOf(i.changeProposal(ctx, id, actor, (*change).Withdraw))
}

func (i *Inbox) changeProposal(ctx context.Context, id uuid.UUID, actor rules.Actor, do func(*change, *models.Proposal) error) (*change, error) {
	found, err := i.store.Outside(ctx).Proposal(id)
	if err != nil {
		return nil, err
	}
	var news decide.News
	if finding := found.Ask.Finding; finding != nil {
		news.Named = finding.ProviderID
	}
	return i.change(ctx, found.OperationID, person(actor), news, func(c *change) error {
		proposal, err := c.Proposal(id)
		if err != nil {
			return err
		}
		return do(c, proposal)
	})
}
