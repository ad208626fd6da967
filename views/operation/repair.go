package operation

import (
	"strings"

	"recovery-inbox/internal/dossier/fields"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/views/ui"
)

// The controls by which a repair's form keeps its state, since the server keeps none.
const (
	// DraftField holds the payload that the labelled fields show, and DraftCurrencyField the currency beside it.
	DraftField         = "draft"
	DraftCurrencyField = "draft_currency"
	// EditAsField is posted by the buttons that only lay the form out anew: AsFields or AsJSON.
	EditAsField = "edit_as"
	AsFields    = "fields"
	AsJSON      = "json"
)

// Candidate is the destination that a description is for, once that is chosen or there is no choice.
func (c Confirmation) Candidate() (decide.Candidate, bool) {
	for _, candidate := range c.Candidates {
		if len(c.Candidates) == 1 || candidate.Name == c.Form.Values.Get("destination") {
			return candidate, true
		}
	}
	return decide.Candidate{}, false
}

func (c Confirmation) choosesCandidate() bool {
	_, chosen := c.Candidate()
	return c.Action == rules.ActionRevise && c.Verdict.Describes && !chosen
}

// AsksForPayment is false where the short form would throw away a payload that did arrive.
func (c Confirmation) AsksForPayment() bool {
	candidate, _ := c.Candidate()
	blank := strings.Join(strings.Fields(string(c.Payload)), "") == decide.NoPayload
	return candidate.TakesPayment && (blank || len(c.Revisions) > 1)
}

func (c Confirmation) candidateChoices() []ui.Choice {
	var choices []ui.Choice
	for _, candidate := range c.Candidates {
		choices = append(choices, ui.Choice{Value: candidate.Name, Label: candidate.Provider})
	}
	return choices
}

var newKinds = []ui.Choice{{Value: string(fields.Text), Label: "Text"}, {Value: string(fields.Number), Label: "A number"}, {Value: string(fields.YesNo), Label: "Yes or no"}}

func controlOf(in fields.Input) ui.Field {
	field := ui.Field{Name: in.Name, Label: ui.Printable(in.Title()), Autocomplete: "off"}
	switch {
	case in.Kind == fields.Whole:
		field.Hint = "To change it, remove it and add its fields."
	case in.Masked:
		field.Hint = "Masked. Leave it to keep the value, or type over it."
	case in.Kind == fields.Money && in.Text != "":
		field.Hint = "Now " + ui.JoinedBy(", ", ui.Clipped(in.Text, longestValue), in.Note) + "."
	case in.Required && in.Text == "":
		field.Hint = "Required."
	}
	return field
}

// yesOrNo also offers what the field holds now, if that is neither.
func yesOrNo(in fields.Input) []ui.Choice {
	choices := []ui.Choice{{Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}
	if in.Masked {
		return append(choices, ui.Choice{Value: in.Shown, Label: in.Shown})
	}
	return choices
}

// isLong reports whether a text needs more than one line. A one-line control would drop its line breaks.
func isLong(text string) bool { return len(text) > 70 || strings.ContainsAny(text, "\r\n") }
