package wording

import (
	"fmt"
	"strings"

	"recovery-inbox/internal/rules"
)

// Explanation puts the verdict into words that claim no more than the evidence.
type Explanation struct {
	// Headline says what is known, in one sentence that can stand alone.
	Headline string
	// Detail says how it is known.
	Detail string
	// Question is what is still to be found out or decided, if anything.
	Question string
	// ForCaller tells a workflow what is known and what it should and should not do.
	ForCaller string
	// OnlyReported is set when nothing but the caller's word shows the effect.
	OnlyReported bool

	// labelled is the headline for a program, which sees no status beside it.
	labelled string
}

// Heading is the headline at the top of a page.
func (e Explanation) Heading() string { return strings.TrimSuffix(e.Headline, ".") }

// say sets the headline. Only programs get the label, so it may use the API's terms.
func (e *Explanation) say(label, format string, args ...any) {
	clause := fmt.Sprintf(format, args...) + "."
	e.Headline, e.labelled = upperFirst(clause), label+": "+clause
}

// explainer builds an explanation up. Each step may replace what an earlier one said.
type explainer struct {
	Words
	rules.Facts
	decimals func(currency string) int
}

// Explain says what is known of an operation.
func Explain(verdict rules.Verdict, decimals func(currency string) int) Explanation {
	if verdict.Evidence.Withheld != nil {
		return explainWithheld(verdict.Evidence.Withheld)
	}
	facts, ok := verdict.Evidence.Facts()
	if !ok {
		return Explanation{}
	}
	x := &explainer{For(facts.Contract), facts, decimals}
	if x.History.Apology {
		x.noun = "task"
	}
	e := x.explainOutcome()
	reason := x.explainReason(&e)
	x.explainWrong(&e)
	x.explainHold(&e)
	x.explainExported(&e)
	x.explainAttended(&e)
	x.explainOwed(&e)
	x.explainAfterUndo(&e)
	if x.Undoing {
		x.explainUndo(&e)
	}
	followups := x.followups()
	e.Detail = upperFirst(join(e.Detail, followups))
	if x.History.NeverStarted {
		x.explainFailedTrigger(&e)
		reason = ""
	}
	if x.History.Erased && x.State == rules.InReview {
		e.Detail, e.Question = join(e.Detail, x.Because(rules.PayloadErased)), x.Because(x.Question)
	}
	e.ForCaller = join(e.labelled, reason, followups, x.advice())
	return e
}

func explainWithheld(reason rules.Reason) Explanation {
	e := Explanation{Headline: Words{}.Because(reason)}
	e.ForCaller = e.Headline + " It is kept: do not do it another way. Repeat the request to learn how it stands."
	if reason == rules.CallMayBeLost || reason == rules.CallMayBeUnread {
		e.Detail = "Nothing is sent until that is settled."
		e.ForCaller = e.Headline + " It is kept: do not make the call yourself or tell the customer that it is done."
	}
	return e
}

// explainExported never says "not refunded": a check looks only under the key, which the listed effect need not carry.
func (x *explainer) explainExported(e *Explanation) {
	if x.History.AlreadyMade && len(x.Effects) == 0 {
		e.say("Listed as made", "%s's own export shows this %s, but no check has found it", x.provider, x.noun)
		e.Detail = "It is never sent from here, and should not be made by hand."
	}
}

// explainAttended warns whoever could send it of what no check at the provider would show.
func (x *explainer) explainAttended(e *Explanation) {
	if x.History.Attended && len(x.Standing) == 0 && !x.State.Closed() && x.State != rules.InFlight {
		e.Detail = join(e.Detail, "An app asked for this and may have shown an error, so someone may have paid the customer another way. "+
			"Find that out before you send it. The inbox sends it only while the app waits for an answer.")
	}
}

func (x *explainer) advice() string {
	unapplied, next := x.Outcome.WithoutEffect(), "The inbox is following it up."
	if x.State.NeedsPerson() {
		next = "It waits in the inbox for a person."
	} else if unapplied {
		next = "The inbox has kept it."
	}
	switch {
	case x.Undoing:
		return "Do not send it again, undo it yourself, or count on it to stand."
	case x.State == rules.Resolved:
		return "Do not send it again; carry on with the next step."
	case x.State.Closed():
		return fmt.Sprintf("The operation is closed as %s and the inbox will not send it. Do not make the call yourself.", x.State)
	case unapplied:
		return next + " Do not make the call yourself or tell the customer that it is done."
	default:
		return next + " Do not make the call again, under this key or another, or tell the customer that it is done."
	}
}

