package inbox

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/models"
)

const hiddenWhileAside = "[Shown only by a server with the current settings.]"

// Content returns one of an operation's payloads or raw replies, whole and masked.
func (i *Inbox) Content(ctx context.Context, operation, id uuid.UUID) ([]byte, error) {
	var masked []byte
	err := i.read(ctx, func(tx *gorm.DB, l loader) error {
		record, err := l.tables.Record(operation)
		if err != nil {
			return err
		}
		masker, err := l.masker(i.Open(record))
		if err != nil {
			return err
		}
		raw, err := models.ContentBytes(tx, operation, id)
		for _, proposal := range record.Proposals {
			if proposal.PayloadID != nil && *proposal.PayloadID == id {
				raw = i.MaskFor(proposal.Ask.Compensation.Destination, raw).JSON(raw)
			}
		}
		if masked = masker(raw); errors.Is(err, models.ErrErased) {
			return nil
		}
		return err
	})
	return masked, err
}

// concealIn replaces an event's private ids by their digests, but for those that an operation has in clear: a digest would not find that.
func (i *Inbox) concealIn(ctx context.Context, event *models.ProviderEvent) error {
	reader := decide.EventReaderOf(i.config.Destinations[event.Destination])
	t, sensitive := i.store.Outside(ctx), i.DestinationNamed(event.Destination).Sensitive()
	if event.Reference != "" && !reader.MarksWithKey() && mask.Private(event.Reference, event.Bytes, sensitive) {
		namesakes, err := t.Namesakes([]string{event.Reference})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(namesakes, func(other models.Namesake) bool { return models.Readable(other.Reference) }) {
			event.Reference = models.Digest(event.Reference)
		}
	}
	for index, payment := range event.Payments {
		if i.ReadsByPayment(event.Destination) || !mask.Private(payment, event.Bytes, sensitive) {
			continue
		}
		inClear, err := t.Identified(models.ByPayment, []string{payment}, "")
		if err != nil {
			return err
		}
		if len(inClear) == 0 {
			event.Payments[index] = models.Digest(payment)
		}
	}
	return nil
}

// masker hides the operation's sensitive fields and, in a compensation, those that came from its parent.
func (l loader) masker(subject *Case) (func([]byte) []byte, error) {
	if subject.Erased() {
		return func([]byte) []byte { return []byte(models.ErasedText) }, nil
	}
	// The current settings may call more fields sensitive.
	if !l.inbox.IsCurrent(subject.Destination) {
		return func([]byte) []byte { return []byte(hiddenWhileAside) }, nil
	}
	// An old reply can repeat a value that a repair has since replaced. One masker takes
	// them all, because hiding a new value first could leave the rest of an old one in view.
	var earlier []uuid.UUID
	for _, revision := range subject.Revisions {
		if revision.PayloadID != subject.Revision().PayloadID {
			earlier = append(earlier, revision.PayloadID)
		}
	}
	if err := l.readContents(subject, earlier...); err != nil {
		return nil, err
	}
	payloads := subject.Request().Payload
	for _, id := range earlier {
		payloads = slices.Concat(payloads, subject.Contents[id])
	}
	own := mask.New(payloads, subject.Target.Sensitive()).JSON
	if subject.ParentID == nil {
		return own, nil
	}
	record, err := l.tables.Record(*subject.ParentID)
	if err != nil {
		return nil, err
	}
	inherited, err := l.masker(l.inbox.Open(record))
	return func(raw []byte) []byte { return inherited(own(raw)) }, err
}
