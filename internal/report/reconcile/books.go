package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// books draws a result from what a run has read and what people have decided. It does no I/O.
type books struct {
	Reconciliation
	// here holds the destination's name, and its former ones.
	here       []string
	format     func(rules.Amount) string
	rows       []*ReconciliationRow
	operations []*reconciledOperation
	effects    []*listedEffect
	decisions  []models.ReconciliationDecision
	// saved stands for the judgement that each row has in the database.
	saved []digest

	zone    *time.Location
	payers  []*payer
	entries []*entry
	// byID has each payer under its own id and those of its effects.
	byID    map[string]*payer
	decided map[string][]*models.ReconciliationDecision
	// used holds the decisions that count for a row, and listedAgain those whose request this list has.
	used, listedAgain map[int64]bool
}

// draw judges the rows, and returns the findings beside them and the money of both.
func (b *books) draw() (findings []*ReconciliationRow, balance Balance) {
	b.zone, b.decided, b.used, b.listedAgain = b.Zone(), map[string][]*models.ReconciliationDecision{}, map[int64]bool{}, map[int64]bool{}
	b.entries = nil
	b.gatherPayers()
	b.indexDecisions()
	b.enterRows()
	b.match()
	ofList := len(b.entries)
	b.enterOperations()
	b.giveConfirmed(b.entries[ofList:])
	for _, e := range b.entries {
		b.judge(e)
	}
	doubtSecondOperations(b.entries[:ofList], b.entries[ofList:])
	b.enterStrays()
	for _, e := range b.entries {
		b.explain(e)
	}
	likeness := b.newLikeness()
	for _, e := range b.entries {
		if e.Standing == StandsUnexplained {
			b.noteLapsed(e)
		}
		if e.wantsOffer() {
			b.offer(e, likeness)
		}
		if e.Line == 0 {
			findings = append(findings, b.asFinding(e))
		} else if e.Amount == nil && e.Doubt != DoubtUnreadable {
			balance.Unpriced++
		}
		if balance.Exported = balance.Exported || e.Made != ""; e.Made != "" && e.has(func(p *payer) bool { return p.operation == nil && p.confirmation == nil }) {
			balance.Unasked++
		}
	}
	balance.Totals = b.totals()
	return findings, balance
}

// enterOperations holds each of the period's operations that no row has to its own request.
func (b *books) enterOperations() {
	for _, p := range b.payers {
		if o := p.operation; o != nil && p.entry == nil && b.isOfPeriod(p) {
			e := &entry{ReconciliationRow: &ReconciliationRow{
				ReconciliationID: b.ID, Subject: "operation " + p.id(), Key: o.Key, RequestID: o.RequestID,
				Account: o.Account, Payment: o.Payment, Amount: o.Amount, Currency: o.Currency, At: &o.ReceivedAt,
			}}
			e.take(p)
			b.entries = append(b.entries, e)
		}
	}
}

// doubtSecondOperations finds a request that was paid under its own name, and under a like one on the same payment or for as much.
func doubtSecondOperations(ofList, unlisted []*entry) {
	paid := newNameIndex[*entry]()
	for _, e := range unlisted {
		if e.Standing == StandsPaid {
			paid.add(e.Key, e.RequestID, e)
		}
	}
	for _, row := range ofList {
		for _, e := range paid.alike(row.Key, row.RequestID) {
			repeats := func(p *payer) bool {
				return p.hasPaid() && (slices.Contains(p.payments, e.Payment) || e.Amount != nil && p.paid().equals(e.paid()))
			}
			if e.Standing == StandsPaid && row.has(repeats) {
				e.Standing, e.Doubt, e.Proof.Basis = StandsUnexplained, DoubtTwice, basisOf(DoubtTwice, e.ProviderID)
				e.Detail = "The list asks for " + row.Name() + ", which was paid apart from this. " + e.Detail
			}
		}
	}
}

