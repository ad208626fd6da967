package decide

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// ReadsPayment reports whether it names a payment that its provider can show.
func (c *Case) ReadsPayment() bool {
	_, reads := c.Target.(destination.PaymentReader)
	return reads && c.Revision().Payment != ""
}

// LacksPayment reports whether a check must read the payment too.
func (c *Case) LacksPayment() bool { return c.ReadsPayment() && len(c.Payment().IDs) == 0 }

// HasUnlistedMoney reports whether the last check to read the payment's sums found more gone than was accounted for.
func (c *Case) HasUnlistedMoney() bool {
	for _, event := range slices.Backward(c.Facts) {
		if check := event.Fact.Check; check != nil && check.Sums != nil {
			return check.Sums.Unlisted > 0 && !c.Erased()
		}
	}
	return false
}

// outdatesCheckOf reports whether a check of the operation as it was seen cannot stand for a send or a claim:
// it began before another attempt was over, or was for another revision.
func (c *Case) outdatesCheckOf(seen *Case) bool {
	return len(c.Attempts) != len(seen.Attempts) || len(c.Revisions) != len(seen.Revisions) || seen.Verdict.State == rules.InFlight
}

// RecordLookup puts the lookup that the change brings in the history, if it brings one for the present payload.
func (c *Change) RecordLookup() {
	found := c.news.Lookup
	if found == nil || found.Digest != c.Revision().Digest {
		return
	}
	check := c.sortEffects(found)
	event := c.event("check:made")
	switch {
	case check.NoToken:
		event = c.event("check:no_token")
	case !check.Succeeded():
		event = c.event("check:failed")
	case len(check.Effects) == 0 && found.Listing.Doubt != "":
		event.Sentence.Quote = c.Quote(found.Listing.Doubt, c.Request().Payload)
	}
	event.ContentID = c.AddContent(found.Listing.Raw)
	c.record(event.Showing(models.Fact{Check: &check, Prevented: c.stopsSend(check), Reading: c.ReadingOf(found, mostSavedRefunds)}))
	// In this transaction, so that no job runs before a new operation has arrived.
	left := map[string][]uuid.UUID{}
	for _, other := range found.Left {
		left[other.Destination] = append(left[other.Destination], other.ID)
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		c.plan(jobs.Recheck{Operations: left[name], Since: check.StartedAt}, jobs.To(name), c.now)
	}
	awaited := map[string]jobs.Recheck{}
	for _, effect := range found.Awaited {
		job := awaited[effect.Destination]
		job.Since, job.Destination = check.StartedAt, effect.Destination
		job.Operations, job.Effects = append(job.Operations, effect.OperationID), append(job.Effects, effect.ProviderID)
		awaited[effect.Destination] = job
	}
	for _, name := range slices.Sorted(maps.Keys(awaited)) {
		c.plan(awaited[name], jobs.To(name), c.now.Add(2*ownCheckSoon))
	}
}

// stopsSend reports whether the check was made for a send or a claim, and is the first to show that there is an effect.
func (c *Change) stopsSend(check rules.Check) bool {
	return (c.news.MayCall || c.by.Retries) && slices.ContainsFunc(check.Effects, rules.Effect.Live) &&
		!slices.ContainsFunc(c.Verdict.Effects, rules.KnownEffect.Live)
}

// mostSavedRefunds bounds a saved reading, since each check of each operation on the payment has one.
const mostSavedRefunds = 50

