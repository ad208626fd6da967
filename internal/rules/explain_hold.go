package rules

import "fmt"

// explainHold names no other operation, since callers who may not read that one are told this too.
func (a *assessment) explainHold(e *Explanation, state State) {
	if original, isDuplicate := a.original(); isDuplicate && state == Excluded && a.outcome.WithoutEffect() {
		a.explainDuplicate(e, original)
	}
	if !a.held(state) || !a.outcome.WithoutEffect() {
		return
	}
	switch a.holds[0].Kind {
	case HeldByLookalike:
		e.Headline = fmt.Sprintf("Held: the payment already has a %s that may be this one.", a.noun())
	case HeldByTwin:
		e.Headline = "Held: another operation on the payment, for the same amount, may be the same request."
	case HeldByUnknown:
		e.Headline = "Held: nobody knows what became of another operation on the payment."
	}
	if a.holds[0].Ground == Repaired {
		e.Headline = "Held: this may be a rerun of a request that a person has corrected."
	}
	if a.outcome == NotSent {
		e.Detail = "Nothing was sent for this operation."
	}
	if !a.lookalikeHolds() {
		e.ForCustomer = fmt.Sprintf("We have another %s on record for your payment, and are confirming whether it is the one you asked for.", a.noun())
	}
}

// explainDuplicate shows the original's outcome, which is what the customer is asking about.
func (a *assessment) explainDuplicate(e *Explanation, original Relative) {
	var stands string
	switch {
	case original.PaidOtherwise:
		stands, e.ForCustomer = "was settled another way", "Our records show your request as settled another way."
	case original.Outcome == Applied:
		stands, e.ForCustomer = "is applied", fmt.Sprintf("Our records show your %s as made, once.", a.noun())
	case original.Outcome == Pending:
		stands, e.ForCustomer = "is pending", fmt.Sprintf("Your %s has been accepted and is still being processed.", a.noun())
	case original.Outcome == Mismatch:
		stands, e.ForCustomer = "is a mismatch", a.problemFound()
	case original.Outcome == Unknown:
		stands, e.ForCustomer = "has an unknown outcome", fmt.Sprintf("We are confirming whether your %s went through.", a.noun())
	default:
		stands, e.ForCustomer = "has not gone through yet", fmt.Sprintf("Your %s has not gone through yet. We are working on it.", a.noun())
	}
	e.Headline = fmt.Sprintf("Duplicate: this is the same %s as another operation's, which %s.", a.noun(), stands)
	e.Detail = "This one is not sent. It reopens if that one fails, or closes unpaid."
}
