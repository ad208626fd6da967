package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// closedUnpaid holds the states in which a person or a policy has already said why nothing is paid.
var closedUnpaid = map[rules.State]RowResult{
	rules.Excluded: RowExcluded, rules.Declined: RowDeclined, rules.Compensated: RowCompensated,
}

// judge calls a request paid only if effects that no other row has are finished, on its payment and come to its amount.
func (b *books) judge(e *entry) {
	asked, paid := e.askedOrImplied(), e.paid()
	asked, paid = asked.like(paid), paid.like(asked)
	e.Judgement = Judgement{Proof: RowProof{Asked: asked, Paid: paid}}
	told, effects := b.tell(e)
	if chief := e.chief(); chief != nil && chief.operation != nil {
		e.OperationID = &chief.operation.ID
	}
	for _, d := range e.confirmed {
		e.Proof.Decisions, e.ConfirmedBy = append(e.Proof.Decisions, d.ID), d.AuthorEmail
	}
	e.ProviderID = strings.Join(effects, " ")
	doubt, why := b.doubtOf(e, asked, paid)
	switch {
	case e.has((*payer).isOpen):
		e.Standing, e.Result, why = StandsOpen, RowOpen, ""
	case doubt == "" && e.chief().operation != nil:
		e.Standing, e.Result = StandsPaid, RowResolved
	case doubt == "":
		e.Standing, e.Result = StandsPaid, RowOutside
	case e.isClosedUnpaid():
		e.Standing, e.Result, why = StandsExplained, closedUnpaid[e.chief().operation.State], ""
	case doubt == DoubtUnreadable:
		e.Standing, e.Result, e.Doubt, e.Proof.Basis = StandsUnexplained, RowUnreadable, doubt, basisOf(why)
	case e.Search.Doubt == DoubtLookupFailed:
		// Nobody can explain what could not be read.
		e.Standing, e.Result, e.Doubt, why = StandsUnexplained, RowUnexplained, e.Search.Doubt, e.Search.Why
	default:
		e.Standing, e.Result, e.Doubt, e.Proof.Basis = StandsUnexplained, RowUnexplained, doubt, basisOf(doubt, asked, paid, effects)
	}
	e.Detail = sentences(why, told)
}

// doubtOf returns nothing for a row that is paid as it asks.
func (b *books) doubtOf(e *entry, asked, paid sum) (Doubt, string) {
	switch {
	case e.Reading.Doubt != "":
		return e.Reading.Doubt, e.Reading.Why
	case len(e.payers) == 0:
		return b.doubtOfUnmatched(e)
	case e.has(func(p *payer) bool { return !p.isOn(e.Payment) }):
		return DoubtOtherPayment, "It is on another payment than the list names."
	case e.isPaidTwice() || e.has(func(p *payer) bool { return p.repeatsKey }):
		return DoubtTwice, "It was done more than once under one key."
	case e.Amount == nil && e.hasEqualPayers():
		return DoubtTwice, "One amount was paid twice on one payment, and the row has no amount to say that both were asked for."
	case !e.has((*payer).hasPaid) && e.has(func(p *payer) bool { return p.is(rules.Resolved) }):
		return DoubtNotAsListed, "The inbox has it as done, but the provider shows nothing that stands."
	case !e.has((*payer).hasPaid):
		return DoubtNotAsListed, "Nothing is paid, and " + cmp.Or(b.money(asked), "it") + " is still asked for."
	case !asked.equals(paid):
		return DoubtOtherAmount, fmt.Sprintf("%s was asked for, and %s was paid.", cmp.Or(b.money(asked), "No amount"), cmp.Or(b.money(paid), "no known amount"))
	case e.Search.Doubt == DoubtNotAsListed:
		return e.Search.Doubt, e.Search.Why
	}
	return "", ""
}

func (b *books) doubtOfUnmatched(e *entry) (Doubt, string) {
	keyInUse := slices.IndexFunc(e.named, func(p *payer) bool { return e.Key != "" && p.operation != nil && p.rowOfList() == nil })
	failed := slices.IndexFunc(e.named, func(p *payer) bool { return p.hasFailed() && p.isOn(e.Payment) })
	switch {
	case e.repeats != nil && e.Key != "":
		return DoubtRepeat, fmt.Sprintf("Row %s has the same key, with another payment or amount. If this is another request, give it a key of its own.", b.Scope.Place(e.repeats.Line))
	case e.repeats != nil:
		return DoubtRepeat, fmt.Sprintf("Row %s asks for the same, and nothing shows that it was paid a second time.", b.Scope.Place(e.repeats.Line))
	case keyInUse >= 0:
		return DoubtOtherPayment, "The inbox has this key for another payment. Correct the row or, if this is another request, give it a key of its own."
	case failed >= 0:
		return DoubtNotAsListed, "What was made for it has failed: " + b.describeEffect(e.named[failed].effects[0]) + "."
	case e.Search.Doubt != "":
		return e.Search.Doubt, e.Search.Why
	case len(e.named) > 0:
		return DoubtNotFound, "What is under its name is on another payment, or belongs to another row."
	}
	return DoubtNotFound, "The inbox has nothing under its name, and nothing that was read from the provider has."
}

