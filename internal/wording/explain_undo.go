package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/rules"
)

func (x *explainer) explainCleanup(e *Explanation) {
	e.Headline = fmt.Sprintf("Cancelled by reference: %s says that no such %s stands now.", x.provider, x.noun)
	e.Detail = "It is not sent again."
	if len(x.Effects) == 0 {
		e.Detail = "That does not show whether one was ever made, or what it set off meanwhile. " + e.Detail
	}
	e.ForCustomer = fmt.Sprintf("Your %s is cancelled.", x.noun)
}

// explainWrong adds what people said and did about a wrong result to what the evidence shows.
func (x *explainer) explainWrong(e *Explanation) {
	if x.Flagged && x.Outcome != rules.Mismatch {
		e.Headline = fmt.Sprintf("Flagged as wrong: the %s was made, and a person says that the result is not right.", x.noun)
		e.ForCustomer = x.problemFound()
	}
	var closing string
	switch x.Strategy {
	case rules.StrategyCorrect:
		closing = "A wrong result was corrected by a compensation."
	case rules.StrategyApologise:
		closing = "It was closed with an apology, and the result was not corrected."
		e.ForCustomer = fmt.Sprintf("Your %s did not go as it should have, and we are sorry.", x.noun)
	case rules.StrategyAccept:
		closing = "It was accepted as it is, and the result was not corrected."
		e.ForCustomer = fmt.Sprintf("Your %s did not go as it should have, and stays as it was made.", x.noun)
	}
	e.Detail = join(e.Detail, closing)
}

func (x *explainer) explainOwed(e *Explanation) {
	if !x.UndoneAsWrong {
		return
	}
	replacement := x.Replacement
	rest, forCustomer := "is still owed", "has not been made yet"
	switch {
	case x.Owed && (len(x.Twins) > 0 || x.LookalikeHolds || replacement.State == rules.InReview && replacement.Outcome == rules.NotSent):
		rest, forCustomer = "is still owed, unless another on the payment has paid it", "may not have been made yet, and we are confirming that"
	case x.Owed:
	case replacement.SettledElsewhere:
		rest, forCustomer = "is recorded as settled elsewhere", "is on our records as settled"
	case replacement.State == rules.Resolved:
		rest, forCustomer = "has been made in its place", "has been made"
	default:
		rest, forCustomer = "is not confirmed yet", "is not confirmed yet"
	}
	e.Headline = fmt.Sprintf("Undone: the wrong %s has been reversed, and the one that was asked for %s.", x.noun, rest)
	e.ForCustomer = fmt.Sprintf("The wrong %s was reversed. The one that you asked for %s.", x.noun, forCustomer)
	if slices.ContainsFunc(x.Unfinished, func(f rules.Followup) bool { return f.Seq == replacement.Seq }) {
		e.Detail = join(e.Detail, standing(replacement))
	}
}

// explainAfterUndo says what has gone wrong since an undo, in place of the words for the effects alone.
func (x *explainer) explainAfterUndo(e *Explanation) {
	problem := x.problemFound()
	switch {
	case x.State.Closed():
	case x.FailedAfterAll:
		e.Headline = fmt.Sprintf("Undone and failed: a %s was taken back, and it has also failed at %s.", x.noun, x.provider)
		e.Detail, e.ForCustomer = "The customer may have given back something that they never got.", problem
		e.Question = "Has that been put right? Then close this."
	case x.State == rules.InReview && x.Outcome == rules.Applied && x.CameAfterUndo:
		e.Headline = fmt.Sprintf("A second %s has turned up at %s since the first was undone.", x.noun, x.provider)
		e.Question, e.ForCustomer = "Should this one be undone too, or may it stand?", problem
	case x.StillThere:
		e.Headline = fmt.Sprintf("Not undone: %s said that it had removed the %s, and still has it.", x.provider, x.noun)
	}
}

// followups keeps the original from reading as settled while a compensation of it is not.
func (x *explainer) followups() (text string) {
	for _, followup := range x.Unfinished {
		if followup.Seq != x.Undo.Seq && followup.Name != rules.ReplacementName {
			text = join(text, standing(followup))
		}
	}
	if x.AbandonedUndo != nil && len(x.Standing) > 0 {
		text = join(text, standing(*x.AbandonedUndo))
	}
	if len(x.MissedIn) > 0 {
		text = join(text, fmt.Sprintf("%s is done, but was built from the %s that was asked for, so it does not count as undoing this %s. Settle the difference by hand.",
			quoted(x.MissedUndo), strings.Join(x.MissedIn, " and "), x.noun))
	}
	return text
}

func (x *explainer) explainUndo(e *Explanation) {
	before, undo := e.Headline, x.Undo
	e.Headline = "Not undone yet: " + standing(undo)
	e.ForCustomer = fmt.Sprintf("We are reversing your %s, and that is not done yet.", x.noun)
	if undo.Outcome == rules.NotApplied {
		e.ForCustomer = fmt.Sprintf("We have tried to reverse your %s, and that did not go through.", x.noun)
	}
	if !undo.Outcome.WithoutEffect() {
		e.Headline = "Undo not confirmed: " + standing(undo)
		e.ForCustomer = fmt.Sprintf("We are confirming whether your %s has been reversed.", x.noun)
	}
	e.Detail = strings.TrimSpace("Apart from that, this is what was last known. " + before + " " + upperFirst(e.Detail))
	if x.State == rules.InReview {
		e.Question = "Can " + quoted(undo) + " be finished?"
	}
}

// Progress says, after a compensation's title, how far it has got.
func Progress(f rules.Followup) string {
	switch {
	case f.Abandoned():
		return "was set aside without being done"
	case f.State == rules.InFlight:
		return "is under way"
	case f.Outcome == rules.Unknown:
		return "may or may not have gone through"
	case f.Outcome == rules.Pending:
		return "was accepted and is not finished"
	case f.Outcome == rules.Mismatch:
		return "did something else than was asked for"
	case f.Outcome == rules.Applied && f.State == rules.Resolved:
		return "is done"
	case f.Outcome == rules.Applied:
		return "went through, and is in question again"
	case f.Outcome == rules.NotApplied:
		return "was tried and did not go through"
	}
	return "is approved and not done yet"
}

func quoted(f rules.Followup) string { return "“" + cmp.Or(f.Title, f.Name) + "”" }

func standing(f rules.Followup) string { return quoted(f) + " " + Progress(f) + "." }
