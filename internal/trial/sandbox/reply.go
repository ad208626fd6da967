package sandbox

import (
	"encoding/json"
	"maps"
	"net/http"
)

// dialect is one of the two APIs, which word their errors and treat keys differently.
type dialect int

const (
	stripeAPI dialect = iota
	recordAPI
)

// reply is an answer, ready to be written or stored under a key.
type reply struct {
	status int
	header http.Header
	body   []byte
	// raw is set for a reply that is not in the provider's own words, and so has no Request-Id.
	raw bool
	// changed is the id of the refund or record that the request changed, if any.
	changed string
}

func jsonReply(status int, body any) reply {
	return reply{
		status: status,
		header: http.Header{"Content-Type": {"application/json"}},
		body:   mustJSON(body),
	}
}

func (r reply) withHeader(name, value string) reply {
	r.header = r.header.Clone()
	r.header.Set(name, value)
	return r
}

func (r reply) changing(id string) reply {
	r.changed = id
	return r
}

func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header.Clone())
	w.WriteHeader(r.status)
	// A client that has gone is one more lost reply.
	_, _ = w.Write(r.body)
}

// apiError is a refusal. Only Stripe's have a type.
type apiError struct {
	status  int
	Type    string `json:"type,omitempty"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	Param   string `json:"param,omitempty"`
}

func (e *apiError) Error() string { return e.Message }

func (e *apiError) reply() reply {
	return jsonReply(e.status, map[string]*apiError{"error": e})
}

func (d dialect) refusal(status int, code, message string) *apiError {
	refusal := &apiError{status: status, Code: code, Message: message}
	switch {
	case d == recordAPI:
	case status >= http.StatusInternalServerError:
		refusal.Type = "api_error"
	default:
		refusal.Type = "invalid_request_error"
	}
	return refusal
}

// invalid refuses a request for what it says.
func (d dialect) invalid(param, code, message string) *apiError {
	status := http.StatusBadRequest
	if d == recordAPI {
		status = http.StatusUnprocessableEntity
	}
	refusal := d.refusal(status, code, message)
	refusal.Param = param
	return refusal
}

func (d dialect) missing(kind, id string) *apiError {
	return d.refusal(http.StatusNotFound, "resource_missing", "No such "+kind+": '"+id+"'")
}

func (d dialect) unauthorized() reply {
	return d.refusal(http.StatusUnauthorized, "", "Invalid API Key provided.").reply()
}

func (d dialect) internalError() reply {
	answer := d.refusal(http.StatusInternalServerError, "", "An unknown error occurred.").reply()
	if d == stripeAPI {
		return answer.withHeader("Stripe-Should-Retry", "false")
	}
	return answer
}

// mustJSON encodes this package's own types, for which a failure is a bug.
func mustJSON(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// nullable is a string that is null on the wire when empty.
type nullable string

// MarshalJSON implements json.Marshaler.
func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}
