package fields

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/rules"
)

// The names of a form's controls, other than those of its inputs.
const (
	// Remove is posted once for each input that is to go, with that input's name.
	Remove = "remove"
	// Currency is the one beside the payload.
	Currency = "currency"
	// NewName is the dotted path of a field to add.
	NewName  = "new_name"
	NewValue = "new_value"
	NewKind  = "new_kind"
)

// edit is a form with what was posted in it.
type edit struct {
	Form
	posted   url.Values
	problems []input.FieldError
}

// Apply returns the draft as it was edited. A field that was not touched keeps its exact text and its place.
// Each problem is a whole sentence.
func (f Form) Apply(posted url.Values) (string, []input.FieldError) {
	e, place := &edit{Form: f, posted: posted}, -1
	if f.AsksCurrency && codeOr(posted.Get(Currency), "none") == "" {
		return "", []input.FieldError{{Field: Currency, Problem: "Currency must be a three-letter code, such as EUR."}}
	}
	var moved []Input
	draft := rewritten(f.root, 0, func() string {
		place++
		in := f.Inputs[place]
		if !slices.Equal(e.pathOf(in), in.path) {
			moved = append(moved, in)
			return ""
		}
		return e.write(in)
	})
	for _, in := range slices.Concat(moved, f.Inputs[place+1:]) {
		in.path = e.pathOf(in)
		draft = e.add(draft, in, in.Name)
	}
	switch dotted := strings.TrimSpace(posted.Get(NewName)); {
	case dotted == "" && posted.Get(NewValue) == "":
	case slices.Contains(strings.Split(dotted, "."), "") || strings.Count(dotted, ".") >= deepest:
		e.problems = append(e.problems, input.FieldError{Field: NewName, Problem: "The new field needs a name, such as site_id or contact.phone."})
	case posted.Get(NewValue) == "":
		e.problems = append(e.problems, input.FieldError{Field: NewValue, Problem: "The new field needs a value."})
	default:
		in := f.input(NewValue, f.schema.In([]byte("{}"), dotted))
		if kind := Kind(posted.Get(NewKind)); in.Kind == Text && (kind == Number || kind == YesNo) {
			in.Kind = kind
		}
		draft = e.add(draft, in, NewName)
	}
	return draft, e.problems
}

// pathOf is the input's own, unless it now holds a payment's id of a sort that the destination takes under another name.
func (e *edit) pathOf(in Input) []string {
	s, id := e.schema, strings.TrimSpace(e.typed(in))
	if s.writer == nil || id == in.Shown || !isAmong(in.path, s.layout.Payment...) {
		return in.path
	}
	// What is no payment's id gives no payload, and stays where it is.
	sample, _ := s.writer.WritePayload(id, rules.Amount{Minor: 1, Currency: s.currency})
	for _, dotted := range s.layout.Payment {
		if field := s.In(sample, dotted); field.value.Exists() {
			return field.path
		}
	}
	return in.path
}

// add leaves out a field that was left blank. If there is no place for it, the blame falls on the named control.
func (e *edit) add(draft string, in Input, blamed string) string {
	text := e.write(in)
	if text == "" {
		return draft
	}
	longer, ok := inserted(gjson.Parse(draft), in.path, text)
	if !ok {
		in.Name = blamed
		e.problems = append(e.problems, in.problem("cannot be added: there is such a field already, or another is in its place. Change or remove that one"))
		return draft
	}
	return longer
}

func (e *edit) isRemoved(in Input) bool { return slices.Contains(e.posted[Remove], in.Name) }

func (e *edit) typed(in Input) string {
	if !e.posted.Has(in.Name) || in.Kind == Whole {
		return in.Shown
	}
	return asPosted(e.posted.Get(in.Name))
}

// write returns an input's JSON, or nothing if it is removed or still absent.
func (e *edit) write(in Input) string {
	if e.isRemoved(in) {
		return ""
	}
	text, err := e.encode(in, e.typed(in))
	if err != nil {
		e.problems = append(e.problems, in.problem(err.Error()))
		return in.value.Raw
	}
	return text
}

func (e *edit) encode(in Input, typed string) (string, error) {
	trimmed := strings.TrimSpace(typed)
	switch {
	case in.Kind == Money:
		return e.schema.writeMoney(in, typed, e.currencyOf(in))
	case typed == in.Shown:
		return in.value.Raw, nil
	case in.Kind == Number:
		if !gjson.Valid(trimmed) || gjson.Parse(trimmed).Type != gjson.Number {
			return "", errors.New("must be a number, such as 12 or 0.5")
		}
		return trimmed, nil
	case in.Kind == YesNo:
		if text, ok := map[string]string{"true": "true", "yes": "true", "false": "false", "no": "false"}[strings.ToLower(trimmed)]; ok {
			return text, nil
		}
		return "", errors.New("must be yes or no")
	case isAmong(in.path, e.schema.layout.Currency), isAmong(in.path, e.schema.layout.Payment...):
		return quoted(trimmed), nil
	case strings.Contains(in.value.Str, "\r\n"):
		return quoted(strings.ReplaceAll(typed, "\n", "\r\n")), nil
	}
	return quoted(typed), nil
}

// currencyOf is the one that an amount has once the edit is made.
func (e *edit) currencyOf(amount Input) string {
	beside := e.schema.currency
	if e.AsksCurrency {
		beside = cmp.Or(codeOr(e.posted.Get(Currency), ""), beside)
	}
	path := e.schema.currencyPath(e.root, amount.path)
	for _, in := range e.Inputs {
		if slices.Equal(in.path, path) && !e.isRemoved(in) {
			return codeOr(e.typed(in), beside)
		}
	}
	return beside
}
