package paypal

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

const withoutOrder = "PayPal lists refunds only by their order, and shows none for this capture"

var statuses = refund.Statuses{
	"PENDING": rules.EffectPending, "COMPLETED": rules.EffectApplied, "FAILED": rules.EffectFailed, "CANCELLED": rules.EffectFailed,
}

var captureLink = regexp.MustCompile(`/v\d/payments/captures?/([\w-]{1,255})$`)

func capturePath(id string) string { return "/v2/payments/captures/" + id }

func (r *refunds) found(object gjson.Result) refund.Found {
	found := refund.Found{
		Effect:    statuses.Effect(refund.ID(object.Get("id")), object.Get("status").Str),
		Reference: shape.ReferenceIn(object.Get("custom_id")),
	}
	found.Amount, found.CreatedAt = r.Money(object.Get("amount.value"), object.Get("amount.currency_code")), refund.Time(object.Get("create_time"))
	if !found.Live() {
		found.FailureReason = destination.Shorten(object.Get("status_details.reason").Str)
	}
	found.BankReference = refund.ID(object.Get("acquirer_reference_number"))
	if up := captureLink.FindStringSubmatch(object.Get(`links.#(rel=="up").href`).Str); up != nil {
		found.Payment = up[1]
	}
	return found
}

func (r *refunds) capture(ctx context.Context, id string, evidence *destination.Listing) (gjson.Result, destination.Payment, error) {
	capture, err := r.Get(ctx, capturePath(id), evidence)
	payment := destination.Payment{IDs: []string{id}, Currency: destination.Currency(capture.Get("amount.currency_code"))}
	if err == nil && (capture.Get("id").Str != id || payment.Currency == "") {
		err = destination.ErrNotPayment
	}
	payment.Funds = r.fundsOf(capture)
	return capture, payment, err
}

// fundsOf knows that a capture has no sum of its refunds, and that one which is contested goes back to PENDING.
func (r *refunds) fundsOf(capture gjson.Result) *destination.Funds {
	amount, reason := r.Sum(capture.Get("amount.value"), capture.Get("amount.currency_code")), capture.Get("status_details.reason").Str
	disputed := reason == "CHARGEBACK" || reason == "BUYER_COMPLAINT"
	switch status := capture.Get("status").Str; {
	case amount == 0:
	case status == "REFUNDED":
		return &destination.Funds{Paid: amount, Disputed: disputed}
	case status == "COMPLETED", status == "PARTIALLY_REFUNDED", disputed:
		return &destination.Funds{Paid: amount, Left: amount, Disputed: disputed}
	case status == "PENDING", status == "DECLINED", status == "FAILED":
		return &destination.Funds{}
	}
	return nil
}

func (r *refunds) Payment(ctx context.Context, id string, evidence *destination.Listing) (destination.Payment, error) {
	_, payment, err := r.capture(ctx, id, evidence)
	return payment, err
}

func (r *refunds) RefundsOn(ctx context.Context, id string, evidence *destination.Listing) (refund.Statement, error) {
	capture, payment, err := r.capture(ctx, id, evidence)
	if err != nil {
		return refund.Statement{}, err
	}
	statement, err := r.orderOf(ctx, capture, &payment.Payer, evidence)
	statement.Payment = &payment
	status := capture.Get("status").Str
	if err == nil && (status == "PARTIALLY_REFUNDED" || status == "REFUNDED") && !slices.ContainsFunc(statement.Refunds, refund.Found.Live) {
		// Money has gone back, of which no more can be read. It may be this very refund.
		unlisted := rules.Effect{Status: rules.EffectApplied, ProviderStatus: "the capture is " + status, Print: id + status}
		statement.Refunds, statement.Doubt = append(statement.Refunds, refund.Found{Effect: unlisted}), withoutOrder
	}
	return statement, err
}

// orderOf reads a capture's refunds and payer from its order, which it may not have, and which PayPal keeps for no stated time.
func (r *refunds) orderOf(ctx context.Context, capture gjson.Result, payer *destination.Payer, evidence *destination.Listing) (statement refund.Statement, err error) {
	captureID, orderID := capture.Get("id").Str, refund.ID(capture.Get("supplementary_data.related_ids.order_id"))
	if orderID == "" {
		return refund.Statement{Doubt: withoutOrder}, nil
	}
	exchange := r.Call(ctx, destination.Call{Method: http.MethodGet, URL: "/v2/checkout/orders/" + orderID})
	order, err := r.Page(exchange, evidence)
	switch {
	// An order that another app made is not this one's to read.
	case destination.IsMissing(err), exchange.Status == http.StatusForbidden && exchange.JSON().Get("name").Str == "NOT_AUTHORIZED":
		return refund.Statement{Doubt: withoutOrder}, nil
	case err != nil:
		return statement, err
	case order.Get("id").Str != orderID || !order.Get("purchase_units").IsArray():
		return statement, destination.ErrNotList
	}
	*payer = destination.Payer{
		ID: order.Get("payer.payer_id").Str, Email: order.Get("payer.email_address").Str,
		Name: strings.TrimSpace(order.Get("payer.name.given_name").Str + " " + order.Get("payer.name.surname").Str),
	}
	for _, unit := range order.Get("purchase_units").Array() {
		captures := unit.Get("payments.captures.#.id").Array()
		holdsIt := len(captures) == 0 || slices.ContainsFunc(captures, func(id gjson.Result) bool { return id.Str == captureID })
		for _, listed := range unit.Get("payments.refunds").Array() {
			found := r.found(listed)
			if found.ID == "" {
				return statement, destination.ErrNotList
			}
			// One that names no capture may be this one's.
			if found.Payment == captureID || found.Payment == "" && holdsIt {
				found.Payment = captureID
				statement.Refunds = append(statement.Refunds, found)
			}
		}
	}
	return statement, nil
}

func (r *refunds) Refund(ctx context.Context, _, id string, evidence *destination.Listing) (refund.Found, error) {
	if !destination.PathID.MatchString(id) {
		return refund.Found{}, destination.Missing(destination.ErrNotRefund)
	}
	object, err := r.Get(ctx, "/v2/payments/refunds/"+id, evidence)
	return r.found(object), err
}
