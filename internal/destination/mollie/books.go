package mollie

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

const (
	statusCanceled = "canceled"
	pageSize       = "250"
	// mostPages of one payment hold destination.MostListed refunds.
	mostPages = 40
)

var statuses = refund.Statuses{
	"queued": rules.EffectPending, "pending": rules.EffectPending, "processing": rules.EffectPending,
	"refunded": rules.EffectApplied, "failed": rules.EffectFailed, statusCanceled: rules.EffectFailed,
}

func refundsPath(payment string) string { return "/payments/" + payment + "/refunds" }

// found has no id for a payment, which also says "pending" and "failed".
func (r *refunds) found(object gjson.Result) refund.Found {
	id, status := refund.ID(object.Get("id")), object.Get("status").Str
	if !strings.HasPrefix(id, "re_") {
		return refund.Found{}
	}
	found := refund.Found{
		Effect: statuses.Effect(id, status), Reference: shape.ReferenceIn(object.Get(shape.Reference)), Payment: refund.ID(object.Get("paymentId")),
	}
	found.Amount, found.CreatedAt = r.Money(object.Get("amount.value"), object.Get("amount.currency")), refund.Time(object.Get("createdAt"))
	found.Cancellable = status == "queued" || status == "pending"
	if status == "queued" {
		found.Awaits.Need = rules.NeedsBalance
	}
	return found
}

func (r *refunds) Payment(ctx context.Context, id string, evidence *destination.Listing) (destination.Payment, error) {
	object, err := r.Get(ctx, r.path("/payments/"+id, url.Values{}), evidence)
	payment := destination.Payment{IDs: []string{id}, Currency: destination.Currency(object.Get("amount.currency"))}
	if err == nil && (object.Get("id").Str != id || payment.Currency == "") {
		err = destination.ErrNotPayment
	}
	if page, ok := destination.WebAddress(object.Get("_links.dashboard.href").Str); ok && page.Scheme == "https" && strings.HasSuffix(page.Host, ".mollie.com") {
		payment.URL = page.String()
	}
	payment.Funds, payment.Payer = r.fundsOf(object), destination.Payer{
		ID: object.Get("customerId").Str, Email: object.Get("billingAddress.email").Str,
		Name: cmp.Or(object.Get("details.consumerName").Str, object.Get("details.cardHolder").Str),
	}
	return payment, err
}

// fundsOf does not go by amountRemaining alone, which for some methods is more than was paid.
func (r *refunds) fundsOf(payment gjson.Result) *destination.Funds {
	sum := func(name string) int64 { return r.Sum(payment.Get(name+".value"), payment.Get(name+".currency")) }
	paid, chargedBack := sum("amountCaptured"), sum("amountChargedBack")
	switch payment.Get("status").Str {
	case "":
		return nil
	case "paid":
		paid = cmp.Or(paid, sum("amount"))
	}
	funds := destination.Funds{Paid: paid, Left: paid - sum("amountRefunded") - chargedBack, Disputed: chargedBack > 0}
	if payment.Get("amountRemaining").IsObject() {
		funds.Left = min(funds.Left, sum("amountRemaining"))
	}
	return &funds
}

func (*refunds) Recognise(pasted destination.Pasted) (destination.Named, bool) {
	id := pasted.ID
	if pasted.IsAt("mollie.com") {
		id = pasted.After("payments")
	}
	return destination.Named{Payment: id, Certain: true}, shape.PaymentID.MatchString(id)
}

// page takes only the cursor from the link to the next, so that no reply chooses where the key is sent.
func (r *refunds) page(ctx context.Context, path, from string, evidence *destination.Listing) (refunds []refund.Found, next string, err error) {
	query := url.Values{"limit": {pageSize}}
	if from != "" {
		query.Set("from", from)
	}
	page, err := r.Get(ctx, r.path(path, query), evidence)
	items, link := page.Get("_embedded.refunds"), page.Get("_links.next")
	if err != nil {
		return nil, "", err
	} else if !items.IsArray() || !page.Get("_links").IsObject() {
		return nil, "", destination.ErrNotList
	}
	for _, item := range items.Array() {
		found := r.found(item)
		if found.ID == "" {
			return refunds, "", destination.ErrNotList
		}
		refunds = append(refunds, found)
	}
	if link.Type == gjson.Null {
		return refunds, "", nil
	}
	following, err := url.Parse(link.Get("href").Str)
	if err != nil || slices.Contains([]string{"", from}, following.Query().Get("from")) {
		return refunds, "", destination.ErrListStands
	}
	return refunds, following.Query().Get("from"), nil
}

func (r *refunds) RefundsOn(ctx context.Context, payment string, evidence *destination.Listing) (statement refund.Statement, err error) {
	var from string
	for range mostPages {
		refunds, next, err := r.page(ctx, refundsPath(payment), from, evidence)
		statement.Refunds = append(statement.Refunds, refunds...)
		if destination.IsMissing(err) && from != "" {
			// What is missing is the cursor's refund, and not the payment.
			err = destination.ErrListStands
		}
		if from = next; from == "" || err != nil {
			return statement, err
		}
	}
	return statement, destination.ErrEndless
}

// Refund knows that Mollie answers 404 for one that was cancelled. It is asked only about one that was seen.
func (r *refunds) Refund(ctx context.Context, payment, id string, evidence *destination.Listing) (refund.Found, error) {
	if !destination.PathID.MatchString(id) {
		return refund.Found{}, destination.Missing(destination.ErrNotRefund)
	}
	object, err := r.Get(ctx, r.path(refundsPath(payment)+"/"+id, url.Values{}), evidence)
	if destination.IsMissing(err) {
		return refund.Found{Effect: statuses.Effect(id, statusCanceled)}, nil
	}
	return r.found(object), err
}

// RefundsIn reads back from the newest, since the list has no filter by date.
func (r *refunds) RefundsIn(ctx context.Context, period destination.EffectQuery) ([]refund.Found, string, error) {
	refunds, next, err := r.page(ctx, "/refunds", period.After, nil)
	if err != nil {
		return nil, "", err
	}
	if len(refunds) > 0 {
		if oldest := refunds[len(refunds)-1]; !refund.InPeriod(oldest, period) && oldest.CreatedAt.Before(period.From) {
			next = ""
		}
	}
	return slices.DeleteFunc(refunds, func(found refund.Found) bool { return !refund.InPeriod(found, period) }), next, nil
}
