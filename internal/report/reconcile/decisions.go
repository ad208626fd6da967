package reconcile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"recovery-inbox/models"
)

// basisOf stands for some facts, so that a change in them shows.
func basisOf(facts ...any) string {
	digest := sha256.Sum256(fmt.Appendln(nil, facts...))
	return fmt.Sprintf("%x", digest[:12])
}

func (p *payer) basis() string { return basisOf(p.asked) }

// indexDecisions files each under the names that a row may have for it.
func (b *books) indexDecisions() {
	for index := range b.decisions {
		d := &b.decisions[index]
		names := []string{d.Key, models.KeyStem(d.Key), d.RequestID}
		if d.Kind == models.Explanation && d.Target != "" {
			names = []string{d.Target}
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if name != "" {
				b.decided[name] = append(b.decided[name], d)
			}
		}
		// An effect that an operation of another request has since recorded is no longer that person's to give.
		if p := b.byID[d.Target]; p != nil && d.Kind == models.Confirmation && (p.id() == d.Target || d.IsFor(p.key, p.request)) {
			p.confirmation = d
		}
	}
}

// decisionsOn returns those about a row's request. A ticket that asks again in another period is another request.
func (b *books) decisionsOn(e *entry, kind models.DecisionKind) (found []*models.ReconciliationDecision) {
	for _, name := range []string{e.Key, e.RequestID, models.KeyStem(e.Key)} {
		for _, d := range b.decided[name] {
			if d.Kind == kind && d.IsFor(e.Key, e.RequestID) && (e.Key != "" || b.wasDecidedForPeriod(d)) && !slices.Contains(found, d) {
				found = append(found, d)
			}
		}
	}
	return found
}

func (b *books) wasDecidedForPeriod(d *models.ReconciliationDecision) bool {
	return d.RequestedAt == nil || b.Scope.Includes(*d.RequestedAt)
}

func (e *entry) agreesOnPayment(d *models.ReconciliationDecision) bool {
	return e.Payment == "" || d.Payment == "" || e.Payment == d.Payment
}

// giveConfirmed serves the rows that have nothing first, so that of two equal rows each gets one.
func (b *books) giveConfirmed(entries []*entry) {
	for _, onlyOne := range []bool{true, false} {
		for _, e := range entries {
			for _, d := range b.decisionsOn(e, models.Confirmation) {
				p := b.byID[d.Target]
				b.listedAgain[d.ID] = b.listedAgain[d.ID] || e.agreesOnPayment(d)
				if p != nil && p.entry == nil && e.Reading.Doubt == "" && (!onlyOne || len(e.payers) == 0) && e.holds(d, p) {
					e.take(p)
					e.confirmed, b.used[d.ID] = append(e.confirmed, d), true
				}
			}
		}
	}
}

// holds reports whether the row and the payer are still as they were confirmed.
func (e *entry) holds(d *models.ReconciliationDecision, p *payer) bool {
	samePayment := e.agreesOnPayment(d) || slices.Contains(p.payments, e.Payment) && slices.Contains(p.payments, d.Payment)
	sameAmount := e.Amount == nil || d.Amount == nil || e.asked().equals(sumOf(d.Amount, d.Currency))
	return p.confirmation == d && !p.hasFailed() && samePayment && sameAmount && cmp.Or(d.Basis, p.basis()) == p.basis()
}

// explanationTarget names a row that is not known by a request's name. An unreadable one is explained for its own file only.
func explanationTarget(r Reconciliation, row *ReconciliationRow) string {
	if row.Reading.Doubt == DoubtUnreadable {
		return fmt.Sprintf("list %s row %d", r.ListID, row.Line)
	}
	if row.Line == 0 && row.OperationID == nil {
		return row.Subject
	}
	return ""
}

// explain uses each explanation for one row, and only while the facts are those that it was given for.
func (b *books) explain(e *entry) {
	if e.Standing != StandsUnexplained || e.Proof.Basis == "" {
		return
	}
	for _, d := range b.explanationsOf(e) {
		if d.Basis == e.Proof.Basis && !b.used[d.ID] {
			e.Standing, e.Proof.Decisions, b.used[d.ID] = StandsExplained, append(e.Proof.Decisions, d.ID), true
			if e.Result == RowUnexplained {
				e.Result = RowExplained
			}
			return
		}
	}
}

func (b *books) explanationsOf(e *entry) []*models.ReconciliationDecision {
	if target := explanationTarget(b.Reconciliation, e.ReconciliationRow); target != "" {
		return b.decided[target]
	}
	return slices.DeleteFunc(b.decisionsOn(e, models.Explanation), func(d *models.ReconciliationDecision) bool { return !e.agreesOnPayment(d) })
}

func (b *books) noteLapsed(e *entry) {
	for _, d := range slices.Concat(b.decisionsOn(e, models.Confirmation), b.explanationsOf(e)) {
		if !b.used[d.ID] && e.agreesOnPayment(d) && len(e.Proof.Lapsed) < mostAlike {
			e.Proof.Lapsed = append(e.Proof.Lapsed, d.ID)
		}
	}
}
