// Package paypal is the destination for refunds of PayPal captures, by Payments v2.
package paypal

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

const liveAddress = "https://api-m.paypal.com"

var modes = map[string]rules.ProviderMode{
	"api-m.paypal.com": rules.LiveMode, "api.paypal.com": rules.LiveMode,
	"api-m.sandbox.paypal.com": rules.TestMode, "api.sandbox.paypal.com": rules.TestMode,
}

var shape = refund.Shape{
	Payment: refund.InPath, PaymentID: destination.PathID, PaymentIs: "a capture's id",
	Amount: "amount.value", Currency: "amount.currency_code", Spelling: refund.ShortDecimal, AllIfNoAmount: true,
	OtherAmounts: []string{"payment_instruction.platform_fees.*.amount.value"},
	Reference:    "custom_id", Carrier: refund.SharedField, Room: 127,
}

type refunds struct {
	refund.Reader
	webhookID string
}

// New reads a destination of kind paypal.
func New(source destination.Source) destination.Configured {
	settings, r := source.Settings, &refunds{}
	address, host := destination.ReadAddress(settings.Get("url"), liveAddress)
	if id := settings.Get("webhook_id"); id.Text("") != "" {
		r.webhookID = destination.ReadWord(id)
	}
	if secret := settings.Get("webhook_secret"); secret.IsSet() {
		secret.Fail("is not used at PayPal, which verifies its own events: set webhook_id")
	}
	base := destination.ReadBase(source, destination.Kind{
		Promised: rules.Contract{
			// PayPal's specification says that it keeps a key for 45 days, but its reference no longer does.
			Provider: "PayPal", Noun: "refund", Retention: 72 * time.Hour, Settle: 15 * time.Minute, Mode: modes[host],
			AddsReference: true, ReadsPayments: true, Events: r.webhookID != "",
			Lookup: rules.Lookup{Available: true}, Watch: destination.UsualWatch,
		},
		Amounts: destination.OwnDecimals{None: []string{"HUF", "JPY", "TWD"}},
	})
	grant := destination.Grant{
		URL:      address + "/v1/oauth2/token",
		ClientID: destination.ReadWord(settings.Get("client_id")), ClientSecret: destination.ReadWord(settings.Get("client_secret")),
	}
	r.Reader = refund.Reader{Books: r, Provider: refund.NewProvider(base, shape, refund.API{
		Address: address, Grant: &grant, Credential: grant.ClientID,
		SaysMissing: func(body gjson.Result) bool { return body.Get("name").Str == "RESOURCE_NOT_FOUND" },
	})}
	r.ReadCompensations(source, refund.NoCalls)
	return r
}

func (r *refunds) WritePayload(payment string, amount rules.Amount) ([]byte, error) {
	return r.Write(payment, amount)
}

func (r *refunds) Send(ctx context.Context, request destination.Request) destination.Exchange {
	order, err := r.Order(request)
	return r.Place(ctx, order, err, func() destination.Call {
		header := r.KeyHeader("PayPal-Request-Id", request)
		header.Set("Prefer", "return=representation")
		return destination.Call{URL: capturePath(order.Payment) + "/refund", Header: header, Body: order.Body}
	})
}

// afterARefund holds the issues that an earlier call of the same operation would cause.
var afterARefund = []string{"DUPLICATE_INVOICE_ID", "CAPTURE_FULLY_REFUNDED", "REFUND_AMOUNT_EXCEEDED"}

func (r *refunds) Read(request destination.Request, exchange destination.Exchange, now time.Time) rules.Reply {
	if made := r.found(exchange.JSON()); exchange.Succeeded() && statuses.Shown(made) {
		if order, err := r.Order(request); err == nil {
			return exchange.Showing(order.Compare(made))
		}
	}
	reply := r.ReadStatus(destination.UsualRefusals(), exchange, now)
	for _, issue := range exchange.JSON().Get("details.#.issue").Array() {
		if slices.Contains(afterARefund, issue.Str) && !request.FirstCall {
			return refund.Unclear(reply)
		}
		if issue.Str == "REFUND_NOT_PERMITTED_DUE_TO_CHARGEBACK" || issue.Str == "TRANSACTION_DISPUTED" {
			reply = destination.AsDisputed(reply)
		}
	}
	return reply
}

func (r *refunds) PaymentURL(_, payment string) string {
	if r.Contract().Mode == rules.TestMode {
		return "https://www.sandbox.paypal.com/activity/payment/" + url.PathEscape(payment)
	}
	return "https://www.paypal.com/activity/payment/" + url.PathEscape(payment)
}

func (*refunds) Recognise(pasted destination.Pasted) (destination.Named, bool) {
	var linked string
	if pasted.IsAt("paypal.com") {
		linked = cmp.Or(pasted.After("payment"), pasted.After("details"), pasted.Query.Get("id"))
	}
	if pasted.IsAt("sandbox.paypal.com") {
		return pasted.Plain(linked, rules.TestMode)
	}
	return pasted.Plain(linked, rules.LiveMode)
}

// TestConnection reads a capture that cannot exist, and then the reports, which need a permission of their own.
func (r *refunds) TestConnection(ctx context.Context) destination.Connection {
	connection := r.Probe(ctx, "A request for a capture", destination.Call{URL: capturePath("CONNECTIONTEST000")}, r.SaysMissing)
	if connection.Reach != destination.ReachRead || r.Contract().Watch.Every == 0 {
		return connection
	}
	yesterday := time.Now().Add(-24 * time.Hour)
	search := destination.Call{URL: reportPath(yesterday, yesterday.Add(time.Second), 1)}
	return r.Probe(ctx, "A search of transactions, which needs the app's feature Transaction search,", search, func(exchange destination.Exchange) bool {
		return exchange.Status == http.StatusOK && exchange.JSON().Get("transaction_details").IsArray() || isTooRecent(exchange)
	})
}
