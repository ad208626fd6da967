package sandbox

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	paypalCurrencies = currencies{none: "HUF JPY TWD"}
	paypalCustomID   = regexp.MustCompile(`^[A-Za-z0-9_.,-]{1,127}$`)
	paypalStatuses   = map[RefundStatus]string{
		RefundPending: "PENDING", RefundRequiresAction: "PENDING", RefundSucceeded: "COMPLETED", RefundFailed: "FAILED", RefundCanceled: "CANCELLED",
	}
	paypalErrors = map[int][2]string{
		400: {"INVALID_REQUEST", "Request is not well-formed, syntactically incorrect, or violates schema."},
		401: {"AUTHENTICATION_FAILURE", "Authentication failed due to missing authorization header, or invalid authentication credentials."},
		404: {"RESOURCE_NOT_FOUND", "The specified resource does not exist."},
		409: {"RESOURCE_CONFLICT", "The server has detected a conflict while processing this request."},
		422: {"UNPROCESSABLE_ENTITY", "The requested action could not be performed, semantically incorrect, or failed business validation."},
		429: {"RATE_LIMIT_REACHED", "Too many requests. Blocked due to rate limiting."},
		500: {"INTERNAL_SERVER_ERROR", "An internal server error occurred."},
		503: {"SERVICE_UNAVAILABLE", "Service Unavailable."},
	}
)

// paypalDialect is Payments v2. A charge is a capture, and its PaymentIntent is the order.
type paypalDialect struct{}

func (paypalDialect) manners() manners {
	return manners{apiKey: "sandbox-paypal-secret", requestID: "Paypal-Debug-Id", longestKey: 38, retention: 45 * 24 * time.Hour, forgetsRefusals: true}
}

func (d paypalDialect) settings(url string) string {
	return fmt.Sprintf("url: %q, client_id: %s, client_secret: %s, webhook_id: %s", url, ClientID, d.manners().apiKey, paypalWebhookID)
}

func (d paypalDialect) payload(charge Charge, amount int64) object {
	return object{"payment": charge.ID, "amount": d.money(amount, charge.Currency)}
}

func (paypalDialect) newPayment() (id, other string) { return rand.Text()[:17], rand.Text()[:17] }

func (paypalDialect) newRefundID(*chargeEntry) string { return rand.Text()[:17] }

func (paypalDialect) identify(r *Request) {
	r.IdempotencyKey = r.Header.Get("PayPal-Request-Id")
	switch r.Path {
	case "/v1/oauth2/token":
		r.role = asksForToken
	case "/v1/notifications/verify-webhook-signature":
		r.role = looksUp
	}
}

func (paypalDialect) authenticates(p *Provider, c call) bool {
	return c.role == asksForToken || p.honoursToken(c.bearer())
}

func (d paypalDialect) route(p *Provider, c call) task {
	switch {
	case c.is("POST /v1/oauth2/token"):
		return task{run: func() reply { return d.token(p, c) }}
	case c.is("POST /v2/payments/captures/*/refund"):
		return d.createRefund(p, c)
	case c.is("GET /v2/payments/captures/*"):
		return readOne(p.ledger.charges[c.segment(3)], d.missing(), d.capture)
	case c.is("GET /v2/payments/refunds/*"):
		return readOne(p.ledger.refundsByID[c.segment(3)], d.missing(), d.refund)
	case c.is("GET /v2/checkout/orders/*"):
		return readOne(p.ledger.intents[c.segment(3)], d.missing(), func(charge *chargeEntry) object { return d.order(p, charge) })
	case c.is("GET /v1/reporting/transactions"):
		return task{run: func() reply { return d.search(p, c) }}
	case c.is("POST /v1/notifications/verify-webhook-signature"):
		return answerWith(d.verify(c))
	}
	return refuse(d.complain(unknownPath, ""))
}

