package sandbox

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const mollieWebhookSecret = "sandbox-mollie-webhook-secret" //nolint:gosec // It signs only this in-memory provider's events.

var (
	mollieCurrencies = currencies{none: "ISK JPY"}
	mollieStatuses   = map[RefundStatus]string{
		RefundPending: "pending", RefundRequiresAction: "queued", RefundSucceeded: "refunded", RefundFailed: "failed", RefundCanceled: "canceled",
	}
)

// mollieDialect is Mollie's v2, in test mode. A key that starts "access_" is an access token, which must ask for that mode.
type mollieDialect struct{}

func (mollieDialect) manners() manners {
	return manners{
		apiKey: "test_sandboxsandboxsandboxsandbox00", requestID: "X-Request-Id",
		longestKey: 36, retention: time.Hour, marksReplays: true, forgetsRefusals: true,
	}
}

func (d mollieDialect) settings(url string) string {
	return fmt.Sprintf("url: %q, api_key: %s, webhook_secret: %s", url, d.manners().apiKey, mollieWebhookSecret)
}

func (d mollieDialect) payload(charge Charge, amount int64) object {
	return object{"payment": charge.ID, "amount": d.money(amount, charge.Currency)}
}

func (mollieDialect) newPayment() (id, other string) { return newID("tr"), "" }

func (mollieDialect) newRefundID(*chargeEntry) string { return newID("re") }

func (mollieDialect) identify(r *Request) {
	if r.is("GET /v2/payments/*") {
		r.role = readsPayment
	}
}

func (mollieDialect) authenticates(p *Provider, c call) bool { return p.apiKeys[c.bearer()] }

type mollieRequest struct {
	Amount struct {
		Value    string `json:"value"`
		Currency string `json:"currency"`
	} `json:"amount"`
	Description string          `json:"description"`
	Metadata    json.RawMessage `json:"metadata"`
	Testmode    *bool           `json:"testmode"`
}

func (d mollieDialect) route(p *Provider, c call) task {
	var asked mollieRequest
	if len(c.Body) > 0 && !c.decodes(&asked) {
		return refuse(d.refusal(http.StatusBadRequest, "", "The request body is not valid JSON."))
	}
	if c.Method != http.MethodPost && c.query().Has("testmode") {
		asked.Testmode = new(c.query().Get("testmode") == "true")
	}
	isToken := strings.HasPrefix(c.bearer(), "access_")
	live := isToken && (asked.Testmode == nil || !*asked.Testmode)
	charge, refund := p.ledger.charges[c.segment(2)], p.ledger.refundsByID[c.segment(4)]
	switch {
	case !isToken && asked.Testmode != nil:
		return refuse(d.refusal(http.StatusUnprocessableEntity, "testmode", `Non-existent parameter "testmode" for this API call.`))
	case c.is("GET /v2/refunds") && live:
		return answerWith(d.list(c, nil))
	case c.is("GET /v2/refunds"):
		return task{run: func() reply { return d.list(c, p.caughtUp(p.ledger.refunds)) }}
	case c.is("GET /v2/payments"):
		// Only a connection test asks, and reads no payment.
		return answerWith(d.hal(http.StatusOK, object{"count": 0, "_embedded": object{"payments": []object{}}, "_links": object{"next": nil}}))
	case c.segment(1) != "payments":
	case charge == nil || live:
		return refuse(d.refusal(http.StatusNotFound, "", "No payment exists with token "+c.segment(2)+"."))
	case c.is("GET /v2/payments/*"):
		return task{run: func() reply { return d.hal(http.StatusOK, d.payment(charge)) }}
	case c.is("GET /v2/payments/*/refunds"):
		return task{run: func() reply { return d.list(c, p.caughtUp(charge.refunds)) }}
	case c.is("POST /v2/payments/*/refunds"):
		return d.createRefund(p, c, charge, asked)
	case refund == nil || refund.Charge != charge.ID || refund.Status == RefundCanceled:
		return refuse(d.refusal(http.StatusNotFound, "", "No refund exists with token "+c.segment(4)+"."))
	case c.is("GET /v2/payments/*/refunds/*"):
		return task{run: func() reply { return d.hal(http.StatusOK, d.refund(refund)) }}
	case c.is("DELETE /v2/payments/*/refunds/*"):
		return task{run: func() reply { return d.cancel(p, c, refund) }}
	}
	return refuse(d.complain(unknownPath, ""))
}

func (d mollieDialect) complain(about trouble, message string) reply {
	switch about {
	case invalidRequest:
		return d.refusal(http.StatusUnprocessableEntity, "", message)
	case keyTooLong:
		return d.refusal(http.StatusBadRequest, "", "The Idempotency-Key is too long.")
	case keyMismatch:
		return d.refusal(http.StatusBadRequest, "", "The Idempotency-Key was already used for another request.")
	case unauthorized:
		return d.refusal(http.StatusUnauthorized, "", "Missing authentication, or failed to authenticate")
	default:
		return d.refusal(plainTroubles[about].status, "", plainTroubles[about].Message)
	}
}

func (d mollieDialect) refusal(status int, field, detail string) reply {
	return d.hal(status, object{"status": status, "title": http.StatusText(status), "detail": detail, "field": field}.withoutBlanks())
}

func (mollieDialect) hal(status int, body object) reply {
	return jsonReply(status, body).withHeader("Content-Type", "application/hal+json")
}

