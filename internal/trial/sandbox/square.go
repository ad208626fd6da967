package sandbox

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	squareWebhookSecret = "sandbox-square-signature-key" //nolint:gosec // It signs only this in-memory provider's events.
	squareLocation      = "LSANDBOX00001"
	squareMostRefunds   = 20
)

var squareStatuses = map[RefundStatus]string{
	RefundPending: "PENDING", RefundRequiresAction: "PENDING", RefundSucceeded: "COMPLETED", RefundFailed: "FAILED", RefundCanceled: "REJECTED",
}

// squareDialect is Square's Refunds API. It leaves out every list that is empty.
type squareDialect struct{}

// manners has a day for the retention, which Square does not state.
func (squareDialect) manners() manners {
	return manners{apiKey: "EAAA-sandbox-square-token", requestID: "X-Request-Id", longestKey: 45, retention: 24 * time.Hour, forgetsRefusals: true}
}

func (d squareDialect) settings(url string) string {
	return fmt.Sprintf("url: %q, api_key: %s, webhook_secret: %s", url, d.manners().apiKey, squareWebhookSecret)
}

func (d squareDialect) payload(charge Charge, amount int64) object {
	return object{"payment_id": charge.ID, "amount_money": d.money(amount, charge.Currency)}
}

func (squareDialect) newPayment() (id, other string) { return rand.Text(), rand.Text() }

func (squareDialect) newRefundID(charge *chargeEntry) string { return newID(charge.ID) }

type squareRefundRequest struct {
	Key     string `json:"idempotency_key"`
	Payment string `json:"payment_id"`
	Reason  string `json:"reason"`
	Money   struct {
		Amount   int64  `json:"amount"`
		Currency string `json:"currency"`
	} `json:"amount_money"`
}

func (squareDialect) identify(r *Request) {
	var asked squareRefundRequest
	_ = json.Unmarshal(r.Body, &asked) // A body that cannot be read has no key.
	r.IdempotencyKey = asked.Key
}

func (squareDialect) authenticates(p *Provider, c call) bool { return p.apiKeys[c.bearer()] }

func (d squareDialect) route(p *Provider, c call) task {
	switch {
	case c.is("POST /v2/refunds"):
		return d.createRefund(p, c)
	case c.is("GET /v2/refunds"):
		return task{run: func() reply { return d.list(p, c) }}
	case c.is("GET /v2/refunds/*"):
		return readOne(p.ledger.refundsByID[c.segment(2)], d.missing("refund"), func(r *refundEntry) object { return object{"refund": d.refund(r)} })
	case c.is("GET /v2/payments/*"):
		return readOne(p.ledger.charges[c.segment(2)], d.missing("payment"), func(charge *chargeEntry) object { return object{"payment": d.payment(p, charge)} })
	}
	return refuse(d.complain(unknownPath, ""))
}

func (d squareDialect) complain(about trouble, message string) reply {
	switch about {
	case invalidRequest:
		return d.invalid("INVALID_VALUE", message)
	case keyTooLong:
		return d.invalid("VALUE_TOO_LONG", "idempotency_key must not be longer than 45 characters")
	case keyInUse, keyMismatch:
		// Square does not say what a repeat gets while the first request runs. This answer looks most like a refusal.
		return d.invalid("IDEMPOTENCY_KEY_REUSED", "Different request parameters used for the same idempotency_key.")
	case unauthorized:
		return d.refusal(http.StatusUnauthorized, "AUTHENTICATION_ERROR", "UNAUTHORIZED", "This request could not be authorized.")
	case rateLimited:
		return d.refusal(http.StatusTooManyRequests, "RATE_LIMIT_ERROR", "RATE_LIMITED", "Too many requests.")
	case unavailable:
		return d.refusal(http.StatusServiceUnavailable, "API_ERROR", "SERVICE_UNAVAILABLE", "Service unavailable.")
	case internalError:
		return d.refusal(http.StatusInternalServerError, "API_ERROR", "INTERNAL_SERVER_ERROR", "An internal error has occurred.")
	default:
		return d.missing("endpoint")
	}
}

func (squareDialect) errors(category, code, detail string) []object {
	return []object{{"category": category, "code": code, "detail": detail}}
}

func (d squareDialect) refusal(status int, category, code, detail string) reply {
	return jsonReply(status, object{"errors": d.errors(category, code, detail)})
}

func (d squareDialect) invalid(code, detail string) reply {
	return d.refusal(http.StatusBadRequest, "INVALID_REQUEST_ERROR", code, detail)
}

func (d squareDialect) missing(kind string) reply {
	return d.refusal(http.StatusNotFound, "INVALID_REQUEST_ERROR", "NOT_FOUND", "Could not find the "+kind+".")
}