func (d paypalDialect) complain(about trouble, message string) reply {
	switch about {
	case invalidRequest:
		return d.refusal(http.StatusBadRequest, "INVALID_PARAMETER_SYNTAX", message)
	case keyTooLong:
		return d.refusal(http.StatusBadRequest, "INVALID_STRING_LENGTH", "PayPal-Request-Id is too long.")
	case keyInUse, keyMismatch:
		return d.refusal(http.StatusConflict, "PREVIOUS_REQUEST_IN_PROGRESS", "A previous request on this resource is currently in progress. "+
			"Please wait for sometime and try again. It is best to space out the initial and the subsequent request(s) to avoid receiving this error.")
	default:
		return d.refusal(plainTroubles[about].status, "", "")
	}
}

func (paypalDialect) refusal(status int, issue, description string) reply {
	body := object{"name": paypalErrors[status][0], "message": paypalErrors[status][1], "debug_id": rand.Text()[:13]}
	if issue != "" {
		body["details"] = []object{{"issue": issue, "description": description}}
	}
	return jsonReply(status, body)
}

func (d paypalDialect) missing() reply {
	return d.refusal(http.StatusNotFound, "INVALID_RESOURCE_ID", "Specified resource ID does not exist. Please check the resource ID and try again.")
}

func (paypalDialect) token(p *Provider, c call) reply {
	id, secret, _ := (&http.Request{Header: c.Header}).BasicAuth()
	switch {
	case !p.knowsClient(id, secret):
		return jsonReply(http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "Client Authentication failed"})
	case c.Form().Get("grant_type") != "client_credentials":
		return jsonReply(http.StatusBadRequest, object{"error": "unsupported_grant_type", "error_description": "unsupported grant_type"})
	}
	token := p.issueToken("A21AA", secret, 9*time.Hour)
	token["token_type"] = "Bearer"
	return jsonReply(http.StatusOK, token)
}

type paypalRefundRequest struct {
	Amount *struct {
		Value    string `json:"value"`
		Currency string `json:"currency_code"`
	} `json:"amount"`
	CustomID    string `json:"custom_id"`
	InvoiceID   string `json:"invoice_id"`
	NoteToPayer string `json:"note_to_payer"`
}

func (d paypalDialect) createRefund(p *Provider, c call) task {
	var asked paypalRefundRequest
	charge := p.ledger.charges[c.segment(3)]
	switch {
	case !c.decodes(&asked):
		return refuse(d.complain(invalidRequest, "The request JSON is not well formed."))
	case asked.CustomID != "" && !paypalCustomID.MatchString(asked.CustomID):
		return refuse(d.complain(invalidRequest, "custom_id does not conform to the expected format."))
	case charge == nil:
		return refuse(d.missing())
	}
	answer := func(status int, refund *refundEntry) reply {
		body := d.refund(refund)
		if !strings.Contains(c.Header.Get("Prefer"), "return=representation") {
			body = object{"id": body["id"], "status": body["status"], "links": body["links"]}
		}
		return jsonReply(status, body).changing(refund.ID)
	}
	return task{
		// PayPal does not say that it compares parameters, so the sandbox takes the worse case: it does not.
		fingerprint: "refund",
		run: func() reply {
			draft, issue, description := d.draft(p, charge, asked)
			if issue != "" {
				return d.refusal(http.StatusUnprocessableEntity, issue, description)
			}
			return answer(http.StatusCreated, p.enterRefund(charge, c.plan.shape(draft), c.Request))
		},
		repeat: func(first reply) reply {
			if first.status != http.StatusCreated {
				return first
			}
			return answer(http.StatusOK, p.ledger.refundsByID[first.changed])
		},
	}
}

