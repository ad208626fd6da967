package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/rules"
)

func (x *explainer) explainCleanup(e *Explanation) {
	e.say("Cancelled by reference", "it is cancelled: %s says that no such %s exists now", x.provider, x.noun)
	e.Detail = "It is not sent again."
	if len(x.Effects) == 0 {
		e.Detail = "That does not show whether one was ever made, or what it set off meanwhile. " + e.Detail
	}
}

// undone says how. A refund that was cancelled never reached the customer, unlike one that was taken back.
func (x *explainer) undone() string {
	switch {
	case x.noun != refundNoun:
		return "undone"
	case takenBack(x.Facts):
		return "taken back"
	}
	return "cancelled"
}

// takenBack reports whether an undo has left the effect at the provider, and made up for it by other means.
func takenBack(facts rules.Facts) bool {
	return slices.ContainsFunc(facts.Effects, func(e rules.KnownEffect) bool { return e.Undone && e.Live() })
}

// mayBePaidByAnother reports whether something else on the payment may have paid what is Owed.
func mayBePaidByAnother(f rules.Facts) bool {
	return len(f.Twins) > 0 || f.LookalikeHolds || f.Replacement.State == rules.InReview && f.Replacement.Outcome == rules.NotSent
}

// explainWrong adds what people said and did about a wrong result to what the evidence shows.
func (x *explainer) explainWrong(e *Explanation) {
	if x.Flagged && x.Outcome != rules.Mismatch {
		e.say("Flagged as wrong", "the %s was made, and a person says that the result is not right", x.noun)
	}
	var closing string
	switch x.Strategy {
	case rules.StrategyCorrect:
		closing = "A wrong result was corrected by a compensation."
	case rules.StrategyApologise:
		closing = "It was closed with an apology, and the result was not corrected."
	case rules.StrategyAccept:
		closing = "It was accepted as it is, and the result was not corrected."
	}
	e.Detail = join(e.Detail, closing)
}

func (x *explainer) explainOwed(e *Explanation) {
	if !x.UndoneAsWrong {
		return
	}
	replacement := x.Replacement
	rest := "is still owed"
	switch {
	case x.Owed && mayBePaidByAnother(x.Facts):
		rest = "is still owed, unless another on the payment has paid it"
	case x.Owed:
	case replacement.SettledElsewhere:
		rest = "is recorded as settled elsewhere"
	case replacement.State == rules.Resolved:
		rest = "has been made in its place"
	default:
		rest = "is not confirmed yet"
	}
	e.say("Undone", "the wrong %s was %s, and the one that was asked for %s", x.noun, x.undone(), rest)
	if slices.ContainsFunc(x.Unfinished, func(f rules.Followup) bool { return f.Seq == replacement.Seq }) {
		e.Detail = join(e.Detail, standing(replacement))
	}
}

// explainAfterUndo says what has gone wrong since an undo, in place of the words for the effects alone.
func (x *explainer) explainAfterUndo(e *Explanation) {
	switch {
	case x.State.Closed():
	case x.FailedAfterAll:
		e.say("Undone and failed", "a %s was taken back, and it has also failed at %s", x.noun, x.provider)
		e.Detail = "The customer may have given back something that they never got."
		e.Question = "Has that been put right? Then close this."
	case x.State == rules.InReview && x.Outcome == rules.Applied && x.CameAfterUndo:
		e.say("Not undone", "a second %s has turned up at %s since the first was undone", x.noun, x.provider)
		e.Question = "Should this one be undone too, or may it stand?"
	case x.StillThere:
		e.say("Not undone", "%s said that it had removed the %s, and still has it", x.provider, x.noun)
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
	e.say("Not undone yet", "%s %s", quoted(undo), Progress(undo))
	if !undo.Outcome.WithoutEffect() {
		e.say("Undo not confirmed", "%s %s", quoted(undo), Progress(undo))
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
