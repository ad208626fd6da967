// Package adyen is the destination for Adyen refunds, by the Checkout API. Adyen has no lookup:
// only its events, or a resend under the same key, show what became of one.
package adyen

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

const (
	testAddress   = "https://checkout-test.adyen.com/v72"
	merchantField = "merchantAccount"
	// keyInUse is the error code for a key whose first request still runs.
	keyInUse = "704"
)

var versioned = regexp.MustCompile(`/v\d+$`)

var shape = refund.Shape{
	Payment: refund.InPath, PaymentID: destination.PathID, PaymentIs: "the pspReference of the payment's authorisation",
	Amount: "amount.value", Currency: "amount.currency", Spelling: refund.MinorUnits,
	OtherAmounts: []string{"splits.*.amount.value", "lineItems.*.amountIncludingTax", "lineItems.*.amountExcludingTax", "lineItems.*.taxAmount"},
	Reference:    "reference", Carrier: refund.SharedField, Room: 80,
}

var amounts = destination.OwnDecimals{
	None:  []string{"CVE", "DJF", "GNF", "IDR", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF"},
	Three: []string{"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"},
}

// Adyen gives no meaning to a 402 or a 404.
var refusals = destination.Refusals{
	http.StatusBadRequest: rules.CauseInvalid, http.StatusUnprocessableEntity: rules.CauseInvalid,
	http.StatusUnauthorized: rules.CauseAccess, http.StatusForbidden: rules.CauseAccess, http.StatusTooManyRequests: rules.CauseTemporary,
}

type refunds struct {
	*refund.Provider
	merchant string
	hmacKey  []byte
}

// New reads a destination of kind adyen.
func New(source destination.Source) destination.Configured {
	settings := source.Settings
	address, host := destination.ReadAddress(settings.Get("url").Required(), testAddress)
	mode := modeOf(host)
	if mode != "" && !versioned.MatchString(address) {
		settings.Get("url").Fail("must end in the API's version, as %s does", testAddress)
	}
	if lookup := settings.Get("lookup"); lookup.IsSet() && !lookup.IsOff() {
		lookup.Fail("cannot be set: Adyen has no lookup")
	}
	base := destination.ReadBase(source, destination.Kind{
		Promised: rules.Contract{
			// Adyen keeps a key for at least seven days.
			Provider: "Adyen", Noun: "refund", Retention: 6 * 24 * time.Hour, Settle: time.Hour, Mode: mode, AddsReference: true,
		},
		Amounts: amounts, Headers: []string{"Pspreference", "Transient-Error"}, PlainSettings: regexp.MustCompile(`^merchant_account$`),
	})
	hmacKey, err := hex.DecodeString(base.WebhookSecret())
	if err != nil || len(hmacKey) == 0 {
		settings.Get("webhook_secret").Fail("must be the HMAC key of a standard webhook, in hexadecimal: without Adyen's events no refund ever finishes")
	}
	apiKey := destination.ReadWord(settings.Get("api_key"))
	r := refunds{merchant: destination.ReadWord(settings.Get("merchant_account")), hmacKey: hmacKey}
	r.Provider = refund.NewProvider(base, shape, refund.API{
		// The merchant account is in the bytes that are sent, so a key covers no resend for another.
		Address: address, Header: http.Header{"X-Api-Key": {apiKey}}, Credential: apiKey + " " + r.merchant, Secrets: []string{apiKey},
	})
	r.ReadCompensations(source, refund.NoCalls)
	return r
}

func modeOf(host string) rules.ProviderMode {
	switch {
	case host == "checkout-test.adyen.com":
		return rules.TestMode
	case strings.HasSuffix(host, ".adyenpayments.com"), host == "checkout-live.adyen.com":
		return rules.LiveMode
	}
	return ""
}

func (r refunds) order(request destination.Request) (refund.Order, error) {
	order, err := r.Order(request)
	switch named := order.Payload.Get(merchantField); {
	case err != nil, named.Str == r.merchant:
	case document.IsBlank(named):
		err = order.Set(merchantField, r.merchant)
	default:
		order.Problem = cmp.Or(order.Problem, merchantField+" must be left out or be "+r.merchant+", whose events this destination takes")
	}
	return order, err
}

func (r refunds) Describe(request destination.Request) (destination.Asked, error) {
	order, err := r.order(request)
	return order.Asked, err
}

func (r refunds) WritePayload(payment string, amount rules.Amount) ([]byte, error) {
	return r.Write(payment, amount)
}

func (r refunds) Send(ctx context.Context, request destination.Request) destination.Exchange {
	order, err := r.order(request)
	return r.Place(ctx, order, err, func() destination.Call {
		return destination.Call{URL: "/payments/" + order.Payment + "/refunds", Header: r.KeyHeader("Idempotency-Key", request), Body: order.Body}
	})
}

// Read finds at most a pending refund: Adyen says "received" even of one that is sure to fail.
func (r refunds) Read(request destination.Request, exchange destination.Exchange, now time.Time) rules.Reply {
	body := exchange.JSON()
	made := refund.Found{Payment: refund.ID(body.Get("paymentPspReference")), Effect: rules.Effect{
		ID: refund.ID(body.Get("pspReference")), Status: rules.EffectPending, ProviderStatus: "received",
		Amount: r.Money(body.Get("amount.value"), body.Get("amount.currency")),
	}}
	if exchange.Succeeded() && made.ID != "" && body.Get("status").Str == made.ProviderStatus {
		if order, err := r.Order(request); err == nil {
			return exchange.Showing(order.Compare(made))
		}
	}
	reply := r.ReadStatus(refusals, exchange, now)
	if document.Text(body.Get("errorCode")) == keyInUse || exchange.Flag("Transient-Error") && reply.Cause == rules.CauseInvalid {
		return refund.Unclear(reply)
	}
	return reply
}

func (r refunds) PaymentURL(_, payment string) string {
	return "https://ca-" + string(cmp.Or(r.Contract().Mode, rules.LiveMode)) + ".adyen.com/ca/ca/accounts/showTx.shtml?pspReference=" + url.QueryEscape(payment)
}

func (refunds) Recognise(pasted destination.Pasted) (destination.Named, bool) {
	var linked string
	if pasted.IsAt("adyen.com") {
		linked = pasted.Query.Get("pspReference")
	}
	return pasted.Plain(linked, map[string]rules.ProviderMode{"ca-test.adyen.com": rules.TestMode, "ca-live.adyen.com": rules.LiveMode}[pasted.Host])
}

// TestConnection lists the merchant's payment methods, which tries the key and the merchant account and changes nothing.
func (r refunds) TestConnection(ctx context.Context) destination.Connection {
	merchant, _ := json.Marshal(map[string]string{merchantField: r.merchant})
	call := destination.Call{Method: http.MethodPost, URL: "/paymentMethods", Body: merchant, Reads: true}
	return r.Probe(ctx, "A request to list the payment methods", call, func(exchange destination.Exchange) bool {
		return exchange.Status == http.StatusOK && exchange.JSON().IsObject()
	})
}
