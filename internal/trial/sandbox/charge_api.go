package sandbox

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

type chargeJSON struct {
	ID             string `json:"id"`
	Object         string `json:"object"`
	Amount         int64  `json:"amount"`
	AmountCaptured int64  `json:"amount_captured"`
	AmountRefunded int64  `json:"amount_refunded"`
	Captured       bool   `json:"captured"`
	Created        int64  `json:"created"`
	Currency       string `json:"currency"`
	Disputed       bool   `json:"disputed"`
	Livemode       bool   `json:"livemode"`
	Paid           bool   `json:"paid"`
	PaymentIntent  string `json:"payment_intent"`
	Refunded       bool   `json:"refunded"`
	Status         string `json:"status"`
}

type paymentIntentJSON[LatestCharge string | chargeJSON] struct {
	ID             string       `json:"id"`
	Object         string       `json:"object"`
	Amount         int64        `json:"amount"`
	AmountReceived int64        `json:"amount_received"`
	Created        int64        `json:"created"`
	Currency       string       `json:"currency"`
	LatestCharge   LatestCharge `json:"latest_charge"`
	Livemode       bool         `json:"livemode"`
	Status         string       `json:"status"`
}

func (c *chargeEntry) wire() chargeJSON {
	return chargeJSON{
		ID: c.ID, Object: "charge", PaymentIntent: c.PaymentIntent, Created: c.Created.Unix(),
		Amount: c.Amount, AmountCaptured: c.Amount, AmountRefunded: c.refunded, Currency: c.Currency,
		Status: "succeeded", Captured: true, Paid: true, Disputed: c.Disputed, Refunded: c.refunded >= c.Amount,
	}
}

func paymentIntentOf[LatestCharge string | chargeJSON](c *chargeEntry, latest LatestCharge) paymentIntentJSON[LatestCharge] {
	return paymentIntentJSON[LatestCharge]{
		ID: c.PaymentIntent, Object: "payment_intent", LatestCharge: latest, Created: c.Created.Unix(),
		Amount: c.Amount, AmountReceived: c.Amount, Currency: c.Currency, Status: "succeeded",
	}
}

func (p *Provider) getCharge(c call, id string) reply {
	charge, refusal := p.stripe.payment(c.Account, id, "")
	if refusal != nil {
		return refusal.reply()
	}
	return jsonReply(http.StatusOK, charge.wire())
}

func (p *Provider) getPaymentIntent(c call, id string) reply {
	query, refusal := stripeParams(c.RawQuery, "expand[")
	if refusal != nil {
		return refusal.reply()
	}
	charge, refusal := p.stripe.payment(c.Account, "", id)
	if refusal != nil {
		return refusal.reply()
	}
	if expands(query, "latest_charge") {
		return jsonReply(http.StatusOK, paymentIntentOf(charge, charge.wire()))
	}
	return jsonReply(http.StatusOK, paymentIntentOf(charge, charge.ID))
}

// expands accepts both expand[] and the SDKs' expand[0].
func expands(query url.Values, field string) bool {
	for name, fields := range query {
		if strings.HasPrefix(name, "expand[") && slices.Contains(fields, field) {
			return true
		}
	}
	return false
}
