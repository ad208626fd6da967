package api

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recovery-inbox/internal/intake"
	"recovery-inbox/internal/platform/payload"
)

// fieldKind says what JSON a form field's text becomes.
type fieldKind int

const (
	textField fieldKind = iota + 1
	listField
	yesNoField
	numberField
	jsonField
)

var (
	formFields = map[string]fieldKind{
		"key": textField, "destination": textField, "account": textField, "currency": textField, "title": textField,
		"owner": textField, "callback_url": textField, "after": listField, "complete": yesNoField, "separate": yesNoField, "payload": jsonField,
		"customer.id": textField, "customer.name": textField, "customer.email": textField,
		"request.id": textField, "request.received_at": textField, "request.url": textField,
		"decision.eligible": yesNoField, "decision.policy_version": textField, "decision.facts": jsonField,
		"workflow.name": textField, "workflow.version": textField, "workflow.execution_id": textField,
		"workflow.step": textField, "workflow.url": textField,
		"attempt.id": textField, "attempt.started_at": textField, "attempt.idempotency_key": textField,
		"attempt.status": numberField, "attempt.error": textField, "attempt.body": textField,
	}
	// openFields are followed by names of the caller's own.
	openFields = []string{"payload.", "decision.facts.", "attempt.headers."}
	yesOrNo    = map[string]bool{"true": true, "yes": true, "1": true, "false": false, "no": false, "0": false}
	digits     = regexp.MustCompile(`^(0|[1-9]\d*)(\.\d+)?$`)
)

// formObject is a JSON object in the making. Its members are strings, lists, raw JSON and other objects.
type formObject map[string]any

// formAsJSON writes a form as the JSON that says the same, so that one reader checks both.
func formAsJSON(fields []intake.Field, amountField func(destination string) string) ([]byte, error) {
	root, amount := formObject{}, ""
	for _, field := range fields {
		if field.Name == "destination" && field.Value != "" {
			amount = "payload." + amountField(field.Value)
		}
	}
	var after []string
	for _, field := range fields {
		kind := formFields[field.Name]
		if slices.ContainsFunc(openFields, func(start string) bool { return strings.HasPrefix(field.Name, start) }) {
			kind = textField
		}
		if field.Name == amount && digits.MatchString(field.Value) {
			kind = numberField
		}
		switch {
		case kind == 0:
			return nil, invalid(field.Name, "is not a field of this request")
		case strings.TrimSpace(field.Value) == "":
		case kind == listField:
			after = append(after, field.Value)
			root[field.Name] = after
		default:
			if err := root.set(field, kind); err != nil {
				return nil, err
			}
		}
	}
	if attempt, given := root["attempt"]; given {
		root["attempts"] = []any{attempt}
		delete(root, "attempt")
	}
	return json.Marshal(root, json.Deterministic(true), jsontext.PreserveRawStrings(true))
}

func (o formObject) set(field intake.Field, kind fieldKind) error {
	path := strings.Split(field.Name, ".")
	if slices.Contains(path, "") || len(path) > payload.MaxDepth {
		return invalid(field.Name, fmt.Sprintf("must be at most %d names, joined by single dots", payload.MaxDepth))
	}
	last := len(path) - 1
	for depth, name := range path[:last] {
		if o[name] == nil {
			o[name] = formObject{}
		}
		inner, ok := o[name].(formObject)
		if !ok {
			return invalid(field.Name, "cannot be given beside "+strings.Join(path[:depth+1], "."))
		}
		o = inner
	}
	if o[path[last]] != nil {
		return invalid(field.Name, "is given twice, or both whole and in parts")
	}
	value, err := formValue(field, kind)
	o[path[last]] = value
	return err
}

func formValue(field intake.Field, kind fieldKind) (any, error) {
	trimmed := strings.TrimSpace(field.Value)
	switch kind {
	case yesNoField:
		if value, known := yesOrNo[strings.ToLower(trimmed)]; known {
			return value, nil
		}
		return nil, invalid(field.Name, "must be true or false")
	case numberField:
		if !digits.MatchString(trimmed) {
			return nil, invalid(field.Name, "must be a whole number, or empty")
		}
		return jsontext.Value(trimmed), nil
	case jsonField:
		if !jsontext.Value(trimmed).IsValid() {
			return nil, invalid(field.Name, "is not valid JSON with each name once: send its parts as "+field.Name+".NAME instead")
		}
		return jsontext.Value(trimmed), nil
	default:
		return field.Value, nil
	}
}

func formSchema() *huma.Schema {
	schema := &huma.Schema{
		Type: huma.TypeObject, Required: []string{"key", "destination"}, Properties: map[string]*huma.Schema{},
		AdditionalProperties: &huma.Schema{Type: huma.TypeString},
		Description:          "The JSON's fields, named with dots. Also " + strings.Join(openFields, "NAME, ") + "NAME. An empty value is the same as none.",
	}
	for name := range formFields {
		schema.Properties[name] = &huma.Schema{Type: huma.TypeString}
	}
	schema.Properties["after"] = &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}}
	return schema
}
