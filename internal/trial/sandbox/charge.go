package sandbox

import (
	"cmp"
	"strings"
	"time"
)

const (
	defaultChargeAmount = 10000
	defaultCurrency     = "eur"
)

// Charge is a payment that can be refunded.
type Charge struct {
	ID string
	// PaymentIntent is the payment's other id. Elsewhere than at Stripe it is its order, or Shopify's sale.
	PaymentIntent string
	// Account is the connected account that holds the charge, empty for the platform's own.
	Account string
	// Amount is the total in minor units, which caps the live refunds.
	Amount int64
	// Uncaptured was authorised beyond that, and never taken.
	Uncaptured int64
	Currency   string
	// PayerName and PayerEmail are shown as far as the provider shows them.
	PayerName, PayerEmail string
	// Disputed charges refuse refunds.
	Disputed bool
	// Live is set for an order at Shopify that is no test.
	Live    bool
	Created time.Time
}

func (c Charge) currencyCode() string { return strings.ToUpper(c.Currency) }

type chargeEntry struct {
	Charge
	refunds []*refundEntry
	// refunded is the sum of the live refunds.
	refunded int64
	updated  time.Time
}

func (c *chargeEntry) left() int64 { return c.Amount - c.refunded }

type refundLedger struct {
	charges     map[string]*chargeEntry
	intents     map[string]*chargeEntry
	refunds     []*refundEntry
	refundsByID map[string]*refundEntry
}

// AddCharge records a payment and returns it complete. What is left out defaults to new ids,
// EUR 100.00 and the present time. A known id returns the charge already held, unchanged.
func (p *Provider) AddCharge(charge Charge) Charge {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.ledger.charges[charge.ID]; known != nil {
		return known.Charge
	}
	id, other := p.speaks.newPayment()
	charge.ID = cmp.Or(charge.ID, id)
	charge.PaymentIntent = cmp.Or(charge.PaymentIntent, other, "pi_"+strings.TrimPrefix(charge.ID, "ch_"))
	charge.Amount = cmp.Or(charge.Amount, defaultChargeAmount)
	charge.Currency = strings.ToLower(cmp.Or(charge.Currency, defaultCurrency))
	if charge.Created.IsZero() {
		charge.Created = p.now()
	}
	entry := &chargeEntry{Charge: charge, updated: charge.Created}
	p.ledger.charges[charge.ID] = entry
	p.ledger.intents[charge.PaymentIntent] = entry
	return charge
}

// Dispute has the customer's bank contest a charge that the provider holds.
func (p *Provider) Dispute(charge Charge) {
	p.change(func() { p.ledger.charges[charge.ID].Disputed = true })
}

// payment finds a charge of the account by its own id, its payment intent's, or both.
func (l *refundLedger) payment(account, chargeID, intentID string) (*chargeEntry, *apiError) {
	charge, kind, id := l.charges[chargeID], "charge", chargeID
	if chargeID == "" {
		charge, kind, id = l.intents[intentID], "payment_intent", intentID
	}
	if charge == nil || charge.Account != account {
		refusal := stripeAPI.missing(kind, id)
		refusal.Param = kind
		return nil, refusal
	}
	if intentID != "" && intentID != charge.PaymentIntent {
		return nil, stripeAPI.invalid("payment_intent", "", "The charge does not belong to this PaymentIntent.")
	}
	return charge, nil
}
