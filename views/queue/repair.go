package queue

import (
	"strings"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/views/ui"
)

// candidate is the destination that a description is for, once that is chosen or there is no choice.
func (c Confirmation) candidate() (decide.Candidate, bool) {
	for _, candidate := range c.Candidates {
		if len(c.Candidates) == 1 || candidate.Name == c.Form.Values.Get("destination") {
			return candidate, true
		}
	}
	return decide.Candidate{}, false
}

func (c Confirmation) choosesCandidate() bool {
	_, chosen := c.candidate()
	return c.Action == rules.ActionRevise && c.Verdict.Describes && !chosen
}

// asksForPayment is false where the short form would throw away a payload that did arrive.
func (c Confirmation) asksForPayment(candidate decide.Candidate) bool {
	blank := strings.Join(strings.Fields(string(c.Payload)), "") == "{}"
	return candidate.TakesPayment && (blank || len(c.Revisions) > 1)
}

func (c Confirmation) candidateChoices() []ui.Choice {
	var choices []ui.Choice
	for _, candidate := range c.Candidates {
		choices = append(choices, ui.Choice{Value: candidate.Name, Label: candidate.Provider})
	}
	return choices
}
