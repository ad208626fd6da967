package fields

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/mask"
)

// A larger payload is edited as JSON: its form would be no easier to read, and could pass the limit on a post.
const (
	mostInputs   = 200
	largestDraft = 64 << 10
)

// Kind is what may be typed into an input.
type Kind string

// The kinds.
const (
	Text   Kind = "text"
	Number Kind = "number"
	YesNo  Kind = "yes_no"
	Money  Kind = "money"
	// Whole is an object or a list that is empty, masked or too deep to lay out. It can only be kept or removed.
	Whole Kind = "whole"
)

// Input is a field that a person can change.
type Input struct {
	Field
	// Name is its control's, and Shown is what that holds at first.
	Name, Shown string
	Kind        Kind
	// Required is set if the destination needs it, and Masked if a stand-in is shown.
	Required, Masked bool

	// currency and asString are for money.
	currency string
	asString bool
}

// Removable is false for a field that the payload must have, or does not have.
func (in Input) Removable() bool { return in.value.Exists() && !in.Required }

// Form is a draft of a payload, laid out to be edited.
type Form struct {
	// Inputs holds the draft's own fields, and then those that it lacks and needs.
	Inputs []Input
	// AsksCurrency is set where there is money, and its currency is named beside the payload.
	AsksCurrency bool

	schema Schema
	masked mask.Draft
	root   gjson.Result
}

// Form lays out a draft, whose stand-ins are those of masked. It is not ok if the draft cannot be edited as fields.
func (s Schema) Form(draft string, masked mask.Draft) (_ Form, ok bool) {
	form := Form{schema: s, masked: masked, root: gjson.Parse(draft)}
	hasCurrency := s.layout.Currency != "" && valueAt(form.root, strings.Split(s.layout.Currency, ".")).Exists()
	form.AsksCurrency = s.layout.Amount != "" && !hasCurrency && !s.requires(s.layout.Currency)
	if len(draft) > largestDraft || form.root.Type != gjson.JSON || !gjson.Valid(draft) {
		return form, false
	}
	fields, more := s.Read([]byte(draft), mostInputs)
	if more {
		return form, false
	}
	for _, dotted := range s.lacking(form.root) {
		fields = append(fields, s.In([]byte(draft), dotted))
	}
	tellApart(fields)
	for place, field := range fields {
		form.Inputs = append(form.Inputs, form.input("value-"+strconv.Itoa(place), field))
	}
	return form, true
}

func (s Schema) requires(dotted string) bool {
	return dotted != "" && dotted == s.layout.Currency && s.layout.MainUnits ||
		slices.ContainsFunc(s.layout.Fields, func(known destination.PayloadField) bool { return known.Path == dotted && known.Required })
}

// lacking lists the single values that the destination needs and the payload does not have.
func (s Schema) lacking(root gjson.Result) (paths []string) {
	has := func(dotted string) bool { return valueAt(root, strings.Split(dotted, ".")).Exists() }
	hasPayment := slices.ContainsFunc(s.layout.Payment, has)
	for _, known := range s.layout.Fields {
		needed := s.requires(known.Path) || !hasPayment && slices.Index(s.layout.Payment, known.Path) == 0
		if needed && known.Type != "array" && !has(known.Path) && !slices.Contains(paths, known.Path) {
			paths = append(paths, known.Path)
		}
	}
	return paths
}

// input keeps a value's type, unless the destination declares another.
func (f Form) input(name string, field Field) Input {
	s, dotted := f.schema, strings.Join(field.path, ".")
	in := Input{Field: field, Name: name, Shown: asPosted(textOf(field.value)), Kind: Text, Required: s.requires(dotted)}
	sort, masked := f.masked.TypeBehind(field.value.Raw)
	if in.Masked = masked; !masked {
		sort = field.value.Type
	}
	for _, known := range s.layout.Fields {
		if known.Path == dotted && sort != gjson.JSON {
			sort = cmp.Or(map[string]gjson.Type{"string": gjson.String, "integer": gjson.Number}[known.Type], sort)
		}
	}
	switch {
	case sort == gjson.JSON:
		// It may be the very thing that is wrong, so it can always be removed.
		in.Kind, in.Required = Whole, false
	case s.isMoney(field.path):
		in.Kind, in.currency, in.asString = Money, s.currencyAt(f.root, field.path), sort == gjson.String
		in.Shown = asPosted(s.moneyToEdit(field.value, in.currency))
	case sort == gjson.Number:
		in.Kind = Number
	case sort == gjson.True, sort == gjson.False:
		in.Kind = YesNo
	}
	return in
}

var postedSpelling = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// asPosted spells in one way what a browser does not give back as it got it, so that an untouched text is known for one.
func asPosted(text string) string { return postedSpelling.Replace(text) }

// Values is what the controls hold before anything is typed.
func (f Form) Values() url.Values {
	values := url.Values{}
	for _, in := range f.Inputs {
		values.Set(in.Name, in.Shown)
	}
	return values
}

// Blame ties a destination's complaint about the payload to the input whose path it names, if it names one.
func (f Form) Blame(problem input.FieldError) input.FieldError {
	for _, in := range f.Inputs {
		_, complaint, named := strings.Cut(problem.Problem, ": "+strings.Join(in.path, ".")+" ")
		switch {
		case !named:
		case in.Kind == Money:
			// The complaint is about the provider's own spelling, which the person does not see.
			return in.problem("must be typed anew with its currency, such as " + f.schema.sample(cmp.Or(in.currency, "EUR")))
		default:
			return in.problem(strings.TrimSuffix(complaint, "."))
		}
	}
	return problem
}

func (in Input) problem(complaint string) input.FieldError {
	return input.FieldError{Field: in.Name, Problem: in.Title() + " " + complaint + "."}
}
