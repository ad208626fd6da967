package inbox

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// ProposalDossier is a proposal with all that a decision on it needs.
type ProposalDossier struct {
	*Dossier
	Proposal *models.Proposal
	Stake    Stake
	// Proposed is the proposal's own payload, masked, if it has one.
	Proposed []byte
	// Carrier is the destination that would be sent a compensation's.
	Carrier destination.Destination
	// Difference is set for a proposal of a new revision.
	Difference *Difference
	// TooFewApprovers is set when those who could still sign are not enough for it to pass.
	TooFewApprovers bool
}

// Difference is how a proposed revision departs from the one that it replaces, with sensitive values masked.
type Difference struct {
	Changes []mask.Change
	// Replaced is the payload that it replaces.
	Replaced []byte
	// AmountBefore and AmountAfter are as people read them, and empty where a payload names none.
	AmountBefore, AmountAfter string
	// CurrencyBefore and CurrencyAfter are empty where they are not known.
	CurrencyBefore, CurrencyAfter string
	// Target is the destination that the new revision is for.
	Target destination.Destination
}

func (i *Inbox) compareRevisions(ctx context.Context, page *ProposalDossier) error {
	asked := page.Proposal.Ask.Revision
	replaced, target := page.Revisions[asked.Replaces-1], i.DestinationNamed(asked.Destination)
	payloads, err := i.store.Outside(ctx).Contents(page.ID, []uuid.UUID{replaced.PayloadID, *page.Proposal.PayloadID})
	if err != nil {
		return err
	}
	before, after, paths := payloads[replaced.PayloadID], payloads[*page.Proposal.PayloadID], target.Sensitive()
	masker := mask.New(slices.Concat(before, after), paths)
	page.Proposed = masker.JSON(after)
	page.Difference = &Difference{Changes: mask.Changes(before, after, paths), Replaced: masker.JSON(before), Target: target, CurrencyAfter: page.Stake.Currency}
	if page.Revealed {
		page.Proposed, page.Difference.Changes = after, mask.UnmaskedChanges(before, after)
	}
	was := stakeAt(target, replaced.Amount, page.CurrencyOf(replaced))
	page.Difference.AmountBefore, page.Difference.CurrencyBefore, page.Difference.AmountAfter = was.Money(), was.Currency, page.Stake.Money()
	return nil
}

// revealWords takes each of a proposal's texts from the event that has it whole. A finding's quotation is noted just before it is asked.
func revealWords(db *gorm.DB, proposal *models.Proposal) error {
	const asked = "(SELECT min(seq) FROM events WHERE operation_id = @operation AND proposal_id = @proposal )"
	texts := map[*string]string{&proposal.Reason: "seq = " + asked, &proposal.EndedWhy: "proposal_id = @proposal AND seq > " + asked}
	if finding := proposal.Ask.Finding; finding != nil {
		texts[&finding.ProviderWord] = "seq + 1 = " + asked
	}
	for text, condition := range texts {
		whole, err := textsOfEvents(db, proposal.OperationID, "words = @words AND "+condition,
			map[string]any{"operation": proposal.OperationID, "proposal": proposal.ID, "words": *text})
		if err != nil {
			return err
		}
		if *text != "" && len(whole) > 0 {
			*text = whole[0]
		}
	}
	return nil
}

// ProposalDossier returns a proposal with its operation, or models.ErrNotFound.
func (i *Inbox) ProposalDossier(ctx context.Context, id uuid.UUID, actor rules.Actor) (*ProposalDossier, error) {
	return i.proposalDossier(ctx, id, func(operation uuid.UUID) (*Dossier, error) { return i.Dossier(ctx, operation, actor, 0) })
}

// RevealProposal is ProposalDossier with nothing masked, and records who looked.
func (i *Inbox) RevealProposal(ctx context.Context, id uuid.UUID, actor rules.Actor) (*ProposalDossier, error) {
	return i.proposalDossier(ctx, id, func(operation uuid.UUID) (*Dossier, error) {
		return i.Reveal(ctx, Command{Operation: operation, Actor: actor})
	})
}

func (i *Inbox) proposalDossier(ctx context.Context, id uuid.UUID, read func(operation uuid.UUID) (*Dossier, error)) (*ProposalDossier, error) {
	found, err := i.store.Outside(ctx).Proposal(id)
	if err != nil {
		return nil, err
	}
	page := &ProposalDossier{}
	if page.Dossier, err = read(found.OperationID); err != nil {
		return nil, err
	}
	if page.Proposal, err = page.Record.Proposal(id); err != nil {
		return nil, err
	}
	page.Carrier = i.DestinationOf(page.CarrierOf(found.Ask.Compensation))
	if page.Stake, err = i.stakeIn(ctx, page.Case, page.Proposal); err != nil {
		return nil, err
	}
	switch {
	case found.Ask.Revision != nil && !page.Erased():
		err = i.compareRevisions(ctx, page)
	case found.Ask.Revision != nil || found.PayloadID == nil:
	case page.Revealed:
		page.Proposed, err = models.ContentBytes(i.db.WithContext(ctx), found.OperationID, *found.PayloadID)
	default:
		page.Proposed, err = i.Content(ctx, found.OperationID, *found.PayloadID)
	}
	if err != nil {
		return nil, err
	}
	// A masked value that a repair removes is in neither the present payload nor the proposed one, once that is approved.
	page.HasSensitive = page.HasSensitive || page.Difference != nil && mask.Shows(page.Difference.Replaced) || mask.Shows(page.Proposed) || mask.Shows([]byte(page.Proposal.Reason+page.Proposal.EndedWhy))
	if page.Revealed {
		if err := revealWords(i.db.WithContext(ctx), page.Proposal); err != nil {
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
