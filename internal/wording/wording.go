// Package wording turns the rules' answers into English. codes.go and reasons.go word each rules.Reason, history.go each event,
// and the explain files say what is known of an operation, claiming no more than its rules.Facts.
// The customer files choose the one sentence for the customer, and have it in five languages.
// Like the rules, it is pure.
package wording

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"recovery-inbox/internal/rules"
)

// DefaultNoun is what an effect is called where the contract has no word for it.
const DefaultNoun = "request"

// refundNoun marks the calls that have sentences of their own.
const refundNoun = "refund"

// Words speaks of one destination, by its names.
type Words struct{ provider, noun string }

// For returns the words for a destination's operations.
func For(contract rules.Contract) Words {
	return Words{cmp.Or(contract.Provider, "the provider"), cmp.Or(contract.Noun, DefaultNoun)}
}

// Answer is a permission with words in place of its Reason: why and, if it is blocked, what would unblock it.
type Answer struct {
	rules.Permission
	Because, Unblock string
}

// Answer words a permission.
func (w Words) Answer(permission rules.Permission) Answer {
	said := w.say(permission.Reason)
	if permission.Possible() {
		said.unblock = ""
	}
	// A list of reasons cannot be compared, and pages group answers that are equal.
	permission.Reason = nil
	return Answer{permission, said.because, said.unblock}
}

// String gives both sentences.
func (a Answer) String() string { return join(a.Because, a.Unblock) }

// Because words a reason, without its way out. It is empty for nil.
func (w Words) Because(reason rules.Reason) string { return w.say(reason).because }

// Title is the compensation's own, or else the built-in one.
func (w Words) Title(compensation rules.Compensation) string {
	switch compensation.Name {
	case rules.ApologyName:
		return cmp.Or(compensation.Title, "Apologise to the customer")
	case rules.ReplacementName:
		return "Send the " + w.noun + " that was asked for"
	}
	return compensation.Title
}

// Account names the one that a call went to. Where a destination has no others, that is the provider itself.
func Account(contract rules.Contract, account string) string {
	if contract.HasAccounts {
		return cmp.Or(account, "the main account")
	}
	return For(contract).provider
}

// join puts a space between the sentences that are not empty.
func join(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

func upperFirst(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
