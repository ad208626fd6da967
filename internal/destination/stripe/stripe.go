// Package stripe is the destination for Stripe refunds.
package stripe

import (
	"regexp"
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
		HasAccounts:   true,
		// That is how long a card refund waits for a balance that is too low.
		PendingFor: 45 * 24 * time.Hour,
		// Each endpoint allows 25 a second, which leaves some for callers' sends and the merchant's other programs.
		BackgroundRate: 20,
		Lookup:         rules.Lookup{Available: true, Reliable: true, Automatic: true},
		Watch:          destination.UsualWatch,
	},
	// ISK and UGX keep two decimals on the wire.
	Amounts: destination.OwnDecimals{
		None:  []string{"BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"},
		Three: []string{"BHD", "JOD", "KWD", "OMR", "TND"},
	},
	Headers: []string{"Stripe-Should-Retry"},
}

var modeInKey = regexp.MustCompile(`^[a-z]k_(?:org_)?(test|live)_`)

// refunds makes and finds refunds.
type refunds struct {
	destination.Base
	*client
}

var (
	_ destination.PaymentReader = refunds{}
	_ destination.PayloadWriter = refunds{}
	_ destination.Refunder      = refunds{}
	_ destination.EventReader   = refunds{}
	_ destination.EffectLister  = refunds{}
)

// New reads a destination of kind stripe.
func New(source destination.Source) destination.Configured {
	address, _ := destination.ReadAddress(source.Settings.Get("url"), stripego.APIURL)
	apiKey, withMode := destination.ReadWord(source.Settings.Get("api_key")), kind
	if mode := modeInKey.FindStringSubmatch(apiKey); mode != nil {
		withMode.Promised.Mode = rules.ProviderMode(mode[1])
	}
	base := destination.ReadBase(source, withMode)
	checkWebhookSecret(source.Settings.Get("webhook_secret"))
	api := &client{
		address:  strings.TrimSuffix(address, "/v1"),
		apiKey:   apiKey,
		account:  readAccount(source.Settings.Get("account")),
		usesKeys: base.Contract().Retention > 0,
	}
	api.credential = destination.Fingerprint(api.apiKey)
	api.wire = destination.NewWire(base.Contract().Timeout, destination.NewSecrets(api.apiKey, base.WebhookSecret()))
	alsoRestsOn := map[string]string{"amount": "currency", "charge": "payment", "payment_intent": "payment"}
	base.ReadCompensations(source, alsoRestsOn, func(offer *rules.Compensation, settings setting.Value) destination.Compensator {
		if offer.Name != destination.CancelName {
			return nil
		}
		return readCancel(offer, settings, base, api)
	}, destination.CancelName)
	return refunds{base, api}
}

func readAccount(settings setting.Value) string {
	account := settings.Text("")
	if checkAccount(account) != nil {
		settings.Fail(accountProblem)
	}
	return account
}

func (refunds) Layout() destination.Layout {
	return destination.Layout{Amount: "amount", Payment: paymentFields, Reference: "metadata.operation_key", Fields: []destination.PayloadField{
		{Path: "charge", Type: "string", Meaning: "The charge to refund (ch_…). Give this or payment_intent."},
		{Path: "payment_intent", Type: "string", Meaning: "The payment to refund (pi_…). Give this or charge."},
		{Path: "amount", Type: "integer", Meaning: "In the currency's smallest unit: 3000 is EUR 30.00.", Required: true},
	}}
}
