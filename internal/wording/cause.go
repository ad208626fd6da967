package wording

import "recovery-inbox/internal/rules"

// Cause names the kind of failure as staff would.
func Cause(cause rules.Cause) string {
	switch cause {
	case rules.CauseUnreachable:
		return "could not connect"
	case rules.CauseTemporary:
		return "provider too busy"
	case rules.CauseAccess:
		return "access refused"
	case rules.CauseInvalid:
		return "refused as invalid"
	case rules.CauseNoAnswer:
		return "no answer"
	case rules.CauseServerError:
		return "server error"
	case rules.CauseKeyMismatch:
		return "key already used"
	case rules.CauseUnclear:
		return "unclear answer"
	}
	return ""
}
