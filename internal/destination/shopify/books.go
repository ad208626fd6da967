package shopify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

const (
	mostTransactions = 10
	moneyFields      = `presentmentMoney { amount currencyCode }`
	refundFields     = `id note createdAt order { id } transactions(first: 10) { ` +
		`nodes { kind status errorCode amountSet { ` + moneyFields + ` } } pageInfo { hasNextPage } }`
	// The customer is left out, since an app needs Shopify's leave to read that.
	orderFields = `id test presentmentCurrencyCode disputes { status } totalReceivedSet { ` + moneyFields + ` } totalRefundedSet { ` + moneyFields + ` }`
	// Given a number, refunds leaves out the rest without a word.
	readOrder   = `query($id: ID!) { order(id: $id) { ` + orderFields + ` refunds { ` + refundFields + ` } } }`
	readPayment = `query($id: ID!) { order(id: $id) { ` + orderFields + ` } }`
	readRefund  = `query($id: ID!) { refund(id: $id) { ` + refundFields + ` } }`
	// Twenty orders keep the query within the cost that Shopify allows one.
	listOrders = `query($query: String!, $after: String) { orders(first: 20, after: $after, sortKey: UPDATED_AT, query: $query) { ` +
		`nodes { id refunds { ` + refundFields + ` } } pageInfo { hasNextPage endCursor } } }`
	noMoney = "no transaction"
)

var (
	refundID   = regexp.MustCompile(`^` + refundPrefix + `\d{1,30}$`)
	errNoOrder = errors.New("it shows no such order, which is also so for one over 60 days old unless the app has read_all_orders")
)

var statuses = refund.Statuses{"SUCCESS": rules.EffectApplied, "FAILURE": rules.EffectFailed, "ERROR": rules.EffectFailed}

// found goes by a refund's transactions, since a refund alone is only a record. Its amount is what has moved or still may.
func (r *refunds) found(object gjson.Result) refund.Found {
	found := refund.Found{Reference: shape.ReferenceIn(object.Get("note"))}
	if id := object.Get("id").Str; refundID.MatchString(id) {
		found.ID = strings.Clone(id)
	}
	if order := object.Get("order.id").Str; shape.PaymentID.MatchString(order) {
		found.Payment = strings.Clone(order)
	}
	var live, failed []gjson.Result
	for _, transaction := range object.Get("transactions.nodes").Array() {
		if statuses[transaction.Get("status").Str] == rules.EffectFailed {
			failed = append(failed, transaction)
		} else {
			live = append(live, transaction)
		}
	}
	switch {
	case !object.Get("transactions.nodes").IsArray(), object.Get("transactions.pageInfo.hasNextPage").Bool():
		found.Effect = statuses.Effect(found.ID, "transactions not read")
	case len(live) > 0:
		if found.Effect = r.effectOf(found.ID, live); len(failed) > 0 {
			found.ProviderStatus += " in part, and FAILURE in part"
		}
	case len(failed) > 0:
		found.Effect = r.effectOf(found.ID, failed)
		found.FailureReason = destination.Shorten(failed[0].Get("errorCode").Str)
	default:
		found.Effect = statuses.Effect(found.ID, noMoney)
	}
	found.CreatedAt = refund.Time(object.Get("createdAt"))
	return found
}

// effectOf is pending if any of the transactions is.
func (r *refunds) effectOf(id string, transactions []gjson.Result) rules.Effect {
	word, total := transactions[0].Get("status").Str, &rules.Amount{}
	for _, transaction := range transactions {
		if status := transaction.Get("status").Str; statuses[status] == "" {
			word = status
		}
		moved := transaction.Get("amountSet.presentmentMoney")
		if amount := r.Money(moved.Get("amount"), moved.Get("currencyCode")); amount == nil || total == nil {
			total = nil
		} else {
			total.Minor, total.Currency = total.Minor+amount.Minor, amount.Currency
		}
	}
	effect := statuses.Effect(id, word)
	effect.Amount = total
	return effect
}

func query(text string, variables map[string]string) destination.Call {
	body, _ := json.Marshal(struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables,omitempty"`
	}{text, variables})
	return destination.Call{Method: http.MethodPost, URL: endpoint, Body: body, Reads: true}
}

// ask returns the root field of a query's answer. One with any error is a failure, since Shopify leaves null what it could not read.
func (r *refunds) ask(ctx context.Context, call destination.Call, field string, evidence *destination.Listing) (gjson.Result, error) {
	exchange := r.Call(ctx, call)
	body, err := r.Page(exchange, evidence)
	answer := body.Get("data." + field)
	if err == nil && (len(body.Get("errors").Array()) > 0 || !answer.Exists()) {
		err = destination.ReadError(exchange, r.Wire().Secrets)
	}
	return answer, err
}

