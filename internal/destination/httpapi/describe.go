package httpapi

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/platform/input"
)

func (a *api) Describe(request destination.Request) (destination.Asked, error) {
	payload, err := parsePayload(request)
	if err != nil {
		return destination.Asked{}, err
	}
	var description destination.Asked
	var paymentProblem, referenceProblem string
	description.Payment, paymentProblem = readID(payload, a.shape.payment)
	description.Reference, referenceProblem = readID(payload, a.shape.match)
	amountProblem := a.shape.describeAmount(&description, payload, request.Reported)
	description.Problem = cmp.Or(a.shape.missingField(payload), amountProblem, paymentProblem, referenceProblem, a.addressProblem(request))
	return description, nil
}

func parsePayload(request destination.Request) (gjson.Result, error) {
	if request.Account != "" {
		return gjson.Result{}, &input.FieldError{Field: "account", Problem: "cannot be chosen at this destination"}
	}
	payload, err := document.ParseStrictly(request.Payload)
	if err != nil {
		return gjson.Result{}, &input.FieldError{Field: "payload", Problem: err.Error()}
	}
	return payload, nil
}

func (a *api) addressProblem(request destination.Request) string {
	if _, err := a.address.fill(valuesOf(request)); err != nil {
		return strings.TrimPrefix(err.Error(), "payload.")
	}
	return ""
}

func (s shape) missingField(payload gjson.Result) string {
	for _, path := range s.required {
		if document.IsBlank(document.At(payload, path)) {
			return path + " is required"
		}
	}
	return ""
}

func (s shape) describeAmount(description *destination.Asked, payload gjson.Result, reported bool) (problem string) {
	if s.amount == "" {
		return ""
	}
	if reported && !document.At(payload, s.amount).Exists() {
		description.Unbounded = true
		return ""
	}
	currency := s.currencyOf(payload)
	if currency == "" && (s.majorUnits || !document.IsBlank(document.At(payload, s.currency))) {
		return s.currency + " must be an ISO 4217 currency code"
	}
	amount, err := s.amountOf(payload, currency)
	if err != nil {
		return s.amount + " " + err.Error()
	}
	description.Amount = &amount
	return ""
}

// readID reads a field that may be left out.
func readID(payload gjson.Result, path string) (id, problem string) {
	value := document.At(payload, path)
	if document.IsBlank(value) {
		return "", ""
	}
	if id = document.Text(value); !destination.IsID(id) {
		return "", path + " must be a number or one line of at most 255 characters"
	}
	return id, ""
}