// ReadingOf is what a lookup shows of the payment, with at most so many of its newest refunds. It is nil if it shows nothing.
func (c *Case) ReadingOf(found *Lookup, most int) *models.Reading {
	if _, reads := c.Target.(destination.PaymentReader); !reads {
		return nil
	}
	listing, owners := found.Listing, c.owners()
	reading := &models.Reading{Named: c.Revision().Payment, Funds: (*models.Funds)(found.Read.Funds), Partial: !listing.ListedPayment}
	for _, effect := range listing.Own {
		if !slices.Contains(effect.Differs, "payment") {
			reading.Refunds = append(reading.Refunds, models.Listed(effect, owners[effect.ID]))
		}
	}
	for _, effect := range slices.Concat(listing.Unmarked, listing.Failed) {
		reading.Refunds = append(reading.Refunds, models.Listed(effect, owners[effect.ID]))
	}
	for _, marked := range listing.Others {
		owner, owned := owners[marked.Effect.ID]
		for i := 0; i < len(c.Relatives) && !owned; i++ {
			if other := &c.Relatives[i]; other.Outcome == rules.Unknown && destination.NamesKey(marked.Key, other.Key) {
				owner, owned = other.ID, true
			}
		}
		reading.Refunds = append(reading.Refunds, models.Listed(marked.Effect, owner))
	}
	if reading.Partial && reading.Funds == nil && len(reading.Refunds) == 0 {
		return nil
	}
	if len(reading.Refunds) > most {
		slices.SortStableFunc(reading.Refunds, func(a, b models.ListedRefund) int { return b.At.Compare(a.At) })
		reading.Refunds, reading.Partial = slices.Clone(reading.Refunds[:most]), true
	}
	return reading
}

func (c *Case) NotePayment(payment models.PaymentFact, now time.Time) {
	c.AddEvent(c.event("payment:confirmed", payment.Named, payment.Currency).Showing(models.Fact{Payment: &payment}), now)
	c.AddIdentifiers(models.ByPayment, payment.IDs...)
}

// NoteUnreadPayment records why a read of the payment failed that was part of no check.
func (c *Case) NoteUnreadPayment(failure error, now time.Time) {
	event := c.event("payment:unread", c.Revision().Payment)
	event.Sentence.Quote = c.QuoteFailure(failure)
	c.AddEvent(event, now)
}

// QuoteFailure makes a read's error fit for the history.
func (c *Case) QuoteFailure(failure error) string {
	return strings.TrimSuffix(destination.Shorten(c.Quote(failure.Error(), c.Request().Payload)), ".")
}

func (c *Case) LastCheckFailed() bool {
	event, checked := c.LastCheck()
	return checked && !event.Fact.Check.Succeeded()
}

// Lookup is a read of the provider that has yet to be recorded.
type Lookup struct {
	Check   rules.Check
	Listing destination.Listing
	Payment *models.PaymentFact
	// Read is all that the provider said of the payment itself, if anything.
	Read destination.Payment
	// Digest is of the payload that it was made for.
	Digest string
	// Left holds the other operations that it shows news of, and that have yet to be checked.
	Left []models.Operation
	// Awaited holds the effects that other operations' own checks are about to find. A later job sees to those that they miss.
	Awaited []models.Effect
}

// Failed is false where no lookup was made.
func (l *Lookup) Failed() bool { return l != nil && !l.Check.Succeeded() }

func (l *Lookup) effects() []rules.Effect {
	listed := slices.Concat(l.Listing.Own, l.Listing.Unmarked)
	for _, marked := range l.Listing.Others {
		listed = append(listed, marked.Effect)
	}
	return listed
}

// Unlisted is how much more the payment's sums count as gone than its live refunds come to. It is zero where the two cannot be compared.
func (l *Lookup) Unlisted() int64 {
	funds := l.Read.Funds
	if funds == nil || !l.Listing.ListedPayment {
		return 0
	}
	gone := funds.Paid - max(funds.Left, 0)
	for _, effect := range l.effects() {
		switch {
		case !effect.Live() || slices.Contains(effect.Differs, "payment"):
		case effect.Amount == nil:
			return 0
		default:
			gone -= effect.Amount.Minor
		}
	}
	return max(gone, 0)
}

// EffectIDs names all that it lists.
func (l *Lookup) EffectIDs() []string { return distinct(idsOf(l.effects())) }

// RecordIfNews is RecordLookup, but returns ErrNoNews unless that changes what is known of the effects.
func (c *Change) RecordIfNews() error {
	known := c.Verdict.Effects
	c.RecordLookup()
	if c.reconsider(); slices.EqualFunc(known, c.Verdict.Effects, func(a, b rules.KnownEffect) bool {
		return a.ID == b.ID && a.Status == b.Status && a.Standing() == b.Standing() && a.BankReference == b.BankReference
	}) {
		return ErrNoNews
	}
	return nil
}
