package inbox

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// ProposalDossier is a proposal with all that a decision on it needs.
type ProposalDossier struct {
	*Dossier
	Proposal *models.Proposal
	// Proposed is the proposal's own payload, masked, if it has one.
	Proposed []byte
	// Difference is set for a proposal of a new revision.
	Difference *Difference
	// TooFewApprovers is set when those who could still sign are not enough for it to pass.
	TooFewApprovers bool
}

// ProposalDossier returns a proposal with its operation, or models.ErrNotFound.
func (i *Inbox) ProposalDossier(ctx context.Context, id uuid.UUID, actor rules.Actor) (*ProposalDossier, error) {
	found, err := i.store.Outside(ctx).Proposal(id)
	if err != nil {
		return nil, err
	}
	page := &ProposalDossier{}
	if page.Dossier, err = i.Dossier(ctx, found.OperationID, actor, 0); err != nil {
		return nil, err
	}
	if page.Proposal, err = page.Record.Proposal(id); err != nil {
		return nil, err
	}
	if found.Ask.Revision != nil && !page.Erased() {
		if err := i.compareRevisions(ctx, page); err != nil {
			return nil, err
		}
	} else if found.PayloadID != nil && found.Ask.Revision == nil {
		if page.Proposed, err = i.Content(ctx, found.OperationID, *found.PayloadID); err != nil {
			return nil, err
		}
	}
	users, err := models.Users(i.db.WithContext(ctx))
	signatures := len(page.Proposal.Approvals)
	for _, user := range users {
		if !user.Disabled() && page.Proposal.ForRules().MayDecide(user.Actor()).Possible() {
			signatures++
		}
	}
	page.TooFewApprovers = signatures < found.Ask.ApprovalsNeeded()
	return page, err
}

// Difference is how a proposed revision departs from the one that it replaces, with sensitive values masked.
type Difference struct {
	Changes []mask.Change
	// AmountBefore and AmountAfter are as people read them, and empty where a payload names none.
	AmountBefore, AmountAfter string
	// Provider is the one that the new revision is for.
	Provider string
}

func (i *Inbox) compareRevisions(ctx context.Context, page *ProposalDossier) error {
	asked := page.Proposal.Ask.Revision
	replaced, target := page.Revisions[asked.Replaces-1], i.DestinationNamed(asked.Destination)
	payloads, err := i.store.Outside(ctx).Contents(page.ID, []uuid.UUID{replaced.PayloadID, *page.Proposal.PayloadID})
	if err != nil {
		return err
	}
	before, after, paths := payloads[replaced.PayloadID], payloads[*page.Proposal.PayloadID], target.Sensitive()
	page.Proposed = mask.New(slices.Concat(before, after), paths).JSON(after)
	page.Difference = &Difference{Changes: mask.Changes(before, after, paths), Provider: target.Contract().Provider}
	if replaced.Amount != nil {
		currency := replaced.Currency
		for _, event := range page.Facts {
			if payment := event.Fact.Payment; payment != nil && payment.Named == replaced.Payment {
				currency = cmp.Or(currency, payment.Currency)
			}
		}
		page.Difference.AmountBefore = money.Format(*replaced.Amount, currency, target.Amounts().Decimals(currency))
	}
	if amount := asked.Amount; amount != nil {
		page.Difference.AmountAfter = money.Format(amount.Minor, amount.Currency, target.Amounts().Decimals(amount.Currency))
	}
	return nil
}