func (r *refunds) readOrder(ctx context.Context, text, id string, evidence *destination.Listing) (gjson.Result, destination.Payment, error) {
	order, err := r.ask(ctx, query(text, map[string]string{"id": id}), "order", evidence)
	payment := destination.Payment{
		IDs: []string{id}, Currency: destination.Currency(order.Get("presentmentCurrencyCode")),
		Mode: map[gjson.Type]rules.ProviderMode{gjson.True: rules.TestMode, gjson.False: rules.LiveMode}[order.Get("test").Type],
	}
	if received := order.Get("totalReceivedSet"); received.IsObject() {
		payment.Funds = &destination.Funds{
			Paid: r.sumOf(received), Left: r.sumOf(received) - r.sumOf(order.Get("totalRefundedSet")), Disputed: order.Get(`disputes.#(status!="WON")`).Exists(),
		}
	}
	switch {
	case err != nil:
	case order.Type == gjson.Null:
		err = destination.Missing(errNoOrder)
	case order.Get("id").Str != id || payment.Currency == "":
		err = destination.ErrNotPayment
	}
	return order, payment, err
}

func (r *refunds) sumOf(set gjson.Result) int64 {
	return r.Sum(set.Get("presentmentMoney.amount"), set.Get("presentmentMoney.currencyCode"))
}

func (r *refunds) Payment(ctx context.Context, id string, evidence *destination.Listing) (destination.Payment, error) {
	_, payment, err := r.readOrder(ctx, readPayment, id, evidence)
	return payment, err
}

func (r *refunds) RefundsOn(ctx context.Context, id string, evidence *destination.Listing) (statement refund.Statement, err error) {
	order, payment, err := r.readOrder(ctx, readOrder, id, evidence)
	if err != nil {
		return statement, err
	}
	statement.Payment = &payment
	statement.Refunds, err = r.refundsOf(order)
	return statement, err
}

// refundsOf leaves out a refund that only restocks, unless it carries a reference.
func (r *refunds) refundsOf(order gjson.Result) (refunds []refund.Found, err error) {
	if !order.Get("refunds").IsArray() {
		return nil, destination.ErrNotList
	}
	for _, listed := range order.Get("refunds").Array() {
		found := r.found(listed)
		if found.ID == "" {
			return refunds, destination.ErrNotList
		}
		if found.Payment = cmp.Or(found.Payment, order.Get("id").Str); found.ProviderStatus != noMoney || found.Reference != "" {
			refunds = append(refunds, found)
		}
	}
	return refunds, nil
}

func (r *refunds) Refund(ctx context.Context, _, id string, evidence *destination.Listing) (refund.Found, error) {
	if !refundID.MatchString(id) {
		return refund.Found{}, destination.Missing(destination.ErrNotRefund)
	}
	object, err := r.ask(ctx, query(readRefund, map[string]string{"id": id}), "refund", evidence)
	if err == nil && object.Type == gjson.Null {
		err = destination.Missing(destination.ErrNotRefund)
	}
	return r.found(object), err
}

// RefundsIn reads every order that has changed since the period began, since Shopify has no list of refunds.
func (r *refunds) RefundsIn(ctx context.Context, period destination.EffectQuery) (refunds []refund.Found, next string, err error) {
	variables := map[string]string{"query": fmt.Sprintf("updated_at:>='%s'", period.From.UTC().Format(time.RFC3339))}
	if period.After != "" {
		variables["after"] = period.After
	}
	orders, err := r.ask(ctx, query(listOrders, variables), "orders", nil)
	more := orders.Get("pageInfo.hasNextPage")
	if more.Bool() {
		next = orders.Get("pageInfo.endCursor").Str
	}
	switch {
	case err != nil:
		return nil, "", err
	case !orders.Get("nodes").IsArray() || !more.IsBool():
		return nil, "", destination.ErrNotList
	case more.Bool() && (next == "" || next == period.After):
		return nil, "", destination.ErrListStands
	}
	for _, order := range orders.Get("nodes").Array() {
		listed, err := r.refundsOf(order)
		if err != nil {
			return nil, "", err
		}
		for _, found := range listed {
			if refund.InPeriod(found, period) {
				refunds = append(refunds, found)
			}
		}
	}
	return refunds, next, nil
}