// draft asks for all that is left where the request has no amount.
func (paypalDialect) draft(p *Provider, charge *chargeEntry, asked paypalRefundRequest) (draft Refund, issue, description string) {
	draft = Refund{Amount: charge.left(), Reference: asked.CustomID, Metadata: map[string]string{"invoice_id": asked.InvoiceID, "note_to_payer": asked.NoteToPayer}}
	exact := true
	if asked.Amount != nil {
		draft.Amount, exact = paypalCurrencies.parse(asked.Amount.Value, charge.Currency)
	}
	sameInvoice := func(other *refundEntry) bool { return other.Metadata["invoice_id"] == asked.InvoiceID }
	switch {
	case asked.Amount != nil && asked.Amount.Currency != charge.currencyCode():
		return draft, "REFUND_CAPTURE_CURRENCY_MISMATCH", "Refund must be in the same currency as the capture"
	case !exact:
		return draft, "DECIMAL_PRECISION", "The amount has more decimals than its currency."
	case charge.Disputed:
		return draft, "REFUND_NOT_PERMITTED_DUE_TO_CHARGEBACK", "Refunds are not allowed on this capture due to a chargeback on the card or bank. Please contact the payee to resolve the chargeback."
	case charge.left() <= 0:
		return draft, "CAPTURE_FULLY_REFUNDED", "The capture has already been fully refunded"
	case draft.Amount == 0:
		return draft, "CANNOT_BE_ZERO_OR_NEGATIVE", "The amount must be greater than zero."
	case draft.Amount > charge.left():
		return draft, "REFUND_AMOUNT_EXCEEDED", "The refund amount must be less than or equal to the capture amount that has not yet been refunded."
	case asked.InvoiceID != "" && slices.ContainsFunc(p.ledger.refunds, sameInvoice):
		return draft, "DUPLICATE_INVOICE_ID", "Invoice ID was previously used to refund a capture."
	}
	return draft, "", ""
}

func (paypalDialect) money(minor int64, currency string) object {
	return object{"value": paypalCurrencies.format(minor, currency), "currency_code": strings.ToUpper(currency)}
}

// links name a host that does not exist, so that a client which follows one is found out.
func (paypalDialect) links(self, up string) []object {
	const host = "https://api.paypal.invalid"
	return []object{{"rel": "self", "method": "GET", "href": host + self}, {"rel": "up", "method": "GET", "href": host + up}}
}

func (d paypalDialect) refund(r *refundEntry) object {
	return object{
		"id": r.ID, "status": paypalStatuses[r.Status], "amount": d.money(r.Amount, r.Currency),
		"custom_id": r.Reference, "invoice_id": r.Metadata["invoice_id"], "note_to_payer": r.Metadata["note_to_payer"],
		"create_time": timestamp(r.Created), "update_time": timestamp(r.updated), "acquirer_reference_number": r.BankReference,
		"links": d.links("/v2/payments/refunds/"+r.ID, "/v2/payments/captures/"+r.Charge),
	}.withoutBlanks()
}

func (d paypalDialect) capture(charge *chargeEntry) object {
	status := "COMPLETED"
	if charge.left() <= 0 {
		status = "REFUNDED"
	} else if charge.refunded > 0 {
		status = "PARTIALLY_REFUNDED"
	}
	capture := object{
		"id": charge.ID, "status": status, "amount": d.money(charge.Amount, charge.Currency), "final_capture": true,
		"supplementary_data": object{"related_ids": object{"order_id": charge.PaymentIntent}},
		"create_time":        timestamp(charge.Created), "update_time": timestamp(charge.updated),
		"links": d.links("/v2/payments/captures/"+charge.ID, "/v2/checkout/orders/"+charge.PaymentIntent),
	}
	if charge.Disputed {
		capture["status"], capture["status_details"] = "PENDING", object{"reason": "CHARGEBACK"}
	}
	return capture
}

// order has no list of refunds until there is one.
func (d paypalDialect) order(p *Provider, charge *chargeEntry) object {
	capture := d.capture(charge)
	delete(capture, "supplementary_data")
	payments := object{"captures": []object{capture}}
	if refunds := p.caughtUp(charge.refunds); len(refunds) > 0 {
		payments["refunds"] = each(refunds, d.refund)
	}
	given, surname, _ := strings.Cut(charge.PayerName, " ")
	return object{
		"id": charge.PaymentIntent, "intent": "CAPTURE", "status": "COMPLETED", "create_time": timestamp(charge.Created),
		"payer":          object{"email_address": charge.PayerEmail, "name": object{"given_name": given, "surname": surname}.withoutBlanks()}.withoutBlanks(),
		"purchase_units": []object{{"reference_id": "default", "amount": d.money(charge.Amount+charge.Uncaptured, charge.Currency), "payments": payments}},
	}
}