// enterStrays adds the period's effects that neither a row nor an operation has.
func (b *books) enterStrays() {
	paidOn, otherPeriods := map[string]*payer{}, map[string]*ReconciliationRow{}
	for _, row := range b.rows {
		if row.Result == RowOutOfPeriod && row.Key != "" && row.Made == "" {
			otherPeriods[row.Key] = row
		}
	}
	for _, p := range b.payers {
		for _, payment := range p.payments {
			if p.entry != nil && p.hasPaid() {
				paidOn[payment] = p
			}
		}
	}
	for _, p := range b.payers {
		if p.operation != nil || p.entry != nil || !b.isOfPeriod(p) {
			continue
		}
		effect := p.effects[0]
		row := &ReconciliationRow{
			ReconciliationID: b.ID, Subject: "effect " + p.id(), Account: effect.Account, Payment: effect.Payment,
			Amount: effect.Amount, Currency: effect.Currency, At: models.Nullable(effect.MadeAt),
			Judgement: Judgement{
				Standing: StandsUnexplained, Result: RowHandMade, ProviderID: p.id(),
				Detail: "No request and no operation accounts for it.", Proof: RowProof{Paid: p.paid(), Basis: p.basis()},
			},
		}
		if p.key != "" {
			row.Detail += " It carries the key " + p.key + "."
		}
		if beside := paidOn[effect.Payment]; beside != nil && (beside.operation == nil || !slices.Contains(beside.operation.Separate, p.id())) {
			row.Result, row.Detail = RowDuplicate, row.Detail+" Its payment was also refunded for "+beside.entry.Name()+"."
		}
		switch d, other := p.confirmation, otherPeriods[p.key]; {
		case p.isOpen():
			row.Standing, row.Proof.Basis, row.Detail = StandsOpen, "", row.Detail+" It is pending."
		case d != nil && b.accountsForStray(d, p):
			row.Standing, row.Proof.Decisions, row.Detail = StandsExplained, []int64{d.ID}, "It is for "+d.Item()+", which is not counted here."
		case other != nil && !p.repeatsKey && p.isOn(other.Payment) && sumOf(other.Amount, other.Currency).equals(p.paid()):
			row.Standing, row.Detail = StandsExplained, "It is for "+p.key+", in row "+b.Scope.Place(other.Line)+", which is outside the period."
		}
		b.entries = append(b.entries, &entry{ReconciliationRow: row})
	}
}

// accountsForStray reports whether a confirmation for a request of another list still covers all of an effect.
func (b *books) accountsForStray(d *models.ReconciliationDecision, p *payer) bool {
	return !b.listedAgain[d.ID] && cmp.Or(d.Basis, p.basis()) == p.basis() && (d.Amount == nil || sumOf(d.Amount, d.Currency).equals(p.paid()))
}

// asFinding takes an operation's own request out of the money asked, unless it stands in for a list.
func (b *books) asFinding(e *entry) *ReconciliationRow {
	if len(e.payers) == 0 {
		if row := b.byID[e.ProviderID].offeredTo; row != nil && e.Standing == StandsUnexplained {
			e.Detail += " If it is for " + row.Name() + ", confirm it there."
		}
	} else if b.ListID != nil || !b.wasAskedInPeriod(e.payers[0]) {
		if e.Result, e.Proof.Asked = RowUnlisted, nil; e.Standing == StandsPaid {
			e.Standing = StandsExplained
		}
	}
	return e.ReconciliationRow
}

// totals puts each row's difference, in each currency, on the side of its standing.
func (b *books) totals() []Total {
	totals := map[string]Total{}
	for _, e := range b.entries {
		for _, amount := range sum(e.Proof.Asked).plus(e.Proof.Paid) {
			total, asked, paid := totals[amount.Currency], minorIn(e.Proof.Asked, amount.Currency), minorIn(e.Proof.Paid, amount.Currency)
			gap := &total.Unexplained
			if e.Standing == StandsExplained {
				gap = &total.Explained
			}
			gap.Unpaid, gap.Overpaid = gap.Unpaid+max(asked-paid, 0), gap.Overpaid+max(paid-asked, 0)
			total.Currency, total.Asked, total.Paid = amount.Currency, total.Asked+asked, total.Paid+paid
			totals[amount.Currency] = total
		}
	}
	return slices.SortedFunc(maps.Values(totals), func(a, b Total) int { return cmp.Compare(a.Currency, b.Currency) })
}

func minorIn(s sum, currency string) int64 {
	for _, amount := range s {
		if amount.Currency == currency {
			return amount.Minor
		}
	}
	return 0
}
