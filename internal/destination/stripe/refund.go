package stripe

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/rules"
)

const (
	statusRequiresAction = "requires_action"
	statusCanceled       = "canceled"

	disputedWarning = "The customer disputed the charge while the refund was pending. Refunding again risks paying twice."
	// The end of the year 9999, past which a time cannot be stored.
	latestCreated = 253402300799
)

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

var statuses = map[string]rules.EffectStatus{
	"pending":            rules.EffectPending,
	statusRequiresAction: rules.EffectPending,
	"succeeded":          rules.EffectApplied,
	"failed":             rules.EffectFailed,
	statusCanceled:       rules.EffectFailed,
}

// refund is Stripe's refund object. It is read field by field, since a caller may report only a part of it.
type refund struct{ gjson.Result }

func (r refund) id() string { return r.Get("id").Str }

func (r refund) status() string { return r.Get("status").Str }

func (r refund) reference() string { return document.Text(r.Get("metadata.operation_key")) }

// isRefund tells a refund from a charge or a payment intent, which also say "succeeded".
func (r refund) isRefund() bool {
	if object := r.Get("object"); object.Exists() {
		return object.Str == "refund" && objectID.MatchString(r.id())
	}
	return (strings.HasPrefix(r.id(), "re_") || strings.HasPrefix(r.id(), "pyr_")) && objectID.MatchString(r.id())
}

// effect takes a status that it does not know for pending, so that the refund counts as live.
func (r refund) effect(asked order) rules.Effect {
	effect := rules.Effect{
		ID:             r.id(),
		Status:         cmp.Or(statuses[r.status()], rules.EffectPending),
		ProviderStatus: destination.Shorten(r.status()),
		FailureReason:  destination.Shorten(r.Get("failure_reason").Str),
		Cancellable:    r.status() == statusRequiresAction,
	}
	if created := r.Get("created").Int(); created > 0 && created <= latestCreated {
		effect.CreatedAt = time.Unix(created, 0).UTC()
	}
	if effect.FailureReason == "charge_for_pending_refund_disputed" {
		effect.Warning = disputedWarning
	}
	minor, err := document.MinorUnits(r.Get("amount"), 0)
	if err == nil {
		effect.Amount = &rules.Amount{Minor: minor, Currency: currencyOf(r.Result)}
	}
	if asked.Amount != nil && r.Get("amount").Exists() && minor != asked.Amount.Minor {
		effect.Differs = append(effect.Differs, "amount")
	}
	if slices.ContainsFunc(paymentFields, func(name string) bool {
		wanted, got := asked.form.text(name), idOf(r.Get(name))
		return wanted != "" && got != "" && wanted != got
	}) {
		effect.Differs = append(effect.Differs, "payment")
	}
	return effect
}

// idOf reads a field that holds an id or, when expanded, the object itself.
func idOf(field gjson.Result) string {
	if id := cmp.Or(field.Str, field.Get("id").Str); objectID.MatchString(id) {
		return id
	}
	return ""
}

func currencyOf(object gjson.Result) string {
	// Stripe may still hold payments in a currency that ISO has withdrawn.
	if currency := strings.ToUpper(object.Get("currency").Str); currencyCode.MatchString(currency) {
		return currency
	}
	return ""
}

var errListStands = errors.New("the list promises more refunds but does not advance")

// readList returns a page's refunds, and whether another page follows.
func readList(page gjson.Result) (listed []refund, more bool, err error) {
	items, hasMore := page.Get("data"), page.Get("has_more")
	if !items.IsArray() || !hasMore.IsBool() {
		return nil, false, errors.New("the reply is not a list of refunds")
	}
	for _, item := range items.Array() {
		if !(refund{item}).isRefund() {
			return listed, false, errors.New("the list holds something that is not a refund")
		}
		listed = append(listed, refund{item})
	}
	return listed, hasMore.Bool(), nil
}