// explainFailedTrigger replaces the words for a call that is still to be made, since no run got as far as one.
func (x *explainer) explainFailedTrigger(e *Explanation) {
	e.Headline = "A problem of the workflow, with nothing to retry."
	e.Detail = "Its trigger failed, so no run started and no call was made."
	e.labelled = e.Headline
	if !x.State.Closed() {
		e.Question = "Has the workflow been repaired in n8n? Then exclude this."
	}
}

// explainReason returns why nothing is sent, where the headline does not say. Pages show that in other places,
// but a caller needs it beside the headline. It names no other operation.
func (x *explainer) explainReason(e *Explanation) string {
	const settled = "It is on our records as settled another way."
	switch {
	case x.State == rules.Excluded && x.History.LastCategory() == rules.SettledAnotherWay:
		x.leadWith(e, settled)
		return settled
	case x.State == rules.Excluded && x.History.LastCategory() == rules.DuplicateRequest && x.Original == nil && x.Outcome.WithoutEffect():
		const duplicate = "It is on our records as a duplicate of another request."
		x.leadWith(e, duplicate)
		return duplicate
	case x.State == rules.Compensated && x.PaidOtherwise:
		const reason = "The request is on our records as settled another way."
		e.Detail = join(e.Detail, reason)
		return reason
	case x.PaidOtherwise && len(x.Standing) > 0 && !x.State.Closed():
		e.say("Perhaps done twice", "it may have been done twice: %s has the %s, and it was also recorded as settled another way", x.provider, x.noun)
		return ""
	case x.Stuck != nil && !x.State.Closed() && x.Outcome.WithoutEffect():
		return x.Because(x.Stuck)
	}
	return x.Because(x.Doubt)
}

// leadWith puts first how the work ended, where "not refunded" would read as "still owed".
func (x *explainer) leadWith(e *Explanation, ending string) {
	if x.Outcome.WithoutEffect() {
		e.Headline, e.Detail = ending, join(e.Headline, upperFirst(e.Detail))
	}
}

// explainHold names no other operation, since callers who may not read that one are told this too.
func (x *explainer) explainHold(e *Explanation) {
	if x.Original != nil && x.State == rules.Excluded && x.Outcome.WithoutEffect() {
		x.explainDuplicate(e, x.Original)
	}
	if !x.Held || !x.Outcome.WithoutEffect() {
		return
	}
	switch x.Holds[0].Kind {
	case rules.HeldByLookalike:
		e.say("Held", "the payment already has a %s that may be this one", x.noun)
	case rules.HeldByTwin:
		e.say("Held", "another operation on the payment, for the same amount, may be the same request")
	case rules.HeldByUnknown:
		e.say("Held", "nobody knows what became of another operation on the payment")
	}
	if x.Holds[0].Ground == rules.Repaired {
		e.say("Held", "this may be a rerun of a request that a person has corrected")
	}
	if x.Outcome == rules.NotSent {
		e.Detail = "This one is held, and nothing was sent for it."
	}
}

// explainDuplicate shows the original's outcome, which is what the customer is asking about.
func (x *explainer) explainDuplicate(e *Explanation, original *rules.Relative) {
	var stands string
	switch {
	case original.PaidOtherwise:
		stands = "was settled another way"
	case original.Outcome == rules.Applied:
		stands = "went through"
	case original.Outcome == rules.Pending:
		stands = "is pending"
	case original.Outcome == rules.Mismatch:
		stands = "did not go as asked"
	case original.Outcome == rules.Unknown:
		stands = "may or may not have gone through"
	default:
		stands = "has not gone through yet"
	}
	e.say("Duplicate", "this is the same %s as another operation's, which %s", x.noun, stands)
	e.Detail = "This one is not sent. It reopens if that one fails, or closes unpaid."
}
