package inbox

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// Stake is the money that a proposal would move or set aside. For a repair or a compensation that is not the operation's amount.
type Stake struct {
	// Minor is nil where there is none, or it is not known.
	Minor    *int64
	Currency string
	Decimals int
	// Noun is what the operation makes: "refund".
	Noun string
}

// Money is the amount as people read it, or nothing where there is none.
func (s Stake) Money() string {
	if s.Minor == nil {
		return ""
	}
	return money.Format(*s.Minor, s.Currency, s.Decimals)
}

func stakeAt(target destination.Destination, minor *int64, currency string) Stake {
	return Stake{minor, currency, target.Amounts().Decimals(currency), cmp.Or(target.Contract().Noun, wording.DefaultNoun)}
}

func stakeOf(target destination.Destination, amount *rules.Amount) Stake {
	if amount == nil {
		return stakeAt(target, nil, "")
	}
	return stakeAt(target, &amount.Minor, amount.Currency)
}

// stakeInRow is right for all but a compensation, and a proposal that a repair has followed.
func (i *Inbox) stakeInRow(operation models.Operation, ask rules.Ask) Stake {
	if asked := ask.Revision; asked != nil {
		return stakeOf(i.DestinationNamed(asked.Destination), asked.Amount)
	}
	noun := stakeOf(i.DestinationOf(operation), nil).Noun
	if operation.Paid != nil && ask.Kind == rules.ActionExclude {
		return Stake{operation.Paid, operation.PaidCurrency, operation.PaidDecimals, noun}
	}
	return Stake{operation.Amount, operation.Currency, operation.Decimals, noun}
}

func (i *Inbox) stakeIn(ctx context.Context, subject *Case, proposal *models.Proposal) (Stake, error) {
	if proposal.Ask.Kind == rules.ActionCompensate && proposal.Ask.Compensation.Name != rules.ReplacementName {
		return i.stakeOfCompensation(ctx, subject, proposal)
	}
	for _, later := range subject.Proposals[slices.Index(subject.Proposals, proposal):] {
		if asked := later.Ask.Revision; asked != nil && later.Status == models.ProposalApproved && proposal.Ask.Revision == nil {
			replaced := subject.Revisions[asked.Replaces-1]
			return stakeAt(subject.Target, replaced.Amount, subject.CurrencyOf(replaced)), nil
		}
	}
	return i.stakeInRow(subject.Operation, proposal.Ask), nil
}

// stakeOfCompensation is what its own payload names at another destination, and otherwise what it undoes.
func (i *Inbox) stakeOfCompensation(ctx context.Context, subject *Case, proposal *models.Proposal) (Stake, error) {
	asked := proposal.Ask.Compensation
	effect, _ := subject.EffectUndoneBy(asked)
	stake := stakeOf(subject.Target, effect.Amount)
	if asked.Destination == "" || proposal.PayloadID == nil || subject.Erased() {
		return stake, nil
	}
	payloads, err := i.store.Outside(ctx).Contents(subject.ID, []uuid.UUID{*proposal.PayloadID})
	carrier := i.DestinationNamed(asked.Destination)
	// A payload that cannot be described names no amount.
	own, _ := carrier.Describe(destination.Request{Payload: payloads[*proposal.PayloadID], Reported: true})
	if own.Amount != nil && (own.Amount.Currency != "" || stake.Minor == nil) {
		stake.Minor, stake.Currency, stake.Decimals = &own.Amount.Minor, own.Amount.Currency, carrier.Amounts().Decimals(own.Amount.Currency)
	}
	return stake, err
}

// Stakes returns, by proposal, the stakes of some that were loaded with their operations.
// It reads a whole record only where the operation's row cannot tell.
func (i *Inbox) Stakes(ctx context.Context, proposals []models.Proposal) (map[uuid.UUID]Stake, error) {
	var ended, revised []uuid.UUID
	for _, proposal := range proposals {
		if proposal.EndedAt != nil {
			ended = append(ended, proposal.OperationID)
		}
	}
	err := i.db.WithContext(ctx).Model(&models.Revision{}).Where("operation_id IN ? AND number = 2", ended).Pluck("operation_id", &revised).Error
	if err != nil {
		return nil, err
	}
	stakes := map[uuid.UUID]Stake{}
	for _, proposal := range proposals {
		if proposal.Ask.Kind != rules.ActionCompensate && !slices.Contains(revised, proposal.OperationID) {
			stakes[proposal.ID] = i.stakeInRow(*proposal.Operation, proposal.Ask)
		} else if stakes[proposal.ID], err = i.stakeInRecord(ctx, proposal); err != nil {
			return nil, err
		}
	}
	return stakes, nil
}

func (i *Inbox) stakeInRecord(ctx context.Context, listed models.Proposal) (Stake, error) {
	record, err := i.store.Outside(ctx).Record(listed.OperationID)
	if err != nil {
		return Stake{}, err
	}
	proposal, err := record.Proposal(listed.ID)
	if err != nil {
		return Stake{}, err
	}
	return i.stakeIn(ctx, i.Open(record).Judge(rules.Actor{}, i.Now()), proposal)
}
