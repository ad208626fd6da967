// Package mask hides an operation's sensitive fields, and their echoes, in what pages show,
// and blanks credentials in what callers report.
package mask

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const hidden = "[hidden]"

// Masker hides the sensitive parts of one operation. The zero value hides nothing.
type Masker struct {
	paths  [][]string
	echoes echoes
}

// New prepares a masker for a payload whose fields at the dotted paths are sensitive.
// A path passes through arrays, and covers everything below it.
func New(payload []byte, paths []string) Masker {
	var m Masker
	for _, path := range paths {
		if names := splitPath(path); len(names) > 0 {
			m.paths = append(m.paths, names)
		}
	}
	return m.of(payload)
}

// of returns the masker of a payload with the same sensitive paths.
func (m Masker) of(payload []byte) Masker {
	m = Masker{paths: m.paths}
	if len(m.paths) == 0 {
		return m
	}
	var values []string
	m.rewrite(payload, func(field []byte) { values = appendValues(values, gjson.ParseBytes(field)) })
	m.echoes = newEchoes(values)
	return m
}

// JSON hides every field whose path ends in a sensitive one, and every echo of the payload's
// sensitive values. All other bytes stay as they are. Raw may hold several documents, one
// that breaks off, or no JSON at all.
func (m Masker) JSON(raw []byte) []byte {
	if len(m.paths) == 0 {
		return raw
	}
	if wellFormed(raw) {
		return m.rewrite(raw, func([]byte) {})
	}
	// Outside JSON an echo can span what looks like several tokens, so echoes go first.
	return m.rewrite([]byte(m.Text(string(raw))), func([]byte) {})
}

// Text hides echoes of the payload's sensitive values, also one that the text's end cuts short.
func (m Masker) Text(text string) string {
	return m.echoes.hideCutOff(m.echoes.hide(text))
}

func (m Masker) covers(path []string) bool {
	return slices.ContainsFunc(m.paths, func(sensitive []string) bool {
		return len(path) >= len(sensitive) && slices.Equal(path[len(path)-len(sensitive):], sensitive)
	})
}

// splitPath also reads flattened keys, such as "metadata[email]". Indexes are dropped,
// so that a path covers every element of an array.
func splitPath(path string) []string {
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	return slices.DeleteFunc(names, func(name string) bool { return strings.Trim(name, "0123456789#*") == "" })
}

func appendValues(values []string, field gjson.Result) []string {
	switch field.Type {
	case gjson.String:
		values = append(values, field.Str)
	case gjson.Number:
		values = append(values, field.Raw)
	case gjson.JSON:
		for _, child := range field.ForEach {
			values = appendValues(values, child)
		}
	case gjson.Null, gjson.True, gjson.False:
		// These are everywhere, and tell nothing away from their field.
	}
	return values
}

func wellFormed(raw []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	for {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}
