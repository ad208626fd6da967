package batch

import (
	"cmp"
	"context"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/models"
)

// decide signs, rejects or withdraws the item's proposal. A turn can come round again after
// its decision was made: when the send had to wait, or the round died.
func (t *turn) decide(ctx context.Context, seen *inbox.Case) error {
	id := *t.item.ProposalID
	proposal, err := seen.Proposal(id)
	if err != nil {
		return err
	}
	decided, err := t.decidedAlready(ctx, proposal)
	if err != nil {
		return err
	}
	if !decided {
		if seen, err = t.pressDecision(ctx); err != nil {
			return err
		}
		if proposal, err = seen.Proposal(id); err != nil {
			return err
		}
	}
	if seen.OwesSend(proposal, t.actor) && !hasEffect(seen) && !checkFailedSince(seen, proposal.ApprovedSeq) {
		t.item.Why = "Approved, and waits to be sent"
		if seen, err = t.inbox.SendOwed(ctx, seen, id, t.actor); err != nil {
			return err
		}
		t.judgeSend(seen)
		return nil
	}
	t.judgeDecision(seen, proposal)
	return nil
}

var decidedAs = map[models.BatchAction]models.ProposalStatus{
	models.BatchApprove: models.ProposalApproved, models.BatchReject: models.ProposalRejected, models.BatchWithdraw: models.ProposalWithdrawn,
}

func (t *turn) decidedAlready(ctx context.Context, proposal *models.Proposal) (bool, error) {
	if proposal.Status != decidedAs[t.batch.Action] {
		return false, nil
	}
	decider, err := proposal.Decider(t.db.WithContext(ctx))
	return decider == t.actor.ID, err
}

func (t *turn) pressDecision(ctx context.Context) (*inbox.Case, error) {
	switch id := *t.item.ProposalID; t.batch.Action {
	case models.BatchApprove:
		return t.inbox.Approve(ctx, id, t.actor)
	case models.BatchReject:
		return t.inbox.Reject(ctx, id, t.actor, t.batch.Reason)
	default:
		return t.inbox.Withdraw(ctx, id, t.actor)
	}
}

// judgeDecision keeps an approval and what came of its send apart.
func (t *turn) judgeDecision(after *inbox.Case, proposal *models.Proposal) {
	detail := cmp.Or(proposal.Result, after.Explanation().Headline)
	switch {
	case proposal.Status != models.ProposalApproved:
		t.conclude(models.ItemDone, "The proposal is "+string(proposal.Status), "")
	case !proposal.Ask.Send:
		t.conclude(models.ItemDone, "Approved, and excluded", detail)
	case after.AttemptedSince(proposal.ApprovedSeq):
		t.judgeSend(after)
	case hasEffect(after):
		t.conclude(models.ItemFound, whyFound, detail)
	case checkFailedSince(after, proposal.ApprovedSeq):
		t.conclude(models.ItemFailed, "Approved. "+whyUnchecked, detail)
	default:
		t.conclude(models.ItemSkipped, "Approved, and not sent", "It was approved, and not sent. "+detail)
	}
}
