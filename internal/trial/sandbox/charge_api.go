package sandbox

import (
	"cmp"
	"encoding/json"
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
	BillingDetails object `json:"billing_details"`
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

type paymentIntentJSON struct {
	ID             string `json:"id"`
	Object         string `json:"object"`
	Amount         int64  `json:"amount"`
	AmountReceived int64  `json:"amount_received"`
	Created        int64  `json:"created"`
	Currency       string `json:"currency"`
	// LatestCharge is its id or, if expanded, the charge itself.
	LatestCharge json.RawMessage `json:"latest_charge"`
	Livemode     bool            `json:"livemode"`
	Status       string          `json:"status"`
}

func (c *chargeEntry) wire() chargeJSON {
	return chargeJSON{
		ID: c.ID, Object: "charge", PaymentIntent: c.PaymentIntent, Created: c.Created.Unix(),
		Amount: c.Amount + c.Uncaptured, AmountCaptured: c.Amount, AmountRefunded: c.refunded, Currency: c.Currency,
		BillingDetails: object{"name": nullable(c.PayerName), "email": nullable(c.PayerEmail)},
		Status:         "succeeded", Captured: true, Paid: true, Disputed: c.Disputed, Refunded: c.refunded >= c.Amount,
	}
}

func (p *Provider) getCharge(c call) reply {
	charge, refusal := p.ledger.payment(c.Account, c.id, "")
	if refusal != nil {
		return refusal.reply()
	}
	return jsonReply(http.StatusOK, charge.wire())
}

func (p *Provider) getPaymentIntent(c call) reply {
	query, badQuery := stripeParams(c.RawQuery, "expand[")
	charge, missing := p.ledger.payment(c.Account, "", c.id)
	if refusal := cmp.Or(badQuery, missing); refusal != nil {
		return refusal.reply()
	}
	latest := mustJSON(charge.ID)
	if expands(query, "latest_charge") {
		latest = mustJSON(charge.wire())
	}
	return jsonReply(http.StatusOK, paymentIntentJSON{
		ID: charge.PaymentIntent, Object: "payment_intent", LatestCharge: latest, Created: charge.Created.Unix(),
		Amount: charge.Amount + charge.Uncaptured, AmountReceived: charge.Amount, Currency: charge.Currency, Status: "succeeded",
	})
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
