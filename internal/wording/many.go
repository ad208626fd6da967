package wording

import "recovery-inbox/internal/rules"

var outcomesOfMany = map[rules.Outcome]string{
	rules.NotSent:    "not sent",
	rules.Unknown:    "unknown",
	rules.Pending:    "pending",
	rules.Applied:    "refunded or done",
	rules.NotApplied: "not refunded or not done",
	rules.Mismatch:   "wrong result",
}

// OutcomeOfMany names an outcome for a count of operations, which may be refunds or other calls.
func OutcomeOfMany(outcome rules.Outcome) string { return outcomesOfMany[outcome] }