func (d mollieDialect) createRefund(p *Provider, c call, charge *chargeEntry, asked mollieRequest) task {
	amount, _ := mollieCurrencies.parse(asked.Amount.Value, charge.Currency)
	switch unknown := unknownMember(c.Body, "amount", "description", "metadata", "externalReference", "reverseRouting", "routingReversals", "testmode"); {
	case unknown != "":
		return refuse(d.refusal(http.StatusUnprocessableEntity, unknown, `Non-existent body parameter "`+unknown+`" for this API call.`))
	case asked.Amount.Currency != charge.currencyCode():
		return refuse(d.refusal(http.StatusUnprocessableEntity, "amount.currency", "The currency is not that of the payment."))
	case amount == 0 || mollieCurrencies.format(amount, charge.Currency) != asked.Amount.Value:
		return refuse(d.refusal(http.StatusUnprocessableEntity, "amount.value", "The amount must be positive, with exactly its currency's decimals."))
	case len(asked.Metadata) > 1024:
		return refuse(d.refusal(http.StatusUnprocessableEntity, "metadata", "The metadata is longer than 1 kB."))
	}
	sameWithinAnHour := func(other *refundEntry) bool {
		return other.Status.Live() && other.Amount == amount && p.now().Sub(other.Created) < time.Hour
	}
	return task{fingerprint: c.Path + string(c.Body), run: func() reply {
		switch {
		case slices.ContainsFunc(charge.refunds, sameWithinAnHour):
			return d.refusal(http.StatusConflict, "", "A duplicate refund has been detected")
		case charge.Disputed || amount > charge.left():
			return d.refusal(http.StatusUnprocessableEntity, "amount.value", "The specified amount cannot be refunded")
		}
		draft := Refund{Amount: amount, Reference: string(asked.Metadata), Reason: asked.Description}
		return p.acceptRefund(c, charge, draft, func(refund *refundEntry) reply { return d.hal(http.StatusCreated, d.refund(refund)) })
	}}
}

func (d mollieDialect) cancel(p *Provider, c call, refund *refundEntry) reply {
	if refund.Status != RefundPending && refund.Status != RefundRequiresAction {
		return d.complain(invalidRequest, "The refund cannot be canceled any more.")
	}
	p.moveRefund(refund, RefundCanceled, "", c.Request)
	return reply{status: http.StatusNoContent, header: http.Header{}, changed: refund.ID}
}

// list pages newest first, from the refund that "from" names. A cancelled one is gone.
func (d mollieDialect) list(c call, refunds []*refundEntry) reply {
	refunds = slices.DeleteFunc(refunds, func(r *refundEntry) bool { return r.Status == RefundCanceled })
	slices.Reverse(refunds)
	query := c.query()
	limit, badLimit := integerParam(query, "limit", 1, 50)
	page, next, known := pageFrom(refunds, query.Get("from"), int(limit))
	if badLimit != nil || limit > 250 || !known {
		return d.refusal(http.StatusBadRequest, "", "Invalid cursor value or limit")
	}
	links := object{"next": nil, "previous": nil}
	if next != "" {
		query.Set("from", next)
		links["next"] = object{"href": c.address + "?" + query.Encode(), "type": "application/hal+json"}
	}
	return d.hal(http.StatusOK, object{"count": len(page), "_embedded": object{"refunds": each(page, d.refund)}, "_links": links})
}

func (mollieDialect) money(minor int64, currency string) object {
	return object{"value": mollieCurrencies.format(minor, currency), "currency": strings.ToUpper(currency)}
}

func (d mollieDialect) refund(r *refundEntry) object {
	return object{
		"resource": "refund", "id": r.ID, "mode": "test", "paymentId": r.Charge, "status": mollieStatuses[r.Status], "createdAt": timestamp(r.Created),
		"amount": d.money(r.Amount, r.Currency), "description": r.Reason, "metadata": json.RawMessage(cmp.Or(r.Reference, "null")),
	}
}

func (d mollieDialect) payment(charge *chargeEntry) object {
	payment := object{
		"resource": "payment", "id": charge.ID, "mode": "test", "status": "paid", "createdAt": timestamp(charge.Created),
		"amount": d.money(charge.Amount+charge.Uncaptured, charge.Currency), "amountRefunded": d.money(charge.refunded, charge.Currency),
		"amountRemaining": d.money(max(charge.left(), 0), charge.Currency),
		"_links":          object{"dashboard": object{"href": "https://my.mollie.com/dashboard/org_sandbox/payments/" + charge.ID, "type": "text/html"}},
		"details":         object{"cardHolder": nullable(charge.PayerName)},
	}
	if charge.Uncaptured > 0 {
		payment["amountCaptured"] = d.money(charge.Amount, charge.Currency)
	}
	if charge.Disputed {
		payment["amountChargedBack"], payment["amountRemaining"] = d.money(charge.left(), charge.Currency), d.money(0, charge.Currency)
	}
	return payment
}

// events are a subscription's signed one and, once the refund has ended at the bank, the payment's classic webhook.
func (d mollieDialect) events(p *Provider, change refundChange) []Event {
	if change.was == change.Status {
		return nil
	}
	signed := Event{ID: newID("event"), Type: EventType("refund." + mollieStatuses[change.Status])}
	signed.Body = mustJSON(object{
		"resource": "event", "id": signed.ID, "type": signed.Type, "entityId": change.ID, "createdAt": timestamp(p.now()),
		"_embedded": object{"entity": d.refund(change.refundEntry)},
	})
	if change.Status != RefundSucceeded && change.Status != RefundFailed {
		return []Event{signed}
	}
	return []Event{signed, {ID: newID("classic"), Type: "classic", Unsigned: true, Body: []byte(url.Values{"id": {change.Charge}}.Encode())}}
}

func (mollieDialect) sign(header http.Header, event Event, _ string, _ time.Time) {
	if event.Unsigned {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	} else {
		header.Set("X-Mollie-Signature", "sha256="+hex.EncodeToString(sign(mollieWebhookSecret, "", event.Body)))
	}
}