func (d squareDialect) createRefund(p *Provider, c call) task {
	var asked squareRefundRequest
	readable := c.decodes(&asked)
	charge := p.ledger.charges[asked.Payment]
	switch {
	case !readable:
		return refuse(d.invalid("EXPECTED_JSON_BODY", "The body is not the JSON of a refund."))
	case asked.Key == "" || asked.Payment == "" || asked.Money.Currency == "":
		return refuse(d.invalid("MISSING_REQUIRED_PARAMETER", "Missing required parameter."))
	case utf8.RuneCountInString(asked.Reason) > 192:
		return refuse(d.invalid("VALUE_TOO_LONG", "reason must not be longer than 192 characters"))
	case charge == nil:
		return refuse(d.missing("payment"))
	}
	return task{fingerprint: string(c.Body), run: func() reply {
		switch {
		case asked.Money.Currency != charge.currencyCode():
			return d.invalid("CURRENCY_MISMATCH", "The currency is not that of the payment.")
		case charge.Disputed:
			return d.refusal(http.StatusBadRequest, "REFUND_ERROR", "PAYMENT_NOT_REFUNDABLE_DUE_TO_DISPUTE", "The payment is not refundable because it has been disputed.")
		case len(charge.refunds) >= squareMostRefunds:
			return d.refusal(http.StatusBadRequest, "REFUND_ERROR", "PAYMENT_NOT_REFUNDABLE", "The payment has had 20 refunds.")
		case asked.Money.Amount <= 0 || asked.Money.Amount > charge.left():
			return d.refusal(http.StatusBadRequest, "REFUND_ERROR", "REFUND_AMOUNT_INVALID", "The requested refund amount exceeds the amount available to refund.")
		}
		return p.acceptRefund(c, charge, Refund{Amount: asked.Money.Amount, Reference: asked.Reason}, func(refund *refundEntry) reply {
			if refund.Status == RefundFailed {
				return jsonReply(http.StatusBadRequest, object{"refund": d.refund(refund), "errors": d.errors("REFUND_ERROR", "REFUND_DECLINED", refund.FailureReason)})
			}
			return jsonReply(http.StatusOK, object{"refund": d.refund(refund)})
		})
	}}
}

// list covers the last year, newest first, unless it is told otherwise.
func (d squareDialect) list(p *Provider, c call) reply {
	query, period := c.query(), map[string]time.Time{"begin_time": p.now().AddDate(-1, 0, 0), "end_time": p.now()}
	for name := range period {
		if at, ok := parseTime(query.Get(name), time.RFC3339); ok {
			period[name] = at
		} else if query.Has(name) {
			return d.invalid("INVALID_TIME", name+" is not in RFC 3339 format.")
		}
	}
	refunds := slices.DeleteFunc(p.caughtUp(p.ledger.refunds), func(r *refundEntry) bool {
		return r.Created.Before(period["begin_time"]) || r.Created.After(period["end_time"])
	})
	if query.Get("sort_order") != "ASC" {
		slices.Reverse(refunds)
	}
	limit, badLimit := integerParam(query, "limit", 1, 100)
	page, next, known := pageFrom(refunds, query.Get("cursor"), int(min(limit, 100)))
	if badLimit != nil || !known {
		return d.invalid("INVALID_CURSOR", "The cursor or the limit is not valid.")
	}
	body := object{"cursor": next}.withoutBlanks()
	if len(page) > 0 {
		body["refunds"] = each(page, d.refund)
	}
	return jsonReply(http.StatusOK, body)
}

func (squareDialect) money(minor int64, currency string) object {
	return object{"amount": minor, "currency": strings.ToUpper(currency)}
}

func (d squareDialect) refund(r *refundEntry) object {
	return object{
		"id": r.ID, "status": squareStatuses[r.Status], "amount_money": d.money(r.Amount, r.Currency), "reason": r.Reference,
		"payment_id": r.Charge, "order_id": r.PaymentIntent, "location_id": squareLocation,
		"created_at": timestamp(r.Created), "updated_at": timestamp(r.updated),
	}.withoutBlanks()
}

func (d squareDialect) payment(p *Provider, charge *chargeEntry) object {
	total := d.money(charge.Amount, charge.Currency)
	payment := object{
		"id": charge.ID, "status": "COMPLETED", "amount_money": total, "total_money": total, "source_type": "CARD",
		"order_id": charge.PaymentIntent, "location_id": squareLocation, "created_at": timestamp(charge.Created), "updated_at": timestamp(charge.updated),
	}
	if payment["approved_money"] = d.money(charge.Amount+charge.Uncaptured, charge.Currency); charge.PayerEmail != "" {
		payment["buyer_email_address"] = charge.PayerEmail
	}
	if len(charge.refunds) > 0 {
		payment["refunded_money"] = d.money(charge.refunded, charge.Currency)
	}
	if refunds := p.caughtUp(charge.refunds); len(refunds) > 0 {
		payment["refund_ids"] = each(refunds, func(r *refundEntry) string { return r.ID })
	}
	return payment
}

func (d squareDialect) events(p *Provider, change refundChange) []Event {
	event := Event{ID: strings.ToLower(rand.Text()), Type: "refund.updated"}
	if change.was == "" {
		event.Type = "refund.created"
	}
	event.Body = mustJSON(object{
		"merchant_id": "MSANDBOX00001", "event_id": event.ID, "type": event.Type, "created_at": timestamp(p.now()),
		"data": object{"type": "refund", "id": change.ID, "object": object{"refund": d.refund(change.refundEntry)}},
	})
	return []Event{event}
}

func (squareDialect) sign(header http.Header, event Event, url string, _ time.Time) {
	header.Set("X-Square-Hmacsha256-Signature", base64.StdEncoding.EncodeToString(sign(squareWebhookSecret, url, event.Body)))
}
