package operation

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"recovery-inbox/internal/dossier/fields"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// Confirmation is the page on which a person confirms an action, or gives what it needs.
type Confirmation struct {
	*inbox.Dossier
	Action rules.Action
	Form   ui.Form
	// Owners are those to whom the operation can be handed.
	Owners []models.User
	// Candidates are the destinations for which it can be described.
	Candidates []decide.Candidate
	// Fields is the draft of a repair or a description, laid out.
	Fields fields.Form
}

// Title names the action as this situation makes it.
func (c Confirmation) Title() string {
	switch verdict := c.Verdict; {
	case c.Action == rules.ActionFinding:
		return "Record what you saw at " + c.Contract.Provider
	case c.Action != rules.ActionRetry:
	case len(verdict.Holds) > 0:
		return "This is a separate " + c.Noun()
	case verdict.KeySpent:
		return "Send as a new request"
	case c.proposes():
		return askToSend
	case verdict.WorkflowCalls:
		return "Release for the workflow"
	}
	return actionName(c.Case, c.Action)
}

// approvalReasons lists all that one approval of a retry covers.
func (c Confirmation) approvalReasons() []string {
	verdict := c.Verdict
	return slices.DeleteFunc([]string{
		ui.OnlyIf(len(verdict.Holds) > 0, "Something else on the payment may be this same "+c.Noun()+"."),
		ui.OnlyIf(verdict.KeySpent, c.Contract.Provider+" would only repeat its old answer, so it must go as a new request."),
		ui.OnlyIf(verdict.Waivers.Amount != "", c.Because(verdict.Waivers.Amount)),
		ui.OnlyIf(c.PolicyHolds(), "The present policy does not find it eligible."),
	}, func(reason string) bool { return reason == "" })
}

// Preselect ticks, in a new form, the choice that the situation makes plain.
func (c *Confirmation) Preselect() {
	switch verdict := c.Verdict; {
	case c.Form.Values != nil:
	case c.Action == rules.ActionLink && len(verdict.Holds) == 1 && len(verdict.Lookalikes) <= 1:
		c.Form.Values = url.Values{"provider_id": {verdict.Holds[0].Name()}}
	case c.Action == rules.ActionRetry && len(verdict.Holds) > 0 && verdict.Separation.Send:
		c.Form.Values = url.Values{"send": {"yes"}}
	case c.Action == rules.ActionExclude && verdict.Wrong:
		c.Form.Values = url.Values{"category": {string(rules.Accepted)}}
	}
}

func (c Confirmation) permission() wording.Answer { return c.Answer(c.Verdict.Actions[c.Action]) }

func (c Confirmation) proposes() bool { return c.permission().Mode == rules.Proposes }

// versionSeen stays that of the first showing, so that mending a field does not accept what changed meanwhile.
func versionSeen(present string, form ui.Form) string {
	return cmp.Or(form.Values.Get("version"), present)
}

// button names the act.
func (c Confirmation) button() string {
	switch {
	case c.proposes():
		return "Ask an approver"
	case c.Action == rules.ActionRetry && !c.Verdict.WorkflowCalls && len(c.Verdict.Holds) == 0:
		return "Send " + theCall(c.Case) + ui.OnlyIf(c.Verdict.Outcome != rules.NotSent, " again")
	case c.Action == rules.ActionRetry && len(c.Verdict.Holds) > 0:
		return "Call it separate"
	}
	return c.Title()
}

func (c Confirmation) compensationChoices() []ui.Choice {
	var choices []ui.Choice
	for _, offer := range c.Verdict.Offers {
		if !offer.Permission.Possible() {
			continue
		}
		choice := ui.Choice{Value: offerValue(offer), Label: c.TitleOf(offer.Compensation), Hint: "It leaves the " + c.Noun() + " as it is."}
		if c.Verdict.Wrong && !c.Verdict.State.Closed() && offer.Name != rules.ApologyName {
			choice.Hint += " The wrong result stays open."
		}
		if offer.Undoes {
			choice.Hint = strings.TrimSpace("It undoes "+c.Noun()+" "+offer.EffectID) + "."
		}
		if effect, _ := c.EffectUndoneBy(offer.AskedCompensation); effect.Amount != nil {
			choice.Label += ": " + c.FormatAmount(effect.Amount)
		}
		if offer.Undoes && c.Verdict.LeavesOwed(offer.EffectID) {
			choice.Hint += " Afterwards " + theCall(c.Case) + " that was asked for is still owed."
		}
		if offer.Name == rules.ReplacementName {
			choice.Hint = "It sends " + theCall(c.Case) + ", unless a check finds something that may have paid it."
		}
		if offer.Name == rules.ApologyName {
			choice.Label += ", and close it"
		}
		if offer.OutOfReach {
			choice.Hint += " " + outOfReach(c.Noun(), offer.Unlike) +
				ui.OnlyIf(c.Contract.Lookup.Available && len(offer.Unlike) == 0, " A check that finds it there lets the inbox do it.")
		}
		if offer.Cleanup {
			choice.Hint = "It cancels the " + c.Noun() + " by its reference, if there is one. Nothing is sent again afterwards."
		}
		if offer.Manual {
			choice.Hint += " A person does it, and records the evidence."
		}
		choice.Hint += " It needs " + ui.Counted(max(offer.Approvals, 1), "approver") + "."
		choices = append(choices, choice)
	}
	return choices
}

// offerValue names an offer in the form, and in the link that opens the form with it chosen.
func offerValue(offer rules.Offer) string { return ui.JoinedBy(":", offer.Name, offer.EffectID) }

var categoryHints = map[rules.Category]string{
	rules.SettledAnotherWay: "The customer got it by other means, such as a bank transfer.",
	rules.DuplicateRequest:  "Another operation covers the same request.",
	rules.Withdrawn:         "The customer no longer wants it.",
	rules.Test:              "It was never real work.",
	rules.Accepted:          "The result is not what was asked for, and it stays.",
}

// CategoryChoices are those that suit any operation.
func CategoryChoices() []ui.Choice { return categoryChoices(false) }

func categoryChoices(wrongResult bool) []ui.Choice {
	var choices []ui.Choice
	for _, category := range rules.Categories() {
		if category != rules.Accepted || wrongResult {
			choices = append(choices, ui.Choice{Value: string(category), Label: ui.SentenceCase(category), Hint: categoryHints[category]})
		}
	}
	return choices
}
