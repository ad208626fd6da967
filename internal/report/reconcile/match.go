package reconcile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// entry is a row with the payers that it has been given. No payer has two entries.
type entry struct {
	*ReconciliationRow
	payers []*payer
	// named are those that carry its name, whether or not it got them.
	named     []*payer
	confirmed []*models.ReconciliationDecision
	// repeats is the first row with its key or, if it has none, the first with all its values.
	repeats *entry
}

func (e *entry) asked() sum { return sumOf(e.Amount, e.Currency) }

func (e *entry) paid() (paid sum) {
	for _, p := range e.payers {
		paid = paid.plus(p.paid())
	}
	return paid
}

func (e *entry) take(p *payer) { p.entry, e.payers = e, append(e.payers, p) }

func (e *entry) has(is func(*payer) bool) bool { return slices.ContainsFunc(e.payers, is) }

// isCovered reports whether it has all that it asks for, or is about to.
func (e *entry) isCovered() bool {
	return e.has((*payer).isOpen) || e.has((*payer).hasPaid) && (e.Amount == nil || e.asked().equals(e.paid()))
}

func (e *entry) values() string { return fmt.Sprint([]string{e.Account, e.Payment}, e.asked()) }

// enterRows makes an entry of each row that counts, and says why the others do not.
func (b *books) enterRows() {
	byKey, byRequest, byPayment := map[string][]*payer{}, map[string][]*payer{}, map[string][]*payer{}
	keyed := slices.ContainsFunc(b.rows, func(row *ReconciliationRow) bool { return row.Key != "" })
	exported := slices.ContainsFunc(b.rows, func(row *ReconciliationRow) bool { return row.Made != "" })
	for _, p := range b.payers {
		if keyed {
			byKey[p.key] = append(byKey[p.key], p)
		}
		for _, payment := range p.payments {
			if exported && (p.hasPaid() || p.isOpen()) {
				byPayment[payment] = append(byPayment[payment], p)
			}
		}
		for _, request := range b.requestsOf(p) {
			byRequest[request] = append(byRequest[request], p)
		}
	}
	firsts := map[string]*entry{}
	for _, row := range b.rows {
		e := &entry{ReconciliationRow: row}
		switch row.Judgement = (Judgement{}); {
		case row.Reading.Aside != "":
			e.setAside(row.Reading.Aside, row.Reading.Why)
		case row.At != nil && !b.Scope.Includes(*row.At):
			e.setAside(RowOutOfPeriod, "")
		case row.Reading.Doubt != "":
		case row.Made != "":
			if e.named = byPayment[row.Made]; b.byID[row.Made] != nil {
				e.named = []*payer{b.byID[row.Made]}
			}
			b.noteRepeat(e, firsts, "made "+row.Made)
		case row.Key != "":
			e.named = byKey[row.Key]
			b.noteRepeat(e, firsts, "key "+row.Key)
			e.noteOtherProvider()
		default:
			e.named = byRequest[row.RequestID]
			b.noteRepeat(e, firsts, "request "+row.RequestID+"\n"+e.values())
		}
		for _, id := range row.Search.Own {
			if p := b.byID[id]; p != nil && p.operation == nil {
				e.named = append(slices.Clip(e.named), p)
			}
		}
		if row.Standing == "" {
			b.entries = append(b.entries, e)
		}
	}
}

// requestsOf returns the request ids that find a payer with nobody asked. A ticket can ask again, so one
// that began in another period, or that a person has confirmed for one, is left to that period.
func (b *books) requestsOf(p *payer) []string {
	switch o := p.operation; {
	case p.elsewhere || p.key == "" || !b.includes(p.began()) || p.confirmation != nil && !b.wasDecidedForPeriod(p.confirmation):
		return nil
	case o == nil:
		return slices.Compact([]string{p.key, models.KeyStem(p.key)})
	case o.Workflow != "" && !b.isOfWorkflow(o):
		return nil
	case p.request == "" || p.request == p.key:
		return []string{p.key}
	}
	return []string{p.request}
}

func (e *entry) setAside(result RowResult, why string) {
	e.Judgement = Judgement{Standing: StandsAside, Result: result, Detail: why}
}

