package square

import (
	"context"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

var statuses = refund.Statuses{
	"PENDING": rules.EffectPending, "COMPLETED": rules.EffectApplied, "REJECTED": rules.EffectFailed, "FAILED": rules.EffectFailed,
}

func (r *refunds) found(object gjson.Result) refund.Found {
	found := refund.Found{
		Effect:    statuses.Effect(refund.ID(object.Get("id")), object.Get("status").Str),
		Reference: shape.ReferenceIn(object.Get("reason")), Payment: refund.ID(object.Get("payment_id")),
	}
	found.Amount, found.CreatedAt = r.Money(object.Get("amount_money.amount"), object.Get("amount_money.currency")), refund.Time(object.Get("created_at"))
	return found
}

func (r *refunds) payment(ctx context.Context, id string, evidence *destination.Listing) (gjson.Result, destination.Payment, error) {
	body, err := r.Get(ctx, "/v2/payments/"+id, evidence)
	object := body.Get("payment")
	payment := destination.Payment{IDs: []string{id}, Currency: destination.Currency(object.Get("amount_money.currency"))}
	if err == nil && (object.Get("id").Str != id || payment.Currency == "") {
		err = destination.ErrNotPayment
	}
	payment.Funds, payment.Payer = r.fundsOf(object), destination.Payer{ID: object.Get("customer_id").Str, Email: object.Get("buyer_email_address").Str}
	return object, payment, err
}

// fundsOf counts the tip, which can be refunded too. A payment at Square does not show its disputes.
func (r *refunds) fundsOf(payment gjson.Result) *destination.Funds {
	sum := func(name string) int64 { return r.Sum(payment.Get(name+".amount"), payment.Get(name+".currency")) }
	switch status, total := payment.Get("status").Str, sum("total_money"); {
	case status == "" || total == 0:
		return nil
	case status == "COMPLETED":
		return &destination.Funds{Paid: total, Left: total - sum("refunded_money")}
	}
	return &destination.Funds{}
}

func (r *refunds) Payment(ctx context.Context, id string, evidence *destination.Listing) (destination.Payment, error) {
	_, payment, err := r.payment(ctx, id, evidence)
	return payment, err
}

// RefundsOn reads each refund that the payment names, since the list of refunds lags and has no filter by payment.
func (r *refunds) RefundsOn(ctx context.Context, id string, evidence *destination.Listing) (statement refund.Statement, err error) {
	object, payment, err := r.payment(ctx, id, evidence)
	if err != nil {
		return statement, err
	}
	statement.Payment = &payment
	ids := object.Get("refund_ids").Array()
	if len(ids) > destination.MostListed {
		return statement, destination.ErrEndless
	}
	for _, named := range ids {
		found, err := r.Refund(ctx, id, named.Str, evidence)
		if destination.IsMissing(err) || err == nil && found.ID != named.Str {
			err = destination.ErrNotRefund
		}
		if err != nil {
			return statement, err
		}
		statement.Refunds = append(statement.Refunds, found)
	}
	return statement, nil
}

func (r *refunds) Refund(ctx context.Context, _, id string, evidence *destination.Listing) (refund.Found, error) {
	if !destination.PathID.MatchString(id) {
		return refund.Found{}, destination.Missing(destination.ErrNotRefund)
	}
	body, err := r.Get(ctx, "/v2/refunds/"+id, evidence)
	return r.found(body.Get("refund")), err
}

// isList knows that Square's empty list is {}.
func isList(page gjson.Result) bool {
	return page.IsObject() && len(page.Get("errors").Array()) == 0 && (page.Get("refunds").IsArray() || len(page.Map()) == 0 || page.Get("cursor").Str != "")
}

func (r *refunds) RefundsIn(ctx context.Context, period destination.EffectQuery) (refunds []refund.Found, next string, err error) {
	query := url.Values{
		"begin_time": {period.From.UTC().Format(time.RFC3339)}, "end_time": {period.To.Add(time.Second - 1).UTC().Format(time.RFC3339)}, "limit": {"100"},
	}
	if period.After != "" {
		query.Set("cursor", period.After)
	}
	page, err := r.Get(ctx, "/v2/refunds?"+query.Encode(), nil)
	switch next = page.Get("cursor").Str; {
	case err != nil:
		return nil, "", err
	case !isList(page):
		return nil, "", destination.ErrNotList
	case next != "" && next == period.After:
		return nil, "", destination.ErrListStands
	}
	for _, listed := range page.Get("refunds").Array() {
		found := r.found(listed)
		if found.ID == "" {
			return nil, "", destination.ErrNotList
		}
		if refund.InPeriod(found, period) {
			refunds = append(refunds, found)
		}
	}
	return refunds, next, nil
}
