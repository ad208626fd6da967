// Package square is the destination for refunds of Square payments.
package square

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/refund"
	"recovery-inbox/internal/rules"
)

const (
	liveAddress = "https://connect.squareup.com"
	apiVersion  = "2026-09-16"
)

var modes = map[string]rules.ProviderMode{"connect.squareup.com": rules.LiveMode, "connect.squareupsandbox.com": rules.TestMode}

var shape = refund.Shape{
	Payment: "payment_id", PaymentID: destination.PathID, PaymentIs: "a payment's id",
	Amount: "amount_money.amount", Currency: "amount_money.currency", Spelling: refund.MinorUnits, OtherAmounts: []string{"app_fee_money.amount"},
	Reference: "reason", Carrier: refund.FreeText, Room: 192,
}

type refunds struct{ refund.Reader }

// New reads a destination of kind square.
func New(source destination.Source) destination.Configured {
	address, host := destination.ReadAddress(source.Settings.Get("url"), liveAddress)
	base := destination.ReadBase(source, destination.Kind{
		Promised: rules.Contract{
			// Square does not say how long it keeps a key.
			Provider: "Square", Noun: "refund", Retention: time.Hour, Settle: 15 * time.Minute, Mode: modes[host],
			AddsReference: true, ReadsPayments: true, Lookup: rules.Lookup{Available: true}, Watch: destination.UsualWatch,
		},
		Amounts: destination.ISOAmounts{},
	})
	token, r := destination.ReadWord(source.Settings.Get("api_key")), &refunds{}
	r.Reader = refund.Reader{Books: r, Provider: refund.NewProvider(base, shape, refund.API{
		Address: strings.TrimSuffix(address, "/v2"), Credential: token, Secrets: []string{token},
		Header:      http.Header{"Authorization": {"Bearer " + token}, "Square-Version": {apiVersion}},
		SaysMissing: func(body gjson.Result) bool { return hasError(body, "NOT_FOUND") },
	})}
	r.ReadCompensations(source, refund.NoCalls)
	return r
}

func hasError(body gjson.Result, codes ...string) bool {
	return slices.ContainsFunc(body.Get("errors.#.code").Array(), func(code gjson.Result) bool { return slices.Contains(codes, code.Str) })
}

func (r *refunds) WritePayload(payment string, amount rules.Amount) ([]byte, error) {
	return r.Write(payment, amount)
}

// Describe counts a payload's own key among its bytes: that is the one that Square saw, whichever a report names.
func (r *refunds) Describe(request destination.Request) (destination.Asked, error) {
	order, err := r.Order(request)
	if own := order.Payload.Get("idempotency_key").Str; own != "" {
		order.Key = cmp.Or(request.IdempotencyKey, own)
	}
	return order.Asked, err
}

// Send replaces the payload's own key, which a repair would carry over to another refund.
func (r *refunds) Send(ctx context.Context, request destination.Request) destination.Exchange {
	order, err := r.Order(request)
	if err == nil {
		err = order.Set("idempotency_key", request.IdempotencyKey)
	}
	return r.Place(ctx, order, err, func() destination.Call { return destination.Call{URL: "/v2/refunds", Body: order.Body} })
}

// Read looks at both parts of the body: an error can come with the refund that it failed.
func (r *refunds) Read(request destination.Request, exchange destination.Exchange, now time.Time) rules.Reply {
	body := exchange.JSON()
	made := r.found(body.Get("refund"))
	if statuses.Shown(made) && (exchange.Succeeded() || !made.Live() && exchange.Status/100 == 4) {
		if order, err := r.Order(request); err == nil {
			if !made.Live() {
				made.FailureReason = destination.Shorten(body.Get("errors.0.code").Str)
			}
			return exchange.Showing(order.Compare(made))
		}
	}
	switch reply := r.ReadStatus(destination.UsualRefusals(), exchange, now); {
	case hasError(body, "IDEMPOTENCY_KEY_REUSED"):
		return destination.AsKeyMismatch(reply)
	// An earlier call of the same operation would cause these.
	case made.ID != "", !request.FirstCall && hasError(body, "REFUND_ALREADY_PENDING", "REFUND_AMOUNT_INVALID", "VERSION_MISMATCH"):
		return refund.Unclear(reply)
	case hasError(body, "PAYMENT_NOT_REFUNDABLE_DUE_TO_DISPUTE"):
		return destination.AsDisputed(reply)
	default:
		return reply
	}
}

func (r *refunds) PaymentURL(_, payment string) string {
	if r.Contract().Mode == rules.TestMode {
		return "https://squareupsandbox.com/dashboard/sales/transactions/" + url.PathEscape(payment)
	}
	return "https://squareup.com/dashboard/sales/transactions/" + url.PathEscape(payment)
}

func (*refunds) Recognise(pasted destination.Pasted) (destination.Named, bool) {
	switch {
	case pasted.IsAt("squareupsandbox.com"):
		return pasted.Plain(pasted.After("transactions"), rules.TestMode)
	case pasted.IsAt("squareup.com"):
		return pasted.Plain(pasted.After("transactions"), rules.LiveMode)
	}
	return pasted.Plain("", "")
}

// TestConnection lists one refund, which takes the same permission as every other read.
func (r *refunds) TestConnection(ctx context.Context) destination.Connection {
	return r.Probe(ctx, "A request to list one refund", destination.Call{URL: "/v2/refunds?limit=1"}, func(exchange destination.Exchange) bool {
		return exchange.Status == http.StatusOK && isList(exchange.JSON())
	})
}
