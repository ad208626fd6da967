package inbox

import (
	"context"
	"errors"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// errPaymentInDoubt says that the provider must first say whether an unknown operation is on the same payment.
var errPaymentInDoubt = errors.New("the payment is in doubt")

// Send takes in an operation and makes its call, once. A key that is known sends nothing and
// returns the operation as it stands. With inBackground set, a job makes the call.
func (i *Inbox) Send(ctx context.Context, token models.Token, submission Submission, inBackground bool) (*Case, error) {
	arrived, err := i.arriveForCall(token, submission, models.OriginSend)
	if err != nil {
		return nil, err
	}
	return i.send(ctx, arrived, inBackground)
}

func (i *Inbox) arriveForCall(token models.Token, submission Submission, origin models.Origin) (*arrival, error) {
	if token.ReportOnly {
		return nil, decide.ErrReportOnly
	}
	checked, err := decide.Arrive(token, submission, origin, i.Now())
	return &arrival{Arrival: checked, news: decide.News{MayCall: true}}, err
}

func (i *Inbox) send(ctx context.Context, arrived *arrival, inBackground bool) (*Case, error) {
	aside := i.StandsAsideFor(arrived.Destination)
	if _, ok := i.config.Destinations[arrived.Destination]; !ok && !aside {
		return nil, invalid("destination", "is not configured, so the inbox cannot call it")
	}
	if inBackground || aside {
		return caseOf(i.admit(ctx, arrived))
	}
	// A caller that gives up during a slow check still has its operation kept.
	return i.afterFirstLook(context.WithoutCancel(ctx), arrived, i.sendAtOnce)
}

// afterFirstLook reads what a new operation's first call depends on, and only then has it admitted. Were it
// saved first, it would wait in the queue meanwhile, and so look stuck to an equal one that arrived with it.
// Where there is no room for the reads, or nothing could follow them, the operation is only kept.
func (i *Inbox) afterFirstLook(ctx context.Context, arrived *arrival, admit func(context.Context, *arrival) (*Case, error)) (*Case, error) {
	contract := i.ContractNamed(arrived.Destination)
	checks, sends := contract.Lookup.Available && !contract.Lookup.SkipsFirst, arrived.Origin.AsksForCall()
	needsToken := sends && i.wireTo(arrived.Destination).LacksToken()
	if !checks && !needsToken && !contract.Limits.Any() && len(contract.ApprovalAbove) == 0 {
		return admit(ctx, arrived)
	}
	draft, err := i.draftIfNew(ctx, arrived)
	switch {
	case errors.Is(err, errKnownKey):
		return caseOf(i.repeat(ctx, arrived, nil))
	case err != nil:
		return nil, err
	case draft.IsOnlyKept():
		return caseOf(i.admit(ctx, arrived))
	}
	readsPayment := len(contract.ApprovalAbove) > 0 && contract.ReadsPayments
	if !draft.Verdict.ChecksFirst && !readsPayment && !sends {
		return admit(ctx, arrived)
	}
	result, err := i.Visiting(ctx, draft, arrived.By, func(ctx context.Context) (_ *Case, err error) {
		if sends {
			if arrived.firstLook = i.getToken(ctx, draft); arrived.firstLook.Failed() {
				return admit(ctx, arrived)
			}
		}
		if draft.Verdict.ChecksFirst {
			if arrived.firstLook, err = i.lookUp(ctx, draft, fundsSpared); err != nil {
				return nil, err
			}
			arrived.payment = arrived.firstLook.Payment
		} else if readsPayment {
			// An amount cannot be held against its limit before the provider has confirmed the currency.
			arrived.payment, arrived.paymentFailure = readPayment(ctx, draft)
		}
		return admit(ctx, arrived)
	})
	if _, noRoom := throttled(err); noRoom {
		return caseOf(i.admit(ctx, arrived))
	}
	return result, err
}

func (i *Inbox) sendAtOnce(ctx context.Context, arrived *arrival) (*Case, error) {
	if err := awaitRate(ctx, arrived.firstLook); err != nil {
		return nil, err
	}
	var doubtful *Case
	arrived.whenNew = func(c *change) error {
		if len(c.MaybeRelatives) > 0 && doubtful == nil && arrived.firstLook == nil && !c.FirstRuling().Declines() {
			doubtful = c.Case
			return errPaymentInDoubt
		}
		return c.TryAttempt(rules.AtIntake)
	}
	made, err := i.admit(ctx, arrived)
	if errors.Is(err, errPaymentInDoubt) {
		// If the read fails or finds no room, the doubt stays and the rules hold the call.
		_, _ = i.Visiting(ctx, doubtful, arrived.By, func(ctx context.Context) (*Case, error) {
			arrived.payment, arrived.paymentFailure = readPayment(ctx, doubtful)
			return doubtful, nil
		})
		made, err = i.admit(ctx, arrived)
	}
	if err != nil || made.Call == nil {
		return caseOf(made, err)
	}
	return i.place(ctx, made)
}
