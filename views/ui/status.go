package ui

import (
	"cmp"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// Status is the one thing that staff are told of how an operation stands, with its cause.
type Status struct {
	Label, Cause string
	Tone         Tone
}

// Both tables speak of a refund. A cause in them gives way to the row's own.
var (
	outcomeStatuses = map[rules.Outcome]Status{
		rules.NotSent:    {"Not sent", "", ToneNeutral},
		rules.Unknown:    {"Unknown", "", ToneUnknown},
		rules.Pending:    {"Pending", "", ToneInfo},
		rules.Applied:    {"Refunded", "", ToneSuccess},
		rules.NotApplied: {"Not refunded", "", ToneNeutral},
		rules.Mismatch:   {"Wrong result", "Not what was asked for", ToneDanger},
	}
	nuanceStatuses = map[models.Nuance]Status{
		models.NuanceReported:     {"Reported as refunded", "Only the workflow says so", ToneInfo},
		models.NuanceListed:       {"Listed as refunded", "Only the provider's export says so", ToneInfo},
		models.NuanceTwice:        {"Refunded twice", "", ToneDanger},
		models.NuancePerhapsTwice: {"Refunded twice?", "Also settled another way", ToneDanger},
		models.NuanceWrongAmount:  {"Wrong amount", "", ToneDanger},
		models.NuanceFlagged:      {"Refunded, but wrong", "A person flagged it", ToneDanger},
		models.NuanceFailedLater:  {"Failed later", "", ToneDanger},
		models.NuanceUndoing:      {"Being undone", "", ToneWarning},
		models.NuanceUndone:       {"Undone", "By a compensation", ToneNeutral},
		models.NuanceOwed:         {"Still owed", "The wrong one was undone", ToneWarning},
		models.NuanceTask:         {"To do", "A task for a person", ToneWarning},
	}
	ofOtherCalls = strings.NewReplacer("Refunded", "Done", "refunded", "done")
)

// StatusOf reads the operation's row alone, so that a list and a page agree.
// The label needs its state, outcome, is_refund and nuance; the cause also its trouble and its amount.
func StatusOf(row models.Operation) Status {
	status := cmp.Or(nuanceStatuses[row.Nuance], outcomeStatuses[row.Outcome])
	if row.Nuance == models.NuanceReported && row.Outcome == rules.Pending {
		status.Label = "Reported as pending"
	}
	if !row.IsRefund {
		status.Label = ofOtherCalls.Replace(status.Label)
	}
	if (row.Nuance == models.NuanceWrongAmount || row.Nuance == models.NuanceTwice) && row.Amount != nil {
		status.Cause = row.MoneyAsked() + " was asked"
	}
	cause := wording.Trouble(row.Trouble)
	if first, rest, _ := strings.Cut(cause, " "); strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		// A provider's own words get a capital too, unless they start with a name such as site_id.
		cause = strings.TrimSpace(SentenceCase(first) + " " + rest)
	}
	return afterClosing(row, status, cause)
}

// afterClosing lets how it was closed take the label's place only where nothing stands at the provider, or may.
func afterClosing(row models.Operation, status Status, cause string) Status {
	nothingStands := row.Outcome.WithoutEffect() && row.Nuance != models.NuanceListed && row.Nuance != models.NuanceOwed
	switch {
	case row.State == rules.Excluded && nothingStands:
		return Status{"Excluded", cause, ToneNeutral}
	case row.State == rules.Excluded:
		cause = JoinedBy(": ", "Excluded", cause)
	case row.State == rules.Declined:
		cause = cmp.Or(cause, "Not eligible")
	case row.State == rules.Compensated && row.Outcome == rules.Unknown:
		cause = cmp.Or(cause, "Cancelled, in case it went through")
	case row.State == rules.Compensated && row.Nuance != models.NuanceOwed:
		status = nuanceStatuses[models.NuanceUndone]
	case row.State == rules.InReview && row.Outcome == rules.Applied && row.Nuance == "":
		status.Cause, status.Tone = "Reopened", ToneWarning
	}
	status.Cause = cmp.Or(cause, status.Cause)
	return status
}
