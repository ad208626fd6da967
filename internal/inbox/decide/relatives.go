package decide

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// SoughtPayments lists its payment's ids in each form that another operation may have saved.
func (c *Case) SoughtPayments() []string {
	if c.Revision().Payment == "" || c.catalog.ReadsByPayment(c.Destination) {
		return c.PaymentIDs()
	}
	payment, _ := c.InClear()
	return distinct(models.BothForms(append(c.PaymentIDs(), payment, mask.Canonical(payment))...))
}

// terms names what the present revision asks for, once under each id of its payment and once under its request.
func (c *Case) terms() []string { return c.termsOn(c.PaymentIDs()) }

func (c *Case) termsOn(payments []string) (terms []string) {
	for _, payment := range append(slices.Clip(payments), c.requestTerm()...) {
		terms = append(terms, termsOf(payment, c.Revision().Amount))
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
		if !c.catalog.opposes(relative.Destination, c.Destination) {
			converted = append(converted, relative.ForRules())
		}
	}
	return converted
}

// OtherRefunds lists the relatives that take money from the payment, or were meant to.
func (c *Case) OtherRefunds() []models.Relative {
	return slices.DeleteFunc(slices.Clone(c.Relatives), func(r models.Relative) bool {
		return r.Compensator != "" || c.catalog.opposes(r.Destination, c.Destination)
	})
}

// leavesTo reports whether a listed effect is another operation's business. One that is not on the payment,
// such as a report without a payload, is no twin, so its effect there must hold as a lookalike.
func (c *Case) leavesTo(owner uuid.UUID, effect rules.Effect) bool {
	return owner != c.ID && (c.related[owner] != nil || effect.Near)
}

// takeInPayment puts what else the inbox knows of on the operation's payment as the rules read it.
func (c *Case) takeInPayment() {
	c.Relatives, c.MaybeRelatives, c.Repaired = c.inSameAccount(c.Relatives), c.inSameAccount(c.MaybeRelatives), c.inSameAccount(c.Repaired)
	c.related = map[uuid.UUID]*models.Relative{}
	for _, relatives := range [][]models.Relative{c.Repaired, c.MaybeRelatives, c.Relatives} {
		for i := range relatives {
			c.related[relatives[i].ID] = &relatives[i]
		}
	}
	around := &c.surroundings
	around.Relatives, around.MaybeRelatives, around.Repaired = c.forRules(c.Relatives), c.forRules(c.MaybeRelatives), c.forRules(c.Repaired)
	for _, relative := range slices.Concat(c.Relatives, c.Repaired) {
		if !relative.State.Closed() && relative.State != rules.InFlight {
			c.openRelatives = append(c.openRelatives, relative)
		}
	}
	if c.Original != nil {
		around.Original = new(models.Relative{Operation: *c.Original}.ForRules())
	}
	// Another operation may have made a lookalike its own since it was met.
	owners := c.owners()
	for _, effect := range c.lookalikesMet() {
		if owner, owned := owners[effect.ID]; owned && c.leavesTo(owner, effect) {
			around.Taken = append(around.Taken, effect.ID)
		}
	}
}

// Reruns lists the unsent operations that an app has left by asking for the same again and again, each time under an invented key.
// The operation is among them, and first, if it is unsent itself.
func (c *Case) Reruns() (reruns []models.Operation) {
	isRerun := func(o models.Operation) bool { return c.isRerun(o) && !o.State.Closed() && o.Outcome.WithoutEffect() }
	if c.Origin != models.OriginSDK {
		return nil
	}
	if isRerun(c.Operation) {
		reruns = append(reruns, c.Operation)
	}
	for _, relative := range c.Relatives {
		if isRerun(relative.Operation) && !relative.CalledSeparate {
			reruns = append(reruns, relative.Operation)
		}
	}
	return reruns
}

func (c *Case) isRerun(o models.Operation) bool {
	return o.Origin == models.OriginSDK && o.KeyImprovised && o.RequestID == c.RequestID && termsOf("", o.Amount) == termsOf("", c.Amount)
}

// OriginalOf returns what is left to pay the customer once all the reruns are excluded, if anything is.
func (c *Case) OriginalOf(reruns []models.Operation) (original uuid.UUID, found bool) {
	apart := func(o models.Operation) bool {
		return !slices.ContainsFunc(reruns, func(rerun models.Operation) bool { return rerun.ID == o.ID })
	}
	if apart(c.Operation) && !(models.Relative{Operation: c.Operation}).ForRules().EndedUnpaid() {
		return c.ID, true
	}
	for _, twin := range c.Verdict.Twins {
		if other, _ := c.Relative(twin); apart(other.Operation) && (!found || other.RequestID == c.RequestID) {
			original, found = other.ID, true
		}
	}
	return original, found
}

// inSameAccount tells two accounts apart only if both are named: one that is not may be any.
func (c *Case) inSameAccount(relatives []models.Relative) []models.Relative {
	return slices.DeleteFunc(relatives, func(r models.Relative) bool {
		return namedApart(cmp.Or(c.Account, c.catalog.routeNamed(c.Destination).Account), cmp.Or(r.Account, c.catalog.routeNamed(r.Destination).Account))
	})
}

func (c *Case) lookalikesMet() (met []rules.Effect) {
	for _, event := range c.Facts {
		if check := event.Fact.Check; check != nil {
			met = append(met, check.Lookalikes...)
		} else if sighting := event.Fact.Sighting; sighting != nil && sighting.Lookalike != nil {
			met = append(met, *sighting.Lookalike)
		}
	}
	return met
}

// owners returns the operation to which each effect belongs. At another destination only a
// relative counts, since two resources of one API may number their effects alike.
func (c *Case) owners() map[string]uuid.UUID {
	owners := map[string]uuid.UUID{}
	for _, effect := range c.Ties {
		_, known := owners[effect.ProviderID]
		if effect.Destination == c.Destination || c.related[effect.OperationID] != nil && !known {
			owners[effect.ProviderID] = effect.OperationID
		}
	}
	return owners
}

// TermsEver names what the present and the earlier revisions asked for.
func (c *Case) TermsEver() []string {
	terms := c.termsOn(c.SoughtPayments())
	for _, revision := range c.Revisions {
		payments := []string{revision.Payment}
		if !c.catalog.ReadsByPayment(c.Destination) {
			payments = distinct(models.BothForms(revision.Payment, cmp.Or(revision.PaymentAlias, revision.Payment)))
		}
		for _, payment := range append(c.requestTerm(), payments...) {
			terms = append(terms, termsOf(payment, revision.Amount))
		}
	}
	return terms
}

// KindOfLoneID is the kind of id by which the payload names its payment, while its other ids are not known.
func (c *Case) KindOfLoneID() string {
	reader, ok := c.Target.(destination.PaymentReader)
	if !ok || !c.LacksPayment() {
		return ""
	}
	return reader.KindOfPaymentID(c.Revision().Payment)
}

// Relative returns the other operation with this id, if it is or may be on the payment.
func (c *Case) Relative(id string) (models.Relative, bool) {
	if parsed, err := uuid.Parse(id); err == nil && c.related[parsed] != nil {
		return *c.related[parsed], true
	}
	return models.Relative{}, false
}
