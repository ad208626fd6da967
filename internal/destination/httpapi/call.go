package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/setting"
)

// call is a compensation that the API itself carries out. The destination's promises about
// keys and lookups were made for another address, so it has none of them.
type call struct {
	destination.Base
	endpoint
	body destination.PayloadTemplate
}

// savedCall is a call's payload. It holds values and no URL, so that a stored
// payload neither chooses the host nor keeps a secret.
type savedCall struct {
	Values map[string]json.RawMessage `json:"values"`
	Body   json.RawMessage            `json:"body,omitempty"`
}

func readCall(offer *rules.Compensation, settings setting.Value, base destination.Base, shared *client, reference string) call {
	c := call{
		Base:     base.ForCompensator(rules.Contract{Repeatable: settings.Get("gone_is_done").Bool(false)}),
		endpoint: shared.readEndpoint(settings),
		body:     destination.ReadPayloadTemplate(settings.Get("payload")),
	}
	offer.Cleanup = offer.Undoes && c.Contract().Repeatable && c.goesBy(reference)
	offer.Removes = offer.Undoes && c.method == http.MethodDelete || offer.Cleanup
	return c
}

// goesBy reports whether the call needs no provider id, and has the reference in its URL.
// Without a lookup to name the reference, any field of the payload is taken for it.
func (c call) goesBy(reference string) bool {
	inURL := destination.Placeholders(c.address.path + "?" + c.address.query)
	if slices.Contains(slices.Concat(inURL, destination.Placeholders(string(c.body))), "provider_id") {
		return false
	}
	return slices.ContainsFunc(inURL, func(name string) bool {
		path, inPayload := strings.CutPrefix(name, "payload.")
		return inPayload && (reference == "" || path == reference)
	})
}

func (c call) Prepare(subject destination.Subject) (destination.Followup, error) {
	// The body's values are saved by name too, so that a sensitive one is masked wherever it went.
	saved := savedCall{Values: map[string]json.RawMessage{}}
	values := func(name string) gjson.Result {
		value := subject.Value(name)
		saved.Values[name] = json.RawMessage(value.Raw)
		return value
	}
	shown, err := c.address.shown(values)
	if err != nil {
		return destination.Followup{}, err
	}
	if saved.Body, err = c.body.Fill(values); err != nil {
		return destination.Followup{}, err
	}
	summary := c.method + " " + c.wire.Secrets.Blank(shown)
	if len(saved.Body) > 0 {
		summary += " " + string(saved.Body)
	}
	payload, err := json.Marshal(saved)
	return destination.Followup{Payload: payload, Summary: summary}, err
}

func (c call) Describe(request destination.Request) (destination.Description, error) {
	payload, err := parseSavedCall(request)
	if err != nil {
		return destination.Description{}, err
	}
	var description destination.Description
	// The configured URL may have changed since the call was prepared.
	if _, problem := c.address.fill(savedValues(payload)); problem != nil {
		description.Problem = problem.Error()
	}
	return description, nil
}

func (c call) Send(ctx context.Context, request destination.Request) destination.Exchange {
	payload, err := parseSavedCall(request)
	if err != nil {
		return destination.Exchange{Failure: err.Error()}
	}
	return c.send(ctx, savedValues(payload), request.IdempotencyKey, []byte(document.At(payload, "body").Raw))
}

// Read gives the effect no id, because the one in the reply belongs to the operation that is compensated.
func (c call) Read(_ destination.Request, exchange destination.Exchange, now time.Time) rules.Reply {
	reply := c.readStatus(exchange, now)
	gone := exchange.Status == http.StatusNotFound || exchange.Status == http.StatusGone
	switch {
	case gone && c.Contract().Repeatable:
		return destination.WithEffect(reply, rules.Effect{Status: rules.EffectApplied, ProviderStatus: "gone"})
	case exchange.Succeeded() && !exchange.Truncated && !isMarkup(exchange):
		return destination.WithEffect(reply, rules.Effect{Status: rules.EffectApplied})
	default:
		return reply
	}
}

func (call) Lookup(context.Context, destination.Request, []string) (destination.Listing, error) {
	return destination.Listing{}, destination.ErrNoLookup
}

// parseSavedCall refuses what was approved as a task for a person, before the configuration made a call of that name.
func parseSavedCall(request destination.Request) (gjson.Result, error) {
	payload, err := parsePayload(request)
	if err == nil && !payload.Get("values").IsObject() {
		err = &destination.FieldError{Field: "payload", Problem: "was approved as a task for a person, not as a call"}
	}
	return payload, err
}

func savedValues(payload gjson.Result) destination.Values {
	values := payload.Get("values").Map()
	return func(name string) gjson.Result { return values[name] }
}
