// Package stripe is the destination for Stripe refunds.
package stripe

import (
	"slices"
	"strings"
	"time"

	stripego "github.com/stripe/stripe-go/v85"

	"recovery-inbox/internal/config/setting"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
)

var kind = destination.Kind{
	Promised: rules.Contract{
		Provider:      "Stripe",
		Noun:          "refund",
		Retention:     24 * time.Hour,
		MarksReplays:  true,
		FinishesLate:  true,
		AddsReference: true,
		ReadsPayments: true,
		Lookup:        rules.Lookup{Available: true, Reliable: true, Automatic: true},
		Watch:         destination.UsualWatch,
	},
	Amounts: amounts{},
	Headers: []string{"Stripe-Should-Retry"},
}

// refunds makes and finds refunds.
type refunds struct {
	destination.Base
	*client
}

var (
	_ destination.PaymentReader = refunds{}
	_ destination.PayloadWriter = refunds{}
	_ destination.EventReader   = refunds{}
	_ destination.EffectLister  = refunds{}
)

// New reads a destination of kind stripe.
func New(source destination.Source) destination.Configured {
	base := destination.ReadBase(source, kind)
	checkWebhookSecret(source.Settings.Get("webhook_secret"))
	api := &client{
		address:  readAddress(source.Settings.Get("url")),
		apiKey:   readAPIKey(source.Settings.Get("api_key")),
		account:  readAccount(source.Settings.Get("account")),
		usesKeys: base.Contract().Retention > 0,
	}
	api.credential = destination.Fingerprint(api.apiKey)
	api.wire = destination.NewWire(base.Contract().Timeout, destination.NewSecrets(api.apiKey, base.WebhookSecret()))
	alsoRestsOn := map[string]string{"amount": "currency", "charge": "payment", "payment_intent": "payment"}
	base.ReadCompensations(source, alsoRestsOn, func(offer *rules.Compensation, settings setting.Value) destination.Compensator {
		if offer.Name != cancelName {
			return nil
		}
		return readCancel(offer, settings, base, api)
	}, cancelName)
	return refunds{base, api}
}

func readAddress(settings setting.Value) string {
	text := settings.Text(stripego.APIURL)
	if address, ok := destination.WebAddress(text); !ok || address.User != nil || strings.ContainsAny(text, "?# ") {
		settings.Fail("must be an http or https URL without a password or a query, such as %s", stripego.APIURL)
	}
	return strings.TrimSuffix(strings.TrimSuffix(text, "/"), "/v1")
}

func readAPIKey(settings setting.Value) string {
	key := strings.TrimSpace(settings.Required().Text(""))
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		settings.Fail("must be one word of ASCII characters")
	}
	return key
}

func readAccount(settings setting.Value) string {
	account := settings.Text("")
	if checkAccount(account) != nil {
		settings.Fail(accountProblem)
	}
	return account
}

// amounts holds Stripe's decimals, which are not ISO's: ISK and UGX keep two on the wire.
type amounts struct{}

var (
	noDecimals = []string{
		"BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF",
	}
	threeDecimals = []string{"BHD", "JOD", "KWD", "OMR", "TND"}
)

func (amounts) Decimals(currency string) int {
	switch currency = strings.ToUpper(currency); {
	case slices.Contains(noDecimals, currency):
		return 0
	case slices.Contains(threeDecimals, currency):
		return 3
	default:
		return 2
	}
}

func (refunds) Layout() destination.Layout {
	return destination.Layout{Amount: "amount", Reference: "metadata.operation_key", Fields: []destination.PayloadField{
		{Path: "charge", Type: "string", Meaning: "The charge to refund (ch_…). Give this or payment_intent."},
		{Path: "payment_intent", Type: "string", Meaning: "The payment to refund (pi_…). Give this or charge."},
		{Path: "amount", Type: "integer", Meaning: "In the currency's smallest unit: 3000 is EUR 30.00.", Required: true},
	}}
}
