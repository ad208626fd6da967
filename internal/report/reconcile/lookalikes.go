package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

const mostLookalikes = 10

// likeness finds what may be a row's request under another name.
type likeness struct {
	byName nameIndex[*payer]
	// byTerms has each payer under its payment, its amount and both.
	byTerms shortlist[*payer]
	// keys are in use by operations, or would be by rows, and missing has those rows under their payments and names.
	keys    map[string]bool
	missing map[string]*entry
	// shown lets the rows that are offered one payer share its texts.
	shown map[*payer]RowLookalike
}

func termsOf(payment string, amount sum) string { return fmt.Sprint(payment, "\n", amount) }

// newLikeness indexes only what some row will ask for. It puts the payers that no row has first, so that no others crowd them out.
func (b *books) newLikeness() *likeness {
	l := &likeness{newNameIndex[*payer](), shortlist[*payer]{}, map[string]bool{}, map[string]*entry{}, map[*payer]RowLookalike{}}
	wanting := newNameIndex[struct{}]()
	for _, e := range b.entries {
		if e.wantsOffer() {
			wanting.add(e.Key, e.RequestID, struct{}{})
			l.byTerms[termsOf(e.Payment, e.asked())], l.byTerms[termsOf(e.Payment, nil)] = nil, nil
		}
	}
	if len(l.byTerms) == 0 {
		return l
	}
	for _, free := range []bool{true, false} {
		for _, p := range b.payers {
			if p.operation != nil {
				l.keys[p.key] = true
			}
			// Another provider's step of the same request is no refund if it moves no money.
			if free != (p.rowOfList() == nil) || p.hasFailed() || p.elsewhere && p.asked == nil {
				continue
			}
			if len(wanting.alike(p.key, p.request)) > 0 {
				l.byName.add(p.key, p.request, p)
			}
			for _, payment := range p.payments {
				l.byTerms.addIfListed(termsOf(payment, p.asked), p)
				l.byTerms.addIfListed(termsOf(payment, nil), p)
			}
			if free && p.asked != nil {
				l.byTerms.addIfListed(termsOf("", p.asked), p)
			}
		}
	}
	return l
}

func (p *payer) rowOfList() *entry {
	if p.entry != nil && (p.entry.Line > 0 || p.entry.confirmedFor(p)) {
		return p.entry
	}
	return nil
}

func (e *entry) confirmedFor(p *payer) bool { return slices.Contains(e.confirmed, p.confirmation) }

// offer shows a row that lacks money what may have paid it, and then lets it be added if it has nothing at all.
func (b *books) offer(e *entry, l *likeness) {
	// The likeliest come first. For a row with no payment, any refund of its amount may be the one.
	candidates := slices.Concat(e.named, l.byName.alike(e.Key, e.RequestID), l.byTerms[termsOf(e.Payment, e.asked())], l.byTerms[termsOf(e.Payment, nil)])
	slices.SortStableFunc(candidates, func(p, q *payer) int { return e.distance(p) - e.distance(q) })
	for _, id := range slices.Concat(e.Search.Own, e.Search.Near) {
		candidates = append(candidates, b.byID[id])
	}
	var free, taken []RowLookalike
	seen := map[*payer]bool{nil: true}
	for _, p := range candidates {
		// An operation can be given only an effect that is nobody's: two operations are never one.
		if seen[p] || p.entry == e || p.hasFailed() || p.operation != nil && e.OperationID != nil && len(e.confirmed) == 0 {
			continue
		}
		if seen[p] = true; p.rowOfList() == nil && len(free) < mostLookalikes {
			free, p.offeredTo = append(free, l.show(b, p)), cmp.Or(p.offeredTo, e)
		} else if len(e.payers) == 0 && len(taken) < mostLookalikes {
			taken = append(taken, l.show(b, p))
		}
	}
	if len(free) == 1 && len(taken) == 0 && len(e.payers) == 0 && free[0].Obstacle == "" && e.repeats == nil {
		p := b.byID[free[0].ID]
		free[0].Likely = slices.Contains(p.payments, e.Payment) && e.Amount != nil && e.asked().equals(p.paid()) &&
			e.isNamedLike(p) && b.includes(p.began())
	}
	if len(free) > 0 && (e.Doubt == DoubtNotFound || e.Doubt == DoubtNoLookup) {
		e.Doubt, e.Detail = DoubtLookalike, "Nothing is under its own name, but it may have been paid under another. An equal amount is no proof."
	}
	e.Lookalikes = slices.Concat(free, taken[:min(len(taken), mostLookalikes-len(free))])
	if e.Line > 0 && e.Made == "" && len(e.payers) == 0 {
		b.offerKey(e, l)
	}
}

