package httpapi

import (
	"cmp"
	"slices"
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

func (a *api) Layout() destination.Layout {
	unit := "In the currency's smallest unit: 3000 is EUR 30.00."
	if a.shape.majorUnits {
		unit = "In the currency's main unit: 30.00 is EUR 30.00."
	}
	fields := []destination.PayloadField{
		{Path: a.shape.match, Meaning: "Finds the result at the provider later, so it must be unique to this action. The operation's key will do."},
		{Path: a.shape.amount, Meaning: unit, Required: true},
		{Path: a.shape.currency, Type: "string", Meaning: "A three-letter currency code."},
		{Path: a.shape.payment, Meaning: "The id of the payment."},
	}
	for _, path := range a.shape.required {
		fields = append(fields, destination.PayloadField{Path: path, Required: true})
	}
	fields = slices.DeleteFunc(fields, func(field destination.PayloadField) bool { return field.Path == "" })
	return destination.Layout{Amount: a.shape.amount, Reference: a.shape.match, Fields: fields}
}
