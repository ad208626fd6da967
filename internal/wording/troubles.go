package wording

import (
	"cmp"
	"strings"

	"recovery-inbox/internal/rules"
)

// troubles words why an operation stands as it does, to go beside its status. Each rules.Cause is one.
// A row stores the code and, after a space, whatever fills {1}.
var troubles = map[string]string{
	"trouble:unreachable":  "Could not connect",
	"trouble:temporary":    "The provider was too busy",
	"trouble:access":       "Access was refused",
	"trouble:invalid":      "The details were refused",
	"trouble:disputed":     "The payment is disputed",
	"trouble:no_answer":    "No answer",
	"trouble:server_error": "The provider had an error",
	"trouble:key_mismatch": "Clashes with an earlier request",
	"trouble:unclear":      "No clear answer",

	"trouble:in_flight":   "Being sent now",
	"trouble:unconfirmed": "A success is not confirmed yet",
	"trouble:unseen":      "It may have been sent",
	"trouble:elsewhere":   "Tried outside the inbox",
	"trouble:absent":      "None found at the provider",
	"trouble:failed":      "Failed at the provider",
	"trouble:cancelled":   "Cancelled at the provider",
	"trouble:gone":        "Gone from the provider",
	"trouble:bank":        "Needs the customer's bank details",
	"trouble:customer":    "Waits for the customer",
	"trouble:balance":     "Waits for your balance",

	"trouble:by_hand":       "Already refunded by hand?",
	"trouble:made_by_hand":  "Already done by hand?",
	"trouble:asked_twice":   "Asked for twice?",
	"trouble:other_unknown": "Another on this payment is unknown",
	"trouble:rerun":         "Repeat {1} of an app's request",
	"trouble:doubt":         "The payment needs a look first",

	"trouble:no_payment":    "Payment not found",
	"trouble:unchecked":     "The check failed",
	"trouble:no_token":      "No access token",
	"trouble:currency":      "Not the payment's currency",
	"trouble:policy":        "The policy has changed",
	"trouble:undecided":     "The policy could not decide",
	"trouble:limit":         "Above the {1} limit",
	"trouble:second_person": "Needs a second person",
	"trouble:amount":        "The amount needs an approver",
	"trouble:step_waits":    "Waits for an earlier step",
	"trouble:step_failed":   "An earlier step is not done",
	"trouble:paused":        "Sending is paused",
	"trouble:moved":         "Approved for another address or account",
	"trouble:proposal":      "Proposal {1}",
	"trouble:excluded":      "{1}",
}

// exclusions words the categories whose names do not say enough.
var exclusions = map[rules.Category]string{
	rules.Test: "Only a test", rules.Accepted: "Accepted as it is", rules.Apologised: "Apologised for", rules.Other: "Another reason",
}

// Trouble words an operation's, unless that is text already.
func Trouble(stored string) string {
	code, argument, _ := strings.Cut(stored, " ")
	words, known := troubles[code]
	switch {
	case !known:
		return stored
	case code == "trouble:excluded":
		return cmp.Or(exclusions[rules.Category(argument)], upperFirst(strings.ReplaceAll(argument, "_", " ")))
	}
	return strings.Replace(words, "{1}", argument, 1)
}
