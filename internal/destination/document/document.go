// Package document reads JSON payloads and replies exactly: no number passes through
// a float, and nothing is answered from a document that breaks off.
package document

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/platform/payload"
)

// Parse reads a whole JSON document. For anything else the result does not exist.
func Parse(raw []byte) gjson.Result {
	if raw = bytes.TrimPrefix(raw, []byte("\ufeff")); !json.Valid(raw) {
		return gjson.Result{}
	}
	return gjson.ParseBytes(bytes.TrimSpace(raw))
}

// ParseStrictly also refuses a key that is given twice: the inbox would approve the first
// amount and the provider might pay the second. Its error completes a sentence about the document.
func ParseStrictly(raw []byte) (gjson.Result, error) {
	if _, err := payload.Digest(raw); err != nil {
		return gjson.Result{}, err
	}
	return gjson.ParseBytes(raw), nil
}

// At returns the value at a dotted path, in which a number indexes an array and "." is the
// document itself. At the empty path there is nothing.
func At(root gjson.Result, path string) gjson.Result {
	switch path {
	case "":
		return gjson.Result{}
	case ".":
		return root
	}
	return root.Get(Path(path))
}

// Text returns a string, a number or a boolean as text. It is empty for anything else.
func Text(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	if value.Type == gjson.JSON || value.Type == gjson.Null {
		return ""
	}
	return value.Raw
}

// IsBlank reports whether a value is missing, null or a string of spaces.
func IsBlank(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Type == gjson.String && strings.TrimSpace(value.Str) == ""
}

// Equal reports whether two values are the same as JSON values, whatever their key order or spelling.
func Equal(a, b gjson.Result) bool {
	if a.Raw == b.Raw || a.Type == gjson.Null && b.Type == gjson.Null {
		return true
	}
	left, leftErr := payload.Digest([]byte(a.Raw))
	right, rightErr := payload.Digest([]byte(b.Raw))
	return leftErr == nil && rightErr == nil && left == right
}

// Path spells a dotted path for gjson and sjson, to which many other characters mean something.
func Path(dotted string) string { return strings.ReplaceAll(gjson.Escape(dotted), `\.`, ".") }
