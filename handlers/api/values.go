package api

import (
	"bytes"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recovery-inbox/internal/platform/payload"
)

// exactJSON is a value with the very bytes that the caller wrote. Null leaves it nil.
type exactJSON []byte

func (e *exactJSON) UnmarshalJSON(raw []byte) error {
	if jsontext.Value(raw).Kind() != 'n' {
		*e = bytes.Clone(raw)
	}
	return nil
}

func (exactJSON) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
}

// label is a string that workflow tools may write as a number. Its digits are kept as written.
type label string

func (l *label) UnmarshalJSON(raw []byte) error {
	switch jsontext.Value(raw).Kind() {
	case '0':
		*l = label(raw)
		return nil
	case '"', 'n':
		return json.Unmarshal(raw, (*string)(l))
	default:
		return complaintError("must be a string or a number")
	}
}

func (label) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}}}
}

// replyBody is a reply's text, or the JSON that the caller's HTTP client has already parsed it into.
type replyBody string

func (b *replyBody) UnmarshalJSON(raw []byte) error {
	if kind := jsontext.Value(raw).Kind(); kind == '"' || kind == 'n' {
		return json.Unmarshal(raw, (*string)(b))
	}
	if _, err := payload.Digest(raw); err != nil {
		return complaintError(err.Error())
	}
	*b = replyBody(raw)
	return nil
}

func (replyBody) Schema(huma.Registry) *huma.Schema { return &huma.Schema{} }

// headerValues is one value or a list, as Node and Go each give headers.
type headerValues []label

func (h *headerValues) UnmarshalJSON(raw []byte) error {
	if kind := jsontext.Value(raw).Kind(); kind != '[' && kind != 'n' {
		raw = []byte("[" + string(raw) + "]")
	}
	if json.Unmarshal(raw, (*[]label)(h)) != nil {
		return complaintError("must be a string, or an array of strings")
	}
	return nil
}

func (headerValues) Schema(registry huma.Registry) *huma.Schema {
	one := label("").Schema(registry)
	return &huma.Schema{OneOf: []*huma.Schema{one, {Type: huma.TypeArray, Items: one}}}
}
