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
	if i.standsAsideFor(submission.Destination) {
		return i.keep(ctx, arrived)
	}
	if _, ok := i.config.Destinations[submission.Destination]; !ok {
		return nil, invalid("destination", "is not configured, so the inbox cannot call it")
	}
	if inBackground {
		return i.keep(ctx, arrived)
	}
	// A caller that gives up during a slow check still has its operation kept.
	return i.afterFirstLook(context.WithoutCancel(ctx), arrived, i.sendAtOnce)
}

// keep takes in an operation and leaves its call for later.
func (i *Inbox) keep(ctx context.Context, arrived *arrival) (*Case, error) {
	result, _, err := i.admit(ctx, arrived)
	return result, err
}

// afterFirstLook reads what a new operation's first call depends on, and only then has it admitted. Were it
// saved first, it would wait in the queue meanwhile, and so look stuck to an equal one that arrived with it.
// Where there is no room for the reads, or nothing could follow them, the operation is only kept.
func (i *Inbox) afterFirstLook(ctx context.Context, arrived *arrival, admit func(context.Context, *arrival) (*Case, error)) (*Case, error) {
	contract := i.contractNamed(arrived.Destination)
	if !contract.Lookup.Available && !contract.Limits.Any() && len(contract.ApprovalAbove) == 0 {
		return admit(ctx, arrived)
	}
	draft, err := i.draftIfNew(ctx, arrived)
	if errors.Is(err, errKnownKey) {
		return i.keep(ctx, arrived)
	} else if err != nil {
		return nil, err
	}
	if err := i.refuseBadInput(ctx, arrived); err != nil {
		return nil, err
	}
	if len(draft.surroundings.Paused) > 0 || draft.Revision().Problem != "" || draft.FirstRuling().Declines() {
		return i.keep(ctx, arrived)
	}
	draft.Verdict = draft.evaluate(rules.Actor{}, rules.Browsing, i.now())
	requests := 0
	switch {
	case draft.Verdict.ChecksFirst:
		requests = draft.checkRequests()
	case len(contract.ApprovalAbove) > 0 && contract.ReadsPayments:
		requests = 1
	case arrived.origin != models.OriginSend:
		return admit(ctx, arrived)
	}
	result, err := i.visiting(ctx, draft, arrived.by, max(requests, 1), func(ctx context.Context) (*Case, error) {
		if draft.Verdict.ChecksFirst {
			found, err := i.lookUp(ctx, draft)
			if err != nil {
				return nil, err
			}
			arrived.found, arrived.payment = &found, found.payment
		} else if requests > 0 {
			// An amount cannot be held against its limit before the provider has confirmed the currency.
			arrived.payment, _ = i.readPayment(ctx, draft)
		}
		return admit(ctx, arrived)
	})
	if _, noRoom := throttled(err); noRoom {
		return i.keep(ctx, arrived)
	}
	return result, err
}

// refuseBadInput spares the provider the reads for a new operation that could not be admitted.
func (i *Inbox) refuseBadInput(ctx context.Context, arrived *arrival) error {
	if arrived.Owner != "" {
		if _, err := namedOwner(i.db.WithContext(ctx), arrived.Owner); err != nil {
			return err
		}
	}
	return i.checkCallbackAddress(arrived.Workflow.Name, arrived.CallbackURL)
}

// recordFirstLook is for the transaction that creates the operation.
func (c *change) recordFirstLook(arrived *arrival) error {
	if arrived.found == nil {
		return nil
	}
	return c.recordLookup(*arrived.found)
}

func (i *Inbox) sendAtOnce(ctx context.Context, arrived *arrival) (*Case, error) {
	// Any wait for the rate comes before the attempt, whose time it would otherwise use up.
	if v := visitOf(ctx); v != nil && (arrived.found == nil || arrived.found.check.Succeeded()) {
		if err := v.awaitSlot(ctx); err != nil {
			return nil, err
		}
	}
	var call *call
	var doubtful *Case
	arrived.whenNew = func(c *change) (err error) {
		if len(c.MaybeRelatives) > 0 && doubtful == nil && arrived.found == nil && !c.FirstRuling().Declines() {
			doubtful = c.Case
			return errPaymentInDoubt
		}
		if err := c.recordFirstLook(arrived); err != nil {
			return err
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
