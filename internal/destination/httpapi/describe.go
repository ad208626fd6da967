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
	description.Payment, paymentProblem = readID(payload, a.shape.asked.payment)
	description.Reference, referenceProblem = readID(payload, a.shape.asked.match)
	amountProblem := a.shape.asked.describeAmount(&description, payload, request.Reported)
	description.Problem = cmp.Or(a.shape.missingField(payload), amountProblem, paymentProblem, referenceProblem)
	if err := a.problem(valuesOf(request), request.Payload); err != nil {
		description.Problem = cmp.Or(description.Problem, strings.TrimPrefix(err.Error(), "payload."))
	}
	if field := a.packing.keyField; field != "" {
		description.Key = cmp.Or(request.IdempotencyKey, document.Text(document.At(payload, field)))
	}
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

func (s shape) missingField(payload gjson.Result) string {
	for _, path := range s.required {
		if document.IsBlank(document.At(payload, path)) {
			return path + " is required"
		}
	}
	return ""
}

func (p paths) describeAmount(description *destination.Asked, payload gjson.Result, reported bool) (problem string) {
	if p.amount == "" {
		return ""
	}
	if reported && !document.At(payload, p.amount).Exists() {
		description.Unbounded = true
		return ""
	}
	currency := p.currencyOf(payload)
	if currency == "" && (p.majorUnits || !document.IsBlank(document.At(payload, p.currency))) {
		return p.currency + " must be an ISO 4217 currency code"
	}
	amount, err := p.amountOf(payload, currency)
	if err != nil {
		return p.amount + " " + err.Error()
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
	asked, unit := a.shape.asked, "In the currency's smallest unit: 3000 is EUR 30.00."
	if asked.majorUnits {
		unit = "In the currency's main unit: 30.00 is EUR 30.00."
	}
	fields := []destination.PayloadField{
		{Path: asked.match, Meaning: "Finds the result at the provider later, so it must be unique to this action. The operation's key will do."},
		{Path: asked.amount, Meaning: unit, Required: true},
		{Path: asked.currency, Type: "string", Meaning: "A three-letter currency code."},
		{Path: asked.payment, Meaning: "The id of the payment."},
	}
	for _, path := range a.shape.required {
		fields = append(fields, destination.PayloadField{Path: path, Required: true})
	}
	fields = slices.DeleteFunc(fields, func(field destination.PayloadField) bool { return field.Path == "" })
	return destination.Layout{Amount: asked.amount, MainUnits: asked.majorUnits, Currency: asked.currency, Reference: asked.match, Fields: fields}
}
