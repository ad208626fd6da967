package stripe

import (
	"fmt"
	"net/url"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/platform/input"
)

// form is a payload under the names that Stripe will see, such as "metadata[order]". Everything is
// read from it and not from the JSON, so that what is checked is what is sent, nested or flat.
type form map[string]gjson.Result

func parseForm(payload []byte) (form, error) {
	root, err := document.ParseStrictly(payload)
	if err != nil {
		return nil, &input.FieldError{Field: "payload", Problem: err.Error()}
	}
	if !root.IsObject() {
		return nil, &input.FieldError{Field: "payload", Problem: "must be a JSON object"}
	}
	fields := form{}
	for key, value := range root.ForEach {
		if err := fields.add(key.Str, value); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (f form) add(name string, value gjson.Result) error {
	// Each field repeats the names above it, so long ones would multiply the payload's size.
	const longestName = 255
	if len(name) > longestName {
		return &input.FieldError{Field: "payload", Problem: fmt.Sprintf("holds a name that is too long: %.40q", name)}
	}
	if _, repeated := f[name]; repeated {
		return &input.FieldError{Field: "payload", Problem: fmt.Sprintf("holds %q twice", name)}
	}
	// An object stays, unsent, so that "amount": {} is not taken for a missing amount.
	f[name] = value
	if value.Type != gjson.JSON {
		return nil
	}
	for key, child := range value.ForEach {
		if err := f.add(name+"["+key.String()+"]", child); err != nil {
			return err
		}
	}
	return nil
}

func (f form) text(name string) string { return document.Text(f[name]) }

func (f form) set(name, text string) { f[name] = gjson.Result{Type: gjson.String, Str: text} }

// encode sorts by name, so that equal payloads give equal bytes. A null is left out.
func (f form) encode() string {
	values := url.Values{}
	for name, value := range f {
		if isSent(value) {
			values.Set(name, document.Text(value))
		}
	}
	return values.Encode()
}

func isSent(value gjson.Result) bool { return value.Type != gjson.Null && value.Type != gjson.JSON }
