package inbox

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// providerOf is the same for the destinations of one kind at one origin, which share their payments and locks.
func (i *Inbox) providerOf(name string) string {
	configured, ok := i.config.Destinations[cmp.Or(i.formerNames()[name].sibling, name)]
	if !ok {
		return name
	}
	address, err := url.Parse(configured.Route("").Address)
	if err != nil || address.Host == "" {
		return name
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	// Each kind is a type of its own.
	return fmt.Sprintf("%T %s://%s", configured, address.Scheme, strings.TrimSuffix(strings.ToLower(address.Host), defaultPort))
}

// Siblings lists the destination and those that share its payments, former names among them.
func (i *Inbox) Siblings(name string) []string {
	siblings, provider := []string{name}, i.providerOf(name)
	for other := range i.config.Destinations {
		if other != name && i.providerOf(other) == provider {
			siblings = append(siblings, other)
		}
	}
	for other := range i.formerNames() {
		if other != name && i.providerOf(other) == provider {
			siblings = append(siblings, other)
		}
	}
	return siblings
}

func (i *Inbox) paymentLocks(name string, payments []string) (locks []string) {
	for _, payment := range payments {
		locks = append(locks, i.providerOf(name)+"\x00"+payment)
	}
	return locks
}

// surveyPayment finds what else the inbox knows of on the operation's payment.
func (c *Case) surveyPayment(tx *gorm.DB, now time.Time) (err error) {
	c.Relatives, c.MaybeRelatives, c.Repaired, c.Original = nil, nil, nil, nil
	if payments := c.PaymentIDs(); len(payments) > 0 {
		if c.Relatives, err = c.relativesOn(tx, payments); err != nil {
			return err
		}
		repaired := models.Relatives(tx, c.ID, models.ByRepaired, c.termsEver()).Where("destination IN ?", c.inbox.Siblings(c.Destination))
		if c.Repaired, err = c.relativesAmong(repaired); err != nil {
			return err
		}
	}
	if kind := c.lonePaymentID(); kind != "" {
		// Two ranges rather than <>, so that the index passes over those of its own kind.
		c.MaybeRelatives, err = c.relativesAmong(tx.Model(&models.Operation{}).Where(
			"destination IN ? AND account = ? AND id <> ? AND unknown_from <= ? AND lone_payment_id <> '' AND (lone_payment_id < ? OR lone_payment_id > ?)",
			c.inbox.Siblings(c.Destination), c.Account, c.ID, now, kind, kind))
		if err != nil {
			return err
		}
	}
	c.surroundings.Relatives, c.surroundings.MaybeRelatives = c.forRules(c.Relatives), c.forRules(c.MaybeRelatives)
	c.surroundings.Repaired = c.forRules(c.Repaired)
	for _, relative := range c.Relatives {
		if !relative.State.Closed() && relative.State != rules.InFlight {
			c.openRelatives = append(c.openRelatives, relative.Operation)
		}
	}
	if c.DuplicateOf != nil {
		original, err := models.OperationByID(tx, *c.DuplicateOf)
		if err != nil {
			return err
		}
		c.Original, c.surroundings.Original = &original, new(models.Relative{Operation: original}.ForRules())
	}
	return c.surveyLookalikes(tx)
}

func (c *Case) relativesOn(tx *gorm.DB, payments []string) ([]models.Relative, error) {
	return c.relativesAmong(models.Relatives(tx, c.ID, models.ByPayment, payments).Where("destination IN ?", c.inbox.Siblings(c.Destination)))
}

// relativesAmong tells two accounts apart only if both are named: one that is not may be any.
func (c *Case) relativesAmong(query *gorm.DB) ([]models.Relative, error) {
	found, err := models.RelativesAmong(query, c.Operation)
	own := cmp.Or(c.Account, c.inbox.routeNamed(c.Destination).Account)
	return slices.DeleteFunc(found, func(r models.Relative) bool {
		return namedApart(own, cmp.Or(r.Account, c.inbox.routeNamed(r.Destination).Account))
	}), err
}

// terms names what the present revision asks for, once under each id of its payment and once under its request.
func (c *Case) terms() (terms []string) {
	for _, payment := range append(slices.Clip(c.PaymentIDs()), c.requestTerm()...) {
		terms = append(terms, termsOf(payment, c.Revision().Amount))
	}
	return terms
}

// termsEver adds what the earlier revisions asked for.
func (c *Case) termsEver() []string {
	terms := c.terms()
	for _, revision := range c.Revisions {
		for _, payment := range append(c.requestTerm(), revision.Payment) {
			terms = append(terms, termsOf(payment, revision.Amount))
		}
	}
	return terms
}

// requestTerm stands in for the payment, since a rerun need not repeat the mistake in that.
func (c *Case) requestTerm() []string {
	if c.RequestID == "" || c.Revision().Payment == "" {
		return nil
	}
	return []string{"request " + c.RequestID}
}

func termsOf(payment string, amount *int64) string {
	if amount == nil {
		return payment + " "
	}
	return payment + " " + strconv.FormatInt(*amount, 10)
}

// forRules leaves out those that move money the other way, which cannot be the same request.
// They stay relatives, so that a list which shows their effects does not take those for lookalikes.
func (c *Case) forRules(relatives []models.Relative) (converted []rules.Relative) {
	for _, relative := range relatives {
		if !c.inbox.reverses(relative.Destination, c.Destination) && !c.inbox.reverses(c.Destination, relative.Destination) {
			converted = append(converted, relative.ForRules())
		}
	}
	return converted
}

// reverses reports whether the settings send the undos of what is made at one destination's address to the other's.
func (i *Inbox) reverses(undoing, making string) bool {
	undoneAt, madeAt := i.routeNamed(undoing).Address, i.routeNamed(making).Address
	if undoneAt == madeAt {
		return false
	}
	for name, configured := range i.config.Destinations {
		if i.routeNamed(name).Address == madeAt && slices.ContainsFunc(configured.Contract().Compensations, func(offer rules.Compensation) bool {
			return offer.Undoes && offer.Destination != "" && i.routeNamed(offer.Destination).Address == undoneAt
		}) {
			return true
		}
	}
	return false
}

// surveyLookalikes finds those that another operation has made its own since they were met.
func (c *Case) surveyLookalikes(tx *gorm.DB) error {
	var met []rules.Effect
	for _, event := range c.Facts {
		if check := event.Fact.Check; check != nil {
			met = append(met, check.Lookalikes...)
		}
	}
	owners, err := c.ownersOf(tx, met)
	for _, effect := range met {
		if owner, owned := owners[effect.ID]; owned && c.leavesTo(owner, effect) {
			c.surroundings.Taken = append(c.surroundings.Taken, effect.ID)
		}
	}
	return err
}

// leavesTo reports whether a listed effect is another operation's business. One that is not on the payment,
// such as a report without a payload, is no twin, so its effect there must hold as a lookalike.
func (c *Case) leavesTo(owner uuid.UUID, effect rules.Effect) bool {
	_, related := c.Relative(owner.String())
	return owner != c.ID && (related || effect.Near)
}

// ownersOf returns the operation to which each effect belongs. At another destination only a
// relative counts, since two resources of one API may number their effects alike.
func (c *Case) ownersOf(tx *gorm.DB, effects []rules.Effect) (map[string]uuid.UUID, error) {
	var ids []string
	for _, effect := range effects {
		if effect.ID != "" {
			ids = append(ids, effect.ID)
		}
	}
	owners := map[string]uuid.UUID{}
	if len(ids) == 0 {
		return owners, nil
	}
	destinations := c.inbox.Siblings(c.Destination)
	for _, relative := range c.Relatives {
		destinations = append(destinations, relative.Destination)
	}
	owned, err := models.EffectsAt(tx, distinct(destinations), distinct(ids))
	for _, effect := range owned {
		_, known := owners[effect.ProviderID]
		if _, related := c.Relative(effect.OperationID.String()); effect.Destination == c.Destination || related && !known {
			owners[effect.ProviderID] = effect.OperationID
		}
	}
	return owners, err
}

// Relative returns the other operation with this id, if it is or may be on the payment.
func (c *Case) Relative(id string) (models.Relative, bool) {
	for _, relative := range slices.Concat(c.Relatives, c.MaybeRelatives, c.Repaired) {
		if relative.ID.String() == id {
			return relative, true
		}
	}
	return models.Relative{}, false
}

// lonePaymentID is the kind of id by which the payload names its payment, while its other ids are not known.
func (c *Case) lonePaymentID() string {
	reader, ok := c.destination.(destination.PaymentReader)
	if !ok || !c.lacksPayment() {
		return ""
	}
	return reader.KindOfPaymentID(c.Revision().Payment)
}

// bearing is all that the rules read of an operation for another on its payment.
type bearing struct {
	unknown, counts, closed, failed bool
	calledOff, held, duplicate      bool
	providerID, lonePaymentID       string
	amount, paid                    int64
}

func bearingOf(progress models.Progress) bearing {
	relative := models.Relative{Operation: models.Operation{Progress: progress}}.ForRules()
	merelyInFlight := progress.State == rules.InFlight && progress.AttemptCount == 1
	b := bearing{
		unknown: progress.Outcome == rules.Unknown && !merelyInFlight, counts: relative.Counts(), closed: progress.State.Closed(),
		failed: progress.EffectFailed, providerID: progress.ProviderID, lonePaymentID: progress.LonePaymentID,
		calledOff: relative.CalledOff, held: progress.Held, duplicate: progress.Duplicate,
	}
	if progress.Amount != nil {
		b.amount = *progress.Amount
	}
	if progress.Paid != nil {
		b.paid = *progress.Paid
	}
	return b
}

// nudgePayment has the rules asked again for those that this operation may hold, and for its duplicates.
func (c *change) nudgePayment() error {
	now := bearingOf(c.Progress)
	if now == bearingOf(c.Saved) {
		return nil
	}
	nudged := map[uuid.UUID]bool{}
	for _, relative := range c.openRelatives {
		if nudged[relative.ID] {
			continue
		}
		nudged[relative.ID] = true
		if err := c.nudge(relative); err != nil {
			return err
		}
	}
	if c.IsNew() || now.counts {
		return nil
	}
	return c.nudgeAll(c.tx.Model(&models.Operation{}).Where("duplicate_of = ? AND state = ?", c.ID, rules.Excluded))
}
