package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
)

// argumentsOf refuses a name that is unknown or repeated, since a model may believe that it had an effect.
func argumentsOf[T any](request *sdk.CallToolRequest) (arguments T, err error) {
	if len(request.Params.Arguments) == 0 {
		return arguments, nil
	}
	err = json.Unmarshal(request.Params.Arguments, &arguments, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return arguments, invalidAt(syntax.JSONPointer, "cannot be read: "+syntax.Err.Error())
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(err, json.ErrUnknownName) {
			return arguments, invalidAt(meaning.JSONPointer, "is not an argument of this tool")
		}
		return arguments, invalidAt(meaning.JSONPointer, "does not have the type that the tool's schema names")
	}
	return arguments, err
}

func invalidAt(pointer jsontext.Pointer, problem string) error {
	field := "arguments"
	if pointer != "" {
		field = fmt.Sprintf("%.200s", strings.Join(slices.Collect(pointer.Tokens()), "."))
	}
	return &inbox.FieldError{Field: field, Problem: problem}
}

type properties = map[string]*jsonschema.Schema

func text(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description}
}

// closedObject takes no members but those listed.
func closedObject(members properties, required ...string) *jsonschema.Schema {
	return &jsonschema.Schema{
		Type: "object", Properties: members, Required: required,
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
}

func payloadSchema(layout destination.Layout) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Description: "What the provider is sent. It may hold more than the fields listed."}
	for _, field := range layout.Fields {
		addField(schema, field)
	}
	return schema
}

func addField(schema *jsonschema.Schema, field destination.PayloadField) {
	for name := range strings.SplitSeq(field.Path, ".") {
		// A number may be an index or a name, so the schema stops short of it.
		if strings.Trim(name, "0123456789") == "" {
			return
		}
		if schema.Properties == nil {
			schema.Type, schema.Properties = "object", properties{}
		}
		if schema.Properties[name] == nil {
			schema.Properties[name] = &jsonschema.Schema{Title: name}
		}
		if field.Required && !slices.Contains(schema.Required, name) {
			schema.Required = append(schema.Required, name)
		}
		schema = schema.Properties[name]
	}
	schema.Type, schema.Description = cmp.Or(schema.Type, field.Type), cmp.Or(schema.Description, field.Meaning)
}
