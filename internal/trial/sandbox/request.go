package sandbox

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// maxBody leaves room for the inbox's largest payload after form encoding has tripled it.
const maxBody = 8 << 20

// Request is one request as it arrived, whatever then became of it.
type Request struct {
	// ID is sent back as the Request-Id header.
	ID             string
	Time           time.Time
	Method         string
	Path           string
	RawQuery       string
	IdempotencyKey string
	// Account is the Stripe-Account header, empty for the platform's own account.
	Account string
	Header  http.Header
	Body    []byte
	// Fault names the fault that the request met, if any.
	Fault string
}

// ReadsPayment reports whether the request asks for a charge or a payment intent.
func (r Request) ReadsPayment() bool {
	return strings.HasPrefix(r.Path, "/v1/charges/") || strings.HasPrefix(r.Path, "/v1/payment_intents/")
}

// IsWrite reports whether the request asks for a change. All others are lookups.
func (r Request) IsWrite() bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead
}

// Form reads the body as a Stripe request's parameters, leaving out malformed ones.
func (r Request) Form() url.Values {
	form, _ := url.ParseQuery(string(r.Body))
	return form
}

func (r Request) clone() Request {
	r.Header = r.Header.Clone()
	r.Body = bytes.Clone(r.Body)
	return r
}

// Requests returns every request received, oldest first.
func (p *Provider) Requests() []Request {
	return copiesWhere(p, &p.requests, func(Request) bool { return true })
}

// Writes returns the requests that asked for a change, replayed and failed ones included.
func (p *Provider) Writes() []Request {
	return copiesWhere(p, &p.requests, Request.IsWrite)
}

// Lookups returns the requests that only read.
func (p *Provider) Lookups() []Request {
	return copiesWhere(p, &p.requests, func(r Request) bool { return !r.IsWrite() })
}

// readRequest reads the whole body, after which net/http notices a client that goes away.
func readRequest(w http.ResponseWriter, r *http.Request, now time.Time) (Request, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	return Request{
		ID:             newID("req"),
		Time:           now,
		Method:         r.Method,
		Path:           r.URL.Path,
		RawQuery:       r.URL.RawQuery,
		IdempotencyKey: r.Header.Get("Idempotency-Key"),
		Account:        r.Header.Get("Stripe-Account"),
		Header:         r.Header.Clone(),
		Body:           body,
	}, err
}
