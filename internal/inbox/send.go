package inbox

import (
	"context"
	"errors"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// errPaymentInDoubt says that the provider must first say whether an unknown operation is on the same payment.
var errPaymentInDoubt = errors.New("the payment is in doubt")

// Send takes in an operation and makes its call, once. A key that is known sends nothing and
// returns the operation as it stands. With inBackground set, a job makes the call.
func (i *Inbox) Send(ctx context.Context, token models.Token, submission Submission, inBackground bool) (*Case, error) {
	if token.ReportOnly {
		return nil, ErrReportOnly
	}
	arrived, err := i.arrive(token, submission, models.OriginSend)
	if err != nil {
		return nil, err
	}
	target, ok := i.config.Destinations[submission.Destination]
	if !ok {
		return nil, invalid("destination", "is not configured, so the inbox cannot call it")
	}
	if inBackground {
		return i.keep(ctx, arrived)
	}
	if contract := target.Contract(); !contract.Limits.Any() && len(contract.ApprovalAbove) == 0 {
		return i.sendAtOnce(ctx, arrived)
	}
	return i.sendWithinLimits(ctx, arrived)
}

// keep takes in an operation and leaves its call to a job.
func (i *Inbox) keep(ctx context.Context, arrived *arrival) (*Case, error) {
	result, _, err := i.admit(ctx, arrived)
	return result, err
}

// sendWithinLimits waits briefly for room at the destination. Without any, the operation is queued.
func (i *Inbox) sendWithinLimits(ctx context.Context, arrived *arrival) (*Case, error) {
	draft, err := i.draftIfNew(ctx, arrived)
	if errors.Is(err, errKnownKey) {
		return i.keep(ctx, arrived)
	} else if err != nil {
		return nil, err
	}
	if len(draft.Flow.Pauses) > 0 || draft.Revision().Problem != "" || draft.FirstRuling().Declines() {
		return i.keep(ctx, arrived)
	}
	result, err := i.visiting(ctx, draft, arrived.by, 1, func(ctx context.Context) (*Case, error) {
		// An amount cannot be held against its limit before the provider has confirmed the currency.
		if len(draft.Contract.ApprovalAbove) > 0 {
			arrived.payment = i.readPayment(ctx, draft)
		}
		if err := visitOf(ctx).awaitSlot(ctx); err != nil {
			return nil, err
		}
		return i.sendAtOnce(ctx, arrived)
	})
	if _, noRoom := throttled(err); noRoom {
		return i.keep(ctx, arrived)
	}
	return result, err
}

func (i *Inbox) sendAtOnce(ctx context.Context, arrived *arrival) (*Case, error) {
	var call *call
	var doubtful *Case
	arrived.whenNew = func(c *change) (err error) {
		if len(c.surroundings.MaybeNeighbours) > 0 && doubtful == nil && !c.FirstRuling().Declines() {
			doubtful = c.Case
			return errPaymentInDoubt
		}
		call, _, err = c.tryAttempt(rules.AtIntake)
		return err
	}
	result, _, err := i.admit(ctx, arrived)
	if errors.Is(err, errPaymentInDoubt) {
		// The operation is kept even if the read fails.
		_ = i.confirmPayment(ctx, doubtful, arrived)
		result, _, err = i.admit(ctx, arrived)
	}
	if err != nil || call == nil {
		return result, err
	}
	return i.place(ctx, call)
}
