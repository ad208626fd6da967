package wording

import (
	"cmp"

	"recovery-inbox/internal/rules"
)

// troubles words what a list says went wrong last. Each rules.Cause is one.
var troubles = map[string]string{
	"trouble:unreachable":  "could not connect",
	"trouble:temporary":    "provider too busy",
	"trouble:access":       "access refused",
	"trouble:invalid":      "refused as invalid",
	"trouble:no_answer":    "no answer",
	"trouble:server_error": "server error",
	"trouble:key_mismatch": "key already used",
	"trouble:unclear":      "unclear answer",

	"trouble:no_payment": "payment not found",
	"trouble:unchecked":  "check failed",
	"trouble:held":       "held: may be a duplicate",
	"trouble:currency":   "not the payment's currency",
	"trouble:policy":     "policy changed",
	"trouble:undecided":  "policy could not decide",
	"trouble:failed":     "failed at the provider",
	"trouble:moved":      "approved for another address or account",
	"trouble:owed":       "what was asked for is still owed",
}

// Cause names the kind of failure as staff would.
func Cause(cause rules.Cause) string { return troubles["trouble:"+string(cause)] }

// Trouble words an operation's, unless that is text already.
func Trouble(stored string) string { return cmp.Or(troubles[stored], stored) }