func (e *entry) distance(p *payer) (differences int) {
	if !p.isOn(e.Payment) {
		differences += 2
	}
	if e.Amount != nil && !e.asked().equals(p.asked) {
		differences++
	}
	return differences
}

func (l *likeness) show(b *books, p *payer) RowLookalike {
	if _, known := l.shown[p]; !known {
		l.shown[p] = b.lookalike(p)
	}
	return l.shown[p]
}

func (b *books) lookalike(p *payer) RowLookalike {
	found := RowLookalike{ID: p.id(), Name: p.name(), Description: b.describe(p), Basis: p.basis()}
	if p.operation != nil {
		found.OperationID = &p.operation.ID
	}
	if d := p.confirmation; d != nil {
		found.Decision, found.Obstacle = d.ID, "It was confirmed for "+listed(d.Item(), b.money(sumOf(d.Amount, d.Currency)))+". Undo that to confirm it here."
	}
	switch other := p.rowOfList(); {
	case found.Decision != 0 && (other == nil || other.confirmedFor(p)):
	case other != nil:
		found.Decision, found.Obstacle = 0, fmt.Sprintf("It belongs to %s, in row %s.", other.Name(), b.Scope.Place(other.Line))
	case p.elsewhere:
		found.Obstacle = "It is at another provider. If it is the same, explain this row."
	}
	return found
}

// offerKey finds a key that nothing else has. A ticket's second request gets its payment, and then its amount, after its id.
func (b *books) offerKey(e *entry, l *likeness) {
	if e.Search.Refusal != "" {
		e.Detail += " It could not be added: " + e.Search.Refusal + "."
		return
	}
	if e.Doubt == DoubtLookupFailed || e.Doubt == DoubtUnknownPayment || e.repeats != nil && e.Key != "" {
		return
	}
	keys := []string{e.Key}
	if e.Key == "" {
		onPayment := e.RequestID + ":" + cmp.Or(e.Payment, "again")
		keys = []string{e.RequestID, onPayment, onPayment + ":" + strconv.FormatInt(*cmp.Or(e.Amount, new(int64)), 10)}
	}
	index := slices.IndexFunc(keys, func(key string) bool { return !l.keys[key] && destination.IsID(key) })
	if index < 0 {
		return
	}
	e.NewKey, l.keys[keys[index]] = keys[index], true
	var earlier *entry
	for _, name := range append(namesOf(e.Key, e.RequestID), "\n"+e.Payment) {
		if earlier = cmp.Or(earlier, l.missing[name]); name != "\n" && l.missing[name] == nil {
			l.missing[name] = e
		}
	}
	if earlier != nil && earlier != e {
		e.Lookalikes = append(e.Lookalikes, RowLookalike{
			ID: fmt.Sprint("row-", earlier.Line), Description: fmt.Sprintf("Row %s, %s, has the same request or payment", b.Scope.Place(earlier.Line), earlier.Name()),
			Obstacle: "It is not paid either. If the two are one request, add that row and explain this one.",
		})
	}
}

func (e *entry) wantsOffer() bool {
	return (e.Standing == StandsUnexplained || e.Result == RowExcluded) && e.lacksMoney()
}

// lacksMoney reports whether another effect could make up the row.
func (e *entry) lacksMoney() bool {
	if e.Reading.Doubt != "" || e.Line == 0 && e.OperationID == nil {
		return false
	}
	return !e.has((*payer).hasPaid) || slices.ContainsFunc(e.Proof.Asked, func(asked rules.Amount) bool {
		return asked.Minor > minorIn(e.Proof.Paid, asked.Currency)
	})
}

// Shown stands for what a row's page showed beside it, so that nobody adds it past something that they have not seen.
func Shown(row ReconciliationRow) string { return basisOf(row.lookalikeIDs()) }

func (r ReconciliationRow) lookalikeIDs() (ids []string) {
	for _, lookalike := range r.Lookalikes {
		ids = append(ids, lookalike.ID)
	}
	return ids
}