// noteRepeat counts a key once if nothing else differs. A request id can be asked for twice.
func (b *books) noteRepeat(e *entry, firsts map[string]*entry, name string) {
	if e.repeats = firsts[name]; e.repeats == nil {
		firsts[name] = e
	} else if e.Key != "" && e.values() == e.repeats.values() {
		e.setAside(RowRepeated, "It is counted once, as row "+b.Scope.Place(e.repeats.Line)+".")
	}
}

func (e *entry) noteOtherProvider() {
	for _, p := range e.named {
		if p.elsewhere && (e.Payment == "" || slices.Contains(p.payments, e.Payment)) && (e.Amount == nil || e.asked().equals(p.asked)) {
			e.setAside(RowOutOfScope, "Its operation is at "+p.operation.Destination+".")
			e.OperationID = &p.operation.ID
		}
	}
}

// match gives out the payers, on the best grounds first: a key before a request id, and an equal amount before another.
func (b *books) match() {
	var keyed, keyless []*entry
	for _, e := range b.entries {
		if e.Key != "" {
			keyed = append(keyed, e)
		} else {
			keyless = append(keyless, e)
		}
	}
	paidInFull := func(e *entry, p *payer) bool { return p.hasPaid() && e.Amount != nil && e.asked().equals(p.paid()) }
	askedAlike := func(e *entry, p *payer) bool { return e.Amount != nil && e.asked().equals(p.asked) }
	anything := func(*entry, *payer) bool { return true }
	giveOne(keyed, paidInFull, askedAlike, anything)
	b.giveConfirmed(b.entries)
	giveOne(keyless, paidInFull, askedAlike, anything)
	// What is left under a row's name is the rest of its amount, or a second payment of it.
	for _, e := range slices.Concat(keyed, keyless) {
		for _, p := range e.named {
			if e.mayTake(p) && (e.Key != "" || !e.isCovered() || b.isOfPeriod(p)) {
				e.take(p)
			}
		}
	}
	for _, e := range b.entries {
		for _, p := range e.payers {
			if p.operation == nil || p.operation.DuplicateOf == nil {
				continue
			}
			if original := b.byID[p.operation.DuplicateOf.String()]; original != nil && e.mayTake(original) {
				e.take(original)
			}
		}
	}
}

// mayTake leaves alone what a person has confirmed for another request, unless the row has its very key or id.
func (e *entry) mayTake(p *payer) bool {
	return p.entry == nil && !p.elsewhere && !p.hasFailed() && p.isOn(e.Payment) &&
		(p.confirmation == nil || e.Made != "" || p.confirmation.IsFor(e.Key, e.RequestID) || p.operation != nil && p.key == e.Key)
}

func giveOne(entries []*entry, grounds ...func(*entry, *payer) bool) {
	for _, fits := range grounds {
		for _, e := range entries {
			if len(e.payers) > 0 {
				continue
			}
			if index := slices.IndexFunc(e.named, func(p *payer) bool { return e.mayTake(p) && fits(e, p) }); index >= 0 {
				e.take(e.named[index])
			}
		}
	}
}

// isOfPeriod reports whether the period's books must account for a payer even if no row asks for it.
func (b *books) isOfPeriod(p *payer) bool {
	if b.wasAskedInPeriod(p) {
		return true
	}
	return b.Swept && !p.elsewhere && slices.ContainsFunc(slices.Concat(p.effects, p.later), func(e *listedEffect) bool {
		return e.Status != rules.EffectFailed && b.includes(e.MadeAt)
	})
}

// includes takes a time that is not known to be in the period. The provider counts whole seconds.
func (b *books) includes(at time.Time) bool {
	return at.IsZero() || !at.Before(b.Scope.From.Truncate(time.Second)) && at.Before(b.Scope.To)
}

func (b *books) wasAskedInPeriod(p *payer) bool {
	o := p.operation
	return o != nil && slices.Contains(b.here, o.Destination) && b.Scope.Includes(o.ReceivedAt) && b.isOfWorkflow(o)
}

func (b *books) isOfWorkflow(o *reconciledOperation) bool {
	return b.Scope.Workflow == "" || strings.EqualFold(o.Workflow, b.Scope.Workflow)
}
