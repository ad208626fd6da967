package shopify

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

const readTransactions = `query($id: ID!) { order(id: $id) { ` + orderFields +
	` transactions { id kind status gateway parentTransaction { id } amountSet { ` + moneyFields + ` } } } }`

// Recognise takes the number in the address of an order's page, which is not the order's name (#1001).
func (r *refunds) Recognise(pasted destination.Pasted) (destination.Named, bool) {
	number, certain := strings.CutPrefix(pasted.ID, orderPrefix)
	shop, hosted := strings.CutSuffix(pasted.Host, ".myshopify.com")
	if pasted.Host == "admin.shopify.com" {
		shop, hosted = pasted.After("store"), true
	}
	if hosted && (r.shop == "" || r.shop == shop) || pasted.Host == r.host {
		number, certain = pasted.After("orders"), true
	}
	return destination.Named{Payment: orderPrefix + number, Certain: certain}, shape.PaymentID.MatchString(orderPrefix + number)
}

// source is a sale or a capture, to which money can go back.
type source struct {
	id, gateway string
	left        int64
}

type refundTransaction struct {
	Order   string `json:"orderId"`
	Parent  string `json:"parentId"`
	Gateway string `json:"gateway"`
	Kind    string `json:"kind"`
	Amount  string `json:"amount"`
}

// WriteRefund never chooses between two ways of paying, such as a card and a gift card.
func (r *refunds) WriteRefund(ctx context.Context, id string, amount rules.Amount) ([]byte, error) {
	order, _, err := r.readOrder(ctx, readTransactions, id, nil)
	if err != nil {
		return nil, destination.AboutPayment(err)
	}
	transactions := order.Get("transactions").Array()
	sources, left := r.sourcesAmong(transactions)
	// One that was tried elsewhere may be among those that have gone back.
	if left < amount.Minor {
		sources, left = r.sourcesAmong(slices.DeleteFunc(transactions, func(t gjson.Result) bool { return t.Get("kind").Str == "REFUND" }))
	}
	switch {
	case left < amount.Minor:
		return nil, &input.FieldError{Field: "amount", Problem: "is more than the order's sales and captures come to"}
	case left > amount.Minor && slices.ContainsFunc(sources, func(s source) bool { return s.gateway != sources[0].gateway }):
		return nil, &input.FieldError{Field: "amount", Problem: "must be all that is left, since the order was paid in several ways and only Shopify can ask which of them gets a part"}
	}
	var parts []refundTransaction
	for rest := amount.Minor; rest > 0; sources = sources[1:] {
		part := min(rest, sources[0].left)
		parts = append(parts, refundTransaction{id, sources[0].id, sources[0].gateway, "REFUND", money.Decimal(part, r.Amounts().Decimals(amount.Currency))})
		rest -= part
	}
	return json.Marshal(struct {
		Order        string              `json:"orderId"`
		Currency     string              `json:"currency"`
		Transactions []refundTransaction `json:"transactions"`
	}{id, amount.Currency, parts})
}

// sourcesAmong returns those that have money left, and how much that is in all.
func (r *refunds) sourcesAmong(transactions []gjson.Result) (sources []source, left int64) {
	refunded := map[string]int64{}
	for _, transaction := range transactions {
		if transaction.Get("kind").Str == "REFUND" && statuses[transaction.Get("status").Str] != rules.EffectFailed {
			refunded[transaction.Get("parentTransaction.id").Str] += r.sumOf(transaction.Get("amountSet"))
		}
	}
	for _, transaction := range transactions {
		id, kind := transaction.Get("id").Str, transaction.Get("kind").Str
		rest := r.sumOf(transaction.Get("amountSet")) - refunded[id]
		if (kind == "SALE" || kind == "CAPTURE") && transaction.Get("status").Str == "SUCCESS" && rest > 0 {
			sources, left = append(sources, source{id, transaction.Get("gateway").Str, rest}), left+rest
		}
	}
	return sources, left
}
