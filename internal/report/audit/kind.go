package audit

import (
	"cmp"
	"net/url"
	"strings"
)

// Kind is a group of actions to search for. An action can be of several kinds.
type Kind struct {
	Name, Label string
	// actions is a regular expression, so that a new action named like its fellows needs no entry here.
	actions string
	// inHistories is set if the history of an operation can hold such an action.
	inHistories bool
}

// Kinds lists them in the order that the page offers them.
var Kinds = []Kind{
	{"operation", "Work on operations", `^(operation|callback|quarantine)_`, true},
	{"reveal", "Reveals", `_reveal(ed)?$`, true},
	{"export", "Exports and downloads", `_(exported|downloaded)$|^backup_`, false},
	{"sign_in", "Sign-ins and sign-outs", `^sign(ed)?_`, false},
	{"failed_sign_in", "Failed sign-ins", `^sign_in_`, false},
	{"user", "Users", `^(user|roles|password|email|sso|reset_link)_`, false},
	{"token", "Tokens", `^token_`, false},
	{"contract", "Contracts and tests", `^contract_|_tested$`, false},
	{"pause", "Pauses and outages", `^(destination|workflow|outage)_`, false},
	{"batch", "Batches", `^batch_`, false},
	{"import", "Imports", `^import_`, false},
	{"review", "Reconciliations and records", `^(reconciliation|record)_`, false},
	{"erasure", "Erasure and keys", `_erased$|^key_`, false},
	{"restore", "Backup and restore", `^(backup|restore)_`, false},
}

// PathOf returns the address of the page about an entry's subject, or nothing if there is none.
func PathOf(entry Entry) string {
	switch noun, _, _ := strings.Cut(string(entry.Action), "_"); noun {
	case "operation", "callback", "content":
		return cmp.Or(entry.Path, "/?q="+url.QueryEscape(entry.Subject))
	case "batch", "record", "outage":
		return entry.Subject
	case "quarantine":
		return "/quarantine/" + entry.Subject
	case "contract", "connection", "destination":
		return "/destinations#destination-" + entry.Subject
	default:
		return ""
	}
}
