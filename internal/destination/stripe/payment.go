package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

const dashboardHost = "dashboard.stripe.com"

func (r refunds) ReadPayment(ctx context.Context, request destination.Request) (destination.Payment, error) {
	asked, err := readOrder(request)
	if err != nil {
		return destination.Payment{}, err
	}
	if asked.Payment == "" {
		return destination.Payment{}, errors.New("the payload names no charge or payment_intent")
	}
	// Only a charge says whether it is disputed.
	path, otherID, itsCharge := "/v1/payment_intents/"+asked.Payment+"?expand%5B%5D=latest_charge", "latest_charge", "latest_charge"
	if asked.paymentFilter().Has("charge") {
		path, otherID, itsCharge = "/v1/charges/"+asked.Payment, "payment_intent", "@this"
	}
	object, status, err := r.get(ctx, request.Account, path, new(destination.Listing))
	if status == http.StatusForbidden {
		return destination.Payment{}, fmt.Errorf("the key must read charges and payment intents, and %w", err)
	}
	if err != nil {
		return destination.Payment{}, destination.AboutPayment(err)
	}
	if object.Get("id").Str != asked.Payment || currencyOf(object) == "" {
		return destination.Payment{}, destination.ErrNotPayment
	}
	payment, charge := newPayment(currencyOf(object), asked.Payment, idOf(object.Get(otherID))), object.Get(itsCharge)
	payment.Funds, payment.Payer = fundsOf(object, charge), destination.Payer{
		ID: idOf(object.Get("customer")), Name: charge.Get("billing_details.name").Str,
		Email: cmp.Or(charge.Get("billing_details.email").Str, object.Get("receipt_email").Str),
	}
	return payment, nil
}

// fundsOf takes what is left from the whole amount, since before Basil the released rest of a partial capture counts as refunded.
func fundsOf(payment, charge gjson.Result) *destination.Funds {
	captured := charge.Get("amount_captured")
	if !captured.Exists() {
		captured = payment.Get("amount_received")
	}
	if captured.Type != gjson.Number {
		return nil
	}
	funds := destination.Funds{Paid: captured.Int(), Left: captured.Int(), Disputed: charge.Get("disputed").Bool()}
	switch status, whole := charge.Get("status").Str, charge.Get("amount"); {
	case status == "pending", status == "failed":
		funds.Paid, funds.Left = 0, 0
	case charge.Get("refunded").Bool():
		funds.Left = 0
	case whole.Exists():
		funds.Left = min(funds.Paid, whole.Int()-charge.Get("amount_refunded").Int())
	}
	return &funds
}

// Recognise takes a link's last account, which in a platform's view of a connected one is that.
func (refunds) Recognise(pasted destination.Pasted) (destination.Named, bool) {
	named := destination.Named{Payment: pasted.ID, Certain: true}
	if pasted.Host == dashboardHost {
		for _, part := range pasted.Path {
			switch {
			case part == "test":
				named.Mode = rules.TestMode
			case strings.HasPrefix(part, "acct_") && checkAccount(part) == nil:
				named.Account = part
			case fieldFor(part) != "":
				named.Payment = part
			}
		}
	}
	return named, fieldFor(named.Payment) != ""
}

func (refunds) Naming(payment string) []byte {
	return fmt.Appendf(nil, `{%q:%q}`, fieldFor(payment), payment)
}

func (r refunds) WriteRefund(_ context.Context, payment string, amount rules.Amount) ([]byte, error) {
	return r.WritePayload(payment, amount)
}

// fieldFor is the field of a refund that takes the id. It is empty for what is no payment's.
func fieldFor(id string) string {
	prefix, rest, _ := strings.Cut(id, "_")
	if rest == "" || !destination.PathID.MatchString(id) {
		return ""
	}
	return map[string]string{"ch": "charge", "py": "charge", "pi": "payment_intent"}[prefix]
}

func (refunds) KindOfPaymentID(id string) string {
	if strings.HasPrefix(id, "pi_") {
		return "payment_intent"
	}
	return "charge"
}

func (r refunds) PaymentURL(account, payment string) string {
	if payment == "" {
		return ""
	}
	address := "https://" + dashboardHost
	if account = cmp.Or(account, r.account); account != "" {
		address += "/" + url.PathEscape(account)
	}
	if r.Contract().Mode == rules.TestMode {
		address += "/test"
	}
	return address + "/payments/" + url.PathEscape(payment)
}

// newPayment sorts the ids, so that a payment reads the same by whichever it was asked for.
func newPayment(currency string, ids ...string) destination.Payment {
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	slices.Sort(ids)
	return destination.Payment{IDs: slices.Compact(ids), Currency: currency}
}
