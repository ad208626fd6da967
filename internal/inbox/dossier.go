package inbox

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Larger raw evidence is not put in the page, but has an address of its own.
const largestInline = 16 << 10

// Dossier is a case with all that its page shows. Sensitive fields are masked unless Revealed is set.
type Dossier struct {
	*Case
	Payload []byte
	// DecisionFacts is the JSON that the caller's decision rests on, if it gave any.
	DecisionFacts []byte
	// HasSensitive is set when the payload or a raw text holds something to reveal.
	HasSensitive bool
	Revealed     bool
	Timeline
	// Raw holds the evidence that fits beside the Events.
	Raw    map[uuid.UUID][]byte
	Parent *models.Operation
	// PaymentID is the payment as it is shown, and PaymentURL its page at the provider, if it has one.
	PaymentID, PaymentURL string
	// Statement is nil unless it is on a payment.
	Statement *Statement
	// NoSecondPerson is set when a person brought it in, and no approver but whoever asks for the send could agree to it.
	NoSecondPerson bool
}

// Dossier returns an operation with the page of its history that comes before an event. Zero is the newest page.
// If kinds are given, the page has only those.
func (i *Inbox) Dossier(ctx context.Context, id uuid.UUID, actor rules.Actor, before rules.Seq, kinds ...models.EventKind) (*Dossier, error) {
	return i.dossier(ctx, id, actor, before, false, kinds...)
}

// Reveal is Dossier with nothing masked, and records who looked.
func (i *Inbox) Reveal(ctx context.Context, command Command) (*Dossier, error) {
	if _, err := i.act(ctx, command, rules.ActionReveal, (*change).Reveal); err != nil {
		return nil, err
	}
	return i.dossier(ctx, command.Operation, command.Actor, 0, true)
}

func (i *Inbox) dossier(ctx context.Context, id uuid.UUID, actor rules.Actor, before rules.Seq, reveal bool, kinds ...models.EventKind) (*Dossier, error) {
	dossier := &Dossier{Revealed: reveal}
	err := i.read(ctx, func(tx *gorm.DB, l loader) (err error) {
		if dossier.Case, err = l.view(id, actor); err != nil {
			return err
		}
		if dossier.Timeline, err = readTimeline(tx, dossier.Operation, before, kinds); err != nil {
			return err
		}
		if dossier.Follows != nil {
			dossier.Parent = &dossier.Follows.Original.Operation
		}
		if dossier.NeedsSecondPerson() && !dossier.Verdict.State.Closed() {
			asker := actor.ID
			for _, proposal := range dossier.Proposals {
				if proposal.Status == models.ProposalPending && proposal.AuthorID != nil {
					asker = *proposal.AuthorID
				}
			}
			if dossier.NoSecondPerson, err = noApproverBut(tx, asker); err != nil {
				return err
			}
		}
		if dossier.Revision().Payment != "" && dossier.Compensator == "" {
			dossier.Statement = savedStatement(dossier.Case)
			if err := dossier.Statement.nameAskers(tx); err != nil {
				return err
			}
		}
		return dossier.fillContents(tx, l)
	})
	if err != nil {
		return nil, err
	}
	if dossier.WakeAt != nil && dossier.Verdict.Next.Task != "" {
		// Only limits make the lanes of a destination wait for each other.
		var first jobs.Lane
		if i.ContractNamed(dossier.Destination).BackgroundLimits().Any() {
			first = jobs.AheadTo(dossier.Destination)
		}
		if dossier.Flow.Line, err = i.queue.LineOf(ctx, id, *dossier.WakeAt, first); err != nil {
			return nil, err
		}
	}
	dossier.PaymentURL = dossier.Payment().URL
	if linker, ok := dossier.Target.(destination.PaymentLinker); ok && dossier.PaymentID != "" && dossier.PaymentID == dossier.Revision().Payment {
		dossier.PaymentURL = linker.PaymentURL(dossier.Account, dossier.PaymentID)
	}
	return dossier, nil
}

func noApproverBut(db *gorm.DB, asker rules.UserID) (bool, error) {
	users, err := models.Users(db)
	return !slices.ContainsFunc(users, func(user models.User) bool {
		return user.ID != asker && !user.Disabled() && user.Actor().HasAny(rules.Approver)
	}), err
}

func (d *Dossier) fillContents(tx *gorm.DB, l loader) error {
	if d.PaymentID = d.Revision().Payment; d.Erased() {
		if d.PaymentID != models.Shown(d.PaymentID) {
			d.PaymentID = models.ErasedText
		}
		return nil
	}
	masker, err := l.masker(d.Case)
	if err != nil {
		return err
	}
	var ids []uuid.UUID
	for _, event := range d.Events {
		if event.ContentID != nil {
			ids = append(ids, *event.ContentID)
		}
	}
	if d.FactsID != nil {
		ids = append(ids, *d.FactsID)
	}
	if d.Raw, err = models.SmallContents(tx, ids, largestInline); err != nil {
		return err
	}
	shown := func(saved []byte) []byte {
		masked := masker(saved)
		if d.HasSensitive = d.HasSensitive || !slices.Equal(masked, saved); d.Revealed {
			return saved
		}
		return masked
	}
	d.Payload = shown(d.Request().Payload)
	for id, raw := range d.Raw {
		d.Raw[id] = shown(raw)
	}
	if d.FactsID != nil {
		d.DecisionFacts = d.Raw[*d.FactsID]
	}
	// A path can have become sensitive since the payment was saved.
	if slices.Contains(d.Concealable(), d.PaymentID) && d.IsPrivate(d.PaymentID, d.Request().Payload) {
		d.PaymentID = mask.Hidden
	}
	d.PaymentID = models.Shown(d.PaymentID)
	d.HasSensitive = d.HasSensitive || mask.Shows([]byte(d.PaymentID+d.Title))
	if !d.Revealed {
		return nil
	}
	d.PaymentID, _ = d.InClear()
	d.PaymentID = models.Shown(d.PaymentID)
	return d.revealTitle(tx)
}

// revealTitle reads it from the event at which it was masked.
func (d *Dossier) revealTitle(tx *gorm.DB) error {
	if !mask.Shows([]byte(d.Title)) {
		return nil
	}
	labels, err := textsOfEvents(tx, d.ID, "kind = 'masked' OR seq = 1 AND words = ''")
	for _, whole := range labels {
		d.Title = cmp.Or(gjson.Get(whole, "title").Str, gjson.Get(whole, "title.0").Str, d.Title)
	}
	return err
}

// textsOfEvents returns the raw texts of the operation's events that meet the condition, oldest first.
func textsOfEvents(db *gorm.DB, operation uuid.UUID, condition string, values ...any) (texts []string, err error) {
	var ids []uuid.UUID
	err = db.Table("events").Where("operation_id = ? AND content_id IS NOT NULL", operation).Where(condition, values...).Order("seq").Pluck("content_id", &ids).Error
	for _, id := range ids {
		text, err := models.ContentBytes(db, operation, id)
		if err != nil && !errors.Is(err, models.ErrErased) {
			return nil, err
		} else if err == nil {
			texts = append(texts, string(text))
		}
	}
	return texts, err
}

// Draft is the present payload as a person edits it, with a stand-in for each masked value.
func (d *Dossier) Draft() (mask.Draft, error) {
	return mask.NewDraft(d.Request().Payload, d.Target.Sensitive())
}
