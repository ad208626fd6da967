package inbox

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/models"
)

const hiddenWhileAside = "[Shown only by a replica with the current settings.]"

// masker hides the operation's sensitive fields and, in a compensation, those that came from its parent.
func (i *Inbox) masker(tx *gorm.DB, subject *Case) (func([]byte) []byte, error) {
	if subject.Erased() {
		return func([]byte) []byte { return []byte(models.ErasedText) }, nil
	}
	// The current settings may call more fields sensitive.
	if own := i.replica.standing(); own.settings[subject.Destination] != own.current[subject.Destination].Fingerprint {
		return func([]byte) []byte { return []byte(hiddenWhileAside) }, nil
	}
	request, err := subject.request(tx)
	if err != nil {
		return nil, err
	}
	// An old reply can repeat a value that a repair has since replaced. One masker takes
	// them all, because hiding a new value first could leave the rest of an old one in view.
	payloads := request.Payload
	for _, revision := range subject.Revisions {
		if revision.PayloadID == subject.Revision().PayloadID {
			continue
		}
		earlier, err := models.ContentBytes(tx, subject.ID, revision.PayloadID)
		if err != nil {
			return nil, err
		}
		payloads = slices.Concat(payloads, earlier)
	}
	own := mask.New(payloads, subject.destination.Sensitive()).JSON
	if subject.ParentID == nil {
		return own, nil
	}
	record, err := models.LoadRecord(tx, *subject.ParentID)
	if err != nil {
		return nil, err
	}
	inherited, err := i.masker(tx, i.caseOf(record))
	return func(raw []byte) []byte { return inherited(own(raw)) }, err
}

// maskFor hides what another destination calls sensitive in a payload that is meant for it.
func (i *Inbox) maskFor(name string, payload []byte) mask.Masker {
	return mask.New(payload, i.destinationNamed(name).Sensitive())
}

// quote is what the history, which is not encrypted, may repeat of a provider's or a workflow's words.
func (c *Case) quote(text string, payload []byte) string {
	if c.Erased() && text != "" {
		return models.ErasedText
	}
	return mask.Quotation(text, payload, c.destination.Sensitive(), c.Key, c.RequestID, c.Revision().Payment, c.Revision().Reference)
}

// Content returns one of an operation's payloads or raw replies, whole and masked.
func (i *Inbox) Content(ctx context.Context, operation, id uuid.UUID) ([]byte, error) {
	var masked []byte
	err := i.read(ctx, func(tx *gorm.DB) error {
		record, err := models.LoadRecord(tx, operation)
		if err != nil {
			return err
		}
		masker, err := i.masker(tx, i.caseOf(record))
		if err != nil {
			return err
		}
		raw, err := models.ContentBytes(tx, operation, id)
		for _, proposal := range record.Proposals {
			if proposal.PayloadID != nil && *proposal.PayloadID == id {
				raw = i.maskFor(proposal.Ask.Compensation.Destination, raw).JSON(raw)
			}
		}
		if masked = masker(raw); errors.Is(err, models.ErrErased) {
			return nil
		}
		return err
	})
	return masked, err
}
