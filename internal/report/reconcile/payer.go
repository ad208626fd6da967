package reconcile

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// sum has one amount for each currency, in order.
type sum []rules.Amount

func sumOf(minor *int64, currency string) sum {
	if minor == nil {
		return nil
	}
	return sum{{Minor: *minor, Currency: currency}}
}

func (s sum) plus(more sum) sum {
	s = slices.Clone(s)
	for _, amount := range more {
		index, found := slices.BinarySearchFunc(s, amount, func(a, b rules.Amount) int { return cmp.Compare(a.Currency, b.Currency) })
		if found {
			s[index].Minor += amount.Minor
		} else {
			s = slices.Insert(s, index, amount)
		}
	}
	return s
}

// like takes an amount that names no currency to be in the other's.
func (s sum) like(other sum) sum {
	if len(s) == 1 && len(other) == 1 && s[0].Currency == "" {
		return sum{{Minor: s[0].Minor, Currency: other[0].Currency}}
	}
	return s
}

func (s sum) equals(other sum) bool { return slices.Equal(s.like(other), other.like(s)) }

// payer is what can account for one row: an operation with its effects, or an effect of no operation.
type payer struct {
	// operation is nil for an effect of none.
	operation    *reconciledOperation
	key, request string
	payments     []string
	asked        sum
	// effects are its own, and later those of its compensations.
	effects, later []*listedEffect
	// elsewhere is set for another provider's operation, and unsettled for one with a compensation that has yet to pay.
	elsewhere, unsettled bool
	// repeatsKey is set for an effect of no operation whose key an earlier one has paid.
	repeatsKey bool
	// entry is the row that has it, and offeredTo the first that is asked whether it is theirs.
	entry, offeredTo *entry
	// confirmation is a person's word on whose it is, in this list or another.
	confirmation *models.ReconciliationDecision
}

func (p *payer) id() string {
	if p.operation != nil {
		return p.operation.ID.String()
	}
	return p.effects[0].ProviderID
}

func (p *payer) name() string {
	if p.operation != nil {
		return p.key
	}
	return p.id()
}

func (p *payer) is(state rules.State) bool { return p.operation != nil && p.operation.State == state }

// standing yields its effects with the status, but for those that a compensation has undone.
func (p *payer) standing(status rules.EffectStatus) iter.Seq[*listedEffect] {
	return func(yield func(*listedEffect) bool) {
		own := p.effects
		if p.is(rules.Compensated) {
			own = nil
		}
		for _, effects := range [][]*listedEffect{own, p.later} {
			for _, effect := range effects {
				if effect.Status == status && !yield(effect) {
					return
				}
			}
		}
	}
}

func (p *payer) hasStanding(status rules.EffectStatus) bool {
	for range p.standing(status) {
		return true
	}
	return false
}

func (p *payer) paid() (paid sum) {
	for effect := range p.standing(rules.EffectApplied) {
		paid = paid.plus(sumOf(effect.Amount, effect.Currency))
	}
	return paid
}

func (p *payer) hasPaid() bool { return p.hasStanding(rules.EffectApplied) }

func (p *payer) isOpen() bool {
	return p.operation != nil && !p.operation.State.Closed() || p.unsettled || p.hasStanding(rules.EffectPending)
}

// hasFailed is true of an effect of no operation that came to nothing.
func (p *payer) hasFailed() bool {
	return p.operation == nil && p.effects[0].Status == rules.EffectFailed
}

// isOn is also true where either payment is not known.
func (p *payer) isOn(payment string) bool {
	return payment == "" || len(p.payments) == 0 || slices.Contains(p.payments, payment)
}

// began is when its operation was asked for, or else when it was made.
func (p *payer) began() time.Time {
	if p.operation != nil {
		return p.operation.ReceivedAt
	}
	return p.effects[0].MadeAt
}

// mayRepeat reports whether the two have paid one amount on one payment.
func (p *payer) mayRepeat(other *payer) bool {
	return p.hasPaid() && other.hasPaid() && p.paid().equals(other.paid()) && slices.ContainsFunc(p.payments, other.isOn)
}

func (p *payer) addPayments(ids ...string) {
	for _, id := range ids {
		if id != "" && !slices.Contains(p.payments, id) {
			p.payments = append(p.payments, id)
		}
	}
}

// gatherPayers gives each effect to the operation that has recorded it, or whose key it carries on its payment.
func (b *books) gatherPayers() {
	b.payers, b.byID = nil, map[string]*payer{}
	operations, byKey := map[uuid.UUID]*reconciledOperation{}, map[string]*payer{}
	for _, o := range b.operations {
		if operations[o.ID] = o; o.ParentID == nil {
			p := &payer{operation: o, key: o.Key, request: o.RequestID, asked: sumOf(o.Amount, o.Currency)}
			p.elsewhere = o.Destination != "" && !slices.Contains(b.here, o.Destination)
			p.addPayments(append([]string{o.Payment}, o.Payments...)...)
			b.payers, b.byID[p.id()], byKey[p.key] = append(b.payers, p), p, p
		}
	}
	rootOf := func(o *reconciledOperation) *payer {
		for o != nil && o.ParentID != nil {
			o = operations[*o.ParentID]
		}
		if o == nil {
			return nil
		}
		return b.byID[o.ID.String()]
	}
	for _, o := range b.operations {
		if o.ParentID != nil && o.Amount != nil && !o.State.Closed() {
			if root := rootOf(o); root != nil {
				root.unsettled = true
			}
		}
	}
	paidOutside := map[string]bool{}
	for _, effect := range b.effects {
		var recorder *reconciledOperation
		if effect.OperationID != nil {
			recorder = operations[*effect.OperationID]
		}
		p, marked := rootOf(recorder), byKey[effect.Reference]
		if p == nil && marked != nil && (marked.isOn(effect.Payment) || slices.Contains(marked.payments, effect.PaymentAlias)) {
			p = marked
		}
		switch {
		case p == nil:
			p = &payer{key: effect.Reference, asked: sumOf(effect.Amount, effect.Currency)}
			if p.key != "" && effect.Status == rules.EffectApplied {
				p.repeatsKey, paidOutside[p.key] = paidOutside[p.key], true
			}
			b.payers = append(b.payers, p)
			fallthrough
		case recorder == nil || recorder.ParentID == nil:
			p.effects, p.elsewhere = append(p.effects, effect), p.elsewhere && !b.Swept
			p.addPayments(effect.Payment, effect.PaymentAlias)
		default:
			p.later = append(p.later, effect)
		}
		b.byID[effect.ProviderID] = p
	}
	for _, p := range b.payers {
		if p.operation != nil && (!b.Swept || p.elsewhere) {
			p.effects, p.later = recordedEffects(p.operation), nil
		}
	}
}

// recordedEffects is the inbox's own evidence, for a provider that was not listed.
func recordedEffects(o *reconciledOperation) []*listedEffect {
	if o.Outcome != rules.Applied && o.Outcome != rules.Mismatch {
		return nil
	}
	effect := &listedEffect{ProviderID: o.ProviderID, Status: rules.EffectApplied, Amount: o.Amount, Currency: o.Currency}
	if o.Paid != nil {
		effect.Amount, effect.Currency = o.Paid, o.PaidCurrency
	}
	return []*listedEffect{effect}
}