// askedOrImplied takes a row without an amount to ask for what its operations did, or else for what was paid once.
func (e *entry) askedOrImplied() (asked sum) {
	if e.Amount != nil || len(e.payers) == 0 {
		return e.asked()
	}
	keys := map[string]bool{}
	for _, p := range e.payers {
		if name := cmp.Or(p.key, p.id()); (p == e.chief() || p.hasPaid() || p.isOpen()) && !keys[name] {
			if keys[name] = true; p.asked != nil {
				asked = asked.plus(p.asked)
			} else {
				asked = asked.plus(p.paid())
			}
		}
	}
	return asked
}

// chief is the payer that says most about the row: one that is open, else one that has paid, else any but a duplicate.
func (e *entry) chief() *payer {
	original := func(p *payer) bool { return p.operation != nil && p.operation.DuplicateOf == nil }
	for _, is := range []func(*payer) bool{(*payer).isOpen, (*payer).hasPaid, original, func(*payer) bool { return true }} {
		if index := slices.IndexFunc(e.payers, is); index >= 0 {
			return e.payers[index]
		}
	}
	return nil
}

func (e *entry) isPaidTwice() bool {
	times := map[string]int{}
	for _, p := range e.payers {
		for _, effect := range p.effects {
			if effect.Status == rules.EffectApplied && !p.is(rules.Compensated) {
				name := p.key
				if name == "" && slices.Contains(e.Search.Own, effect.ProviderID) {
					name = e.Name()
				}
				if times[name]++; name != "" && times[name] > 1 {
					return true
				}
			}
		}
	}
	return false
}

func (e *entry) hasEqualPayers() bool {
	payers := e.payers[:min(len(e.payers), mostAlike)]
	for index, p := range payers {
		if slices.ContainsFunc(payers[:index], p.mayRepeat) {
			return true
		}
	}
	return false
}

// isClosedUnpaid reports whether the inbox has closed this very request, with a reason, and owes nothing on it.
func (e *entry) isClosedUnpaid() bool {
	return len(e.payers) > 0 && !e.has(func(p *payer) bool {
		return p.operation == nil || closedUnpaid[p.operation.State] == "" || p.operation.Owed || !p.isOn(e.Payment) ||
			e.Amount != nil && p.asked != nil && !e.asked().equals(p.asked)
	})
}

// tell describes a row's payers, and returns the ids of their effects that are finished.
func (b *books) tell(e *entry) (told string, effects []string) {
	var parts []string
	for index, p := range e.payers {
		if index < mostAlike {
			parts = append(parts, b.describe(p)+".")
		}
		for effect := range p.standing(rules.EffectApplied) {
			effects = append(effects, effect.ProviderID)
		}
	}
	slices.Sort(effects)
	return sentences(parts...), effects
}

func (b *books) describe(p *payer) string {
	o := p.operation
	if o == nil && b.Swept {
		return "Refund " + b.describeEffect(p.effects[0])
	} else if o == nil {
		return b.describeEffect(p.effects[0])
	}
	text := "Operation " + o.Key
	if about := listed(b.money(p.asked), models.Shown(o.Payment)); about != "" {
		text += " (" + about + ")"
	}
	if text += " is " + cmp.Or(closedWords[o.State], "still open"); o.DuplicateOf != nil {
		text += " as a duplicate"
	}
	if p.elsewhere {
		text += " at " + o.Destination
	}
	for _, effect := range slices.Concat(p.effects, p.later) {
		if effect.ProviderID != "" {
			text += ", and " + b.describeEffect(effect)
		}
	}
	return text
}

var closedWords = map[rules.State]string{rules.Resolved: "done", rules.Compensated: "undone", rules.Excluded: "excluded", rules.Declined: "declined"}

var statusWords = map[rules.EffectStatus]string{rules.EffectApplied: "went through", rules.EffectPending: "is pending", rules.EffectFailed: "failed"}

func (b *books) describeEffect(effect *listedEffect) string {
	var made, key string
	if !effect.MadeAt.IsZero() {
		made = effect.MadeAt.In(b.zone).Format(models.TimeLayout)
	}
	payment := effect.Payment
	if effect.OperationID != nil {
		payment = ""
	} else if effect.Reference != "" {
		key = "key " + effect.Reference
	}
	if about := listed(b.money(sumOf(effect.Amount, effect.Currency)), payment, key, made); about != "" {
		return effect.ProviderID + " (" + about + ") " + statusWords[effect.Status]
	}
	return effect.ProviderID + " " + statusWords[effect.Status]
}

func (b *books) money(s sum) string {
	var amounts []string
	for _, amount := range s {
		amounts = append(amounts, b.format(amount))
	}
	return strings.Join(amounts, " and ")
}

func sentences(parts ...string) string { return strings.Join(slices.DeleteFunc(parts, isEmpty), " ") }

func listed(parts ...string) string { return strings.Join(slices.DeleteFunc(parts, isEmpty), ", ") }

func isEmpty(text string) bool { return text == "" }
