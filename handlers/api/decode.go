package api

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"recovery-inbox/internal/intake"
	"recovery-inbox/internal/platform/payload"
)

// rawInput is that of a route which takes nothing but a body.
type rawInput struct{ RawBody []byte }

// decode reads a request's body. encoding/json will not do: it matches names in any letter
// case, lets the last of two equal names win, and replaces invalid UTF-8, all without a word.
func decode[T any](body []byte) (decoded T, err error) {
	err = json.Unmarshal(intake.WithoutByteOrderMark(body), &decoded, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return decoded, syntaxProblem(syntax)
	}
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		return decoded, meaningProblem(meaning)
	}
	return decoded, err
}

// complaintError is a refusal by one of the types in a body. It completes a sentence that starts with the field.
type complaintError string

func (c complaintError) Error() string { return string(c) }

func syntaxProblem(err *jsontext.SyntacticError) *problem {
	path := slices.Collect(err.JSONPointer.Tokens())
	switch {
	case len(path) > payload.MaxDepth:
		return invalid(path[0], fmt.Sprintf("is nested more than %d levels deep", payload.MaxDepth))
	case errors.Is(err, jsontext.ErrDuplicateName):
		return invalid(fieldName(err.JSONPointer), "is given twice")
	}
	return fieldProblem(http.StatusBadRequest, fieldName(err.JSONPointer),
		fmt.Sprintf("is not valid JSON in UTF-8, at byte %d: %v", err.ByteOffset, err.Err))
}

func meaningProblem(err *json.SemanticError) *problem {
	field := fieldName(err.JSONPointer)
	if complaint, ok := errors.AsType[complaintError](err); ok {
		return invalid(field, string(complaint))
	}
	switch {
	case !errors.Is(err, json.ErrUnknownName):
		return invalid(field, "must be "+describeType(err.GoType))
	case field == "attempts" || field == "complete":
		return invalid(field, "belongs to report: use that route for a call that you made yourself")
	}
	return invalid(field, "is not a field of this request")
}

func describeType(expected reflect.Type) string {
	if expected == reflect.TypeFor[time.Time]() {
		return "a time with its zone, such as 2026-12-01T10:00:00Z"
	}
	switch expected.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Slice:
		return "an array"
	default:
		return "a JSON object"
	}
}

// fieldName turns /attempts/0/status into attempts[0].status, as the inbox names fields.
func fieldName(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "body"
	}
	var name strings.Builder
	for token := range pointer.Tokens() {
		if token != "" && strings.Trim(token, "0123456789") == "" {
			name.WriteString("[" + token + "]")
		} else {
			name.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}
