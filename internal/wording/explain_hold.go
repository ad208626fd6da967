package wording

import (
	"fmt"

	"recovery-inbox/internal/rules"
)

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
		e.Headline = fmt.Sprintf("Held: the payment already has a %s that may be this one.", x.noun)
	case rules.HeldByTwin:
		e.Headline = "Held: another operation on the payment, for the same amount, may be the same request."
	case rules.HeldByUnknown:
		e.Headline = "Held: nobody knows what became of another operation on the payment."
	}
	if x.Holds[0].Ground == rules.Repaired {
		e.Headline = "Held: this may be a rerun of a request that a person has corrected."
	}
	if x.Outcome == rules.NotSent {
		e.Detail = "Nothing was sent for this operation."
	}
	if !x.LookalikeHolds {
		e.ForCustomer = fmt.Sprintf("We have another %s on record for your payment, and are confirming whether it is the one you asked for.", x.noun)
	}
}

// explainDuplicate shows the original's outcome, which is what the customer is asking about.
func (x *explainer) explainDuplicate(e *Explanation, original *rules.Relative) {
	var stands string
	switch {
	case original.PaidOtherwise:
		stands, e.ForCustomer = "was settled another way", "Our records show your request as settled another way."
	case original.Outcome == rules.Applied:
		stands, e.ForCustomer = "is applied", fmt.Sprintf("Our records show your %s as made, once.", x.noun)
	case original.Outcome == rules.Pending:
		stands, e.ForCustomer = "is pending", fmt.Sprintf("Your %s has been accepted and is still being processed.", x.noun)
	case original.Outcome == rules.Mismatch:
		stands, e.ForCustomer = "is a mismatch", x.problemFound()
	case original.Outcome == rules.Unknown:
		stands, e.ForCustomer = "has an unknown outcome", fmt.Sprintf("We are confirming whether your %s went through.", x.noun)
	default:
		stands, e.ForCustomer = "has not gone through yet", fmt.Sprintf("Your %s has not gone through yet. We are working on it.", x.noun)
	}
	e.Headline = fmt.Sprintf("Duplicate: this is the same %s as another operation's, which %s.", x.noun, stands)
	e.Detail = "This one is not sent. It reopens if that one fails, or closes unpaid."
}
