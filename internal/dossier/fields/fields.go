// Package fields shows a payload as labelled values, with its money in its currency, and writes what a person
// types into them back into the payload's exact text. Only what a destination declares to be money is taken for it.
package fields

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
)

// deepest bounds a label. What is nested further is one field, shown as it is written.
const deepest = 8

var (
	wordGap   = regexp.MustCompile(`[\s_.\[\]-]+`)
	camelHump = regexp.MustCompile(`\p{Ll}\p{Lu}\p{Ll}`)
)

// Schema is what is known of the payloads for one destination.
type Schema struct {
	layout  destination.Layout
	amounts destination.Amounts
	// writer is nil where a payload takes more than a payment and an amount.
	writer destination.PayloadWriter
	// currency is that of a payload that names none. It is empty if it is not known.
	currency string
}

// For takes the currency that the request or the payment names, if either does.
func For(target destination.Destination, currency string) Schema {
	schema := Schema{amounts: target.Amounts(), currency: currency}
	if configured, ok := target.(destination.Configured); ok {
		schema.layout = configured.Layout()
	}
	schema.writer, _ = target.(destination.PayloadWriter)
	return schema
}

// Field is one value of a payload.
type Field struct {
	// Group names the object or list that holds it, and is empty at the top: "Transactions 1".
	Group, Label string
	// Text is the value as people read it. Note says what the text cannot: "empty".
	Text, Note string

	path  []string
	value gjson.Result
}

// Title is the label with its group.
func (f Field) Title() string {
	if f.Group == "" {
		return f.Label
	}
	return f.Group + " › " + f.Label
}

// Read returns a payload's first fields in their order, and whether it has more. Text that is no JSON is one field.
func (s Schema) Read(payload []byte, most int) (fields []Field, more bool) {
	if !json.Valid(payload) {
		return []Field{{Label: "Text", Text: string(payload)}}, false
	}
	root := gjson.ParseBytes(payload)
	more = !eachLeaf(root, nil, func(path []string, value gjson.Result) bool {
		if len(fields) == most {
			return false
		}
		fields = append(fields, s.field(path, value, s.currencyAt(root, path)))
		return true
	})
	tellApart(fields)
	return fields, more
}

// In returns the field that a payload has, or lacks, at a dotted path.
func (s Schema) In(payload []byte, dotted string) Field {
	return s.As(payload, dotted, valueAt(gjson.ParseBytes(payload), strings.Split(dotted, ".")))
}

// As reads a value as if the payload had it at the dotted path.
func (s Schema) As(payload []byte, dotted string, value gjson.Result) Field {
	path := strings.Split(dotted, ".")
	return s.field(path, value, s.currencyAt(gjson.ParseBytes(payload), path))
}

func (s Schema) field(path []string, value gjson.Result, currency string) Field {
	field := Field{path: path, value: value}
	field.Group, field.Label = s.label(path)
	switch {
	case !value.Exists():
		field.Note = "absent"
	case value.Type == gjson.Null:
		field.Note = "no value"
	case value.Raw == `""`, value.Type == gjson.JSON && isEmpty(value):
		field.Note = "empty"
	case value.Type == gjson.String && strings.TrimSpace(value.Str) == "":
		field.Note = "only spaces"
	case value.IsBool():
		field.Text = map[bool]string{true: "Yes", false: "No"}[value.Bool()]
	case s.isMoney(path):
		field.Text, field.Note = s.moneyText(value, currency)
	default:
		field.Text = textOf(value)
	}
	return field
}

func textOf(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}

// label has the same words at every provider for the payment and the money.
func (s Schema) label(path []string) (group, label string) {
	switch {
	case len(path) == 0:
		return "", "Value"
	case isAmong(path, s.layout.Payment...):
		return "", "Payment"
	case isAmong(path, s.layout.Amount) && !isAmong(path, s.layout.OtherAmounts...):
		return "", "Amount"
	case isAmong(path, s.layout.Currency):
		return "", "Currency"
	}
	var labels []string
	for _, name := range path {
		// People count a list's items from one. A longer number is more likely an id.
		place, err := strconv.Atoi(name)
		switch {
		case err != nil || place < 0 || len(name) > 3 || strconv.Itoa(place) != name:
			labels = append(labels, labelOf(name))
		case len(labels) == 0:
			labels = append(labels, "Item "+strconv.Itoa(place+1))
		default:
			labels[len(labels)-1] += " " + strconv.Itoa(place+1)
		}
	}
	return strings.Join(labels[:len(labels)-1], " › "), labels[len(labels)-1]
}

// labelOf makes "Site id" of site_id or siteId.
func labelOf(name string) string {
	const longest = 60
	if strings.HasPrefix(name, "[hidden") {
		return name
	}
	words := camelHump.ReplaceAllStringFunc(name, func(hump string) string {
		letters := []rune(hump)
		return string([]rune{letters[0], ' ', unicode.ToLower(letters[1]), letters[2]})
	})
	letters := []rune(cmp.Or(strings.TrimSpace(wordGap.ReplaceAllString(words, " ")), strconv.Quote(name)))
	letters[0] = unicode.ToUpper(letters[0])
	if len(letters) > longest {
		return string(letters[:longest]) + "…"
	}
	return string(letters)
}

// tellApart adds their own names to fields that would have the same label.
func tellApart(fields []Field) {
	count := map[string]int{}
	for _, field := range fields {
		count[field.Title()]++
	}
	for i, field := range fields {
		if count[field.Title()] > 1 {
			fields[i].Label += " (" + strings.Join(field.path, ".") + ")"
		}
	}
}

// isAmong compares name by name, so that a name with a dot in it does not pass for a path.
func isAmong(path []string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern != "" && slices.EqualFunc(strings.Split(pattern, "."), path, func(want, got string) bool { return want == got || want == "*" })
	})
}
