package views

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"recovery-inbox/models"
)

type countWords struct{ label, meaning string }

var rowResultWords = map[models.RowResult]countWords{
	"":                    {"All rows", "Every row of the list, and every finding."},
	models.RowReceived:    {"Received", "The list's requests of the period, each counted once."},
	models.RowResolved:    {"Resolved", "Done, by the inbox's own record."},
	models.RowOutside:     {"Completed outside the inbox", "Found at the provider, or confirmed by a person."},
	models.RowOpen:        {"Open", "In the queue."},
	models.RowExcluded:    {"Excluded", "Set aside on purpose. It does not count as done."},
	models.RowDeclined:    {"Declined", "Not eligible."},
	models.RowCompensated: {"Compensated", "Its effect was undone."},
	models.RowUnexplained: {"Unexplained", "Not in the queue, and nothing shows that it was done as listed."},
	models.RowOutOfPeriod: {"Outside the period", "A row without a time counts as inside."},
	models.RowOutOfScope:  {"Another provider or workflow", "The row, or its operation, names a different one."},
	models.RowRepeated:    {"Repeated", "An earlier row has its key or request id."},
	models.RowUnreadable:  {"Unreadable", "Not accounted for. Correct these and reconcile again."},
	models.RowUnlisted:    {"Operations that the list lacks", "Received in the period, and not among the rows that were counted."},
	models.RowDuplicate:   {"Duplicates", "A second refund under one key, or one with no key on the same payment."},
	models.RowNowFailed:   {"Resolved, but now failed", "The inbox checks each, which reopens it."},
	models.RowHandMade:    {"Made by hand", "Refunds with no key and no operation. A workflow may have made them."},
	models.RowUnread:      {"Reads that failed", "Findings may be missing because of these."},
}

var doubtLabels = map[models.Doubt]string{
	models.DoubtNotFound:     "Not found at the provider",
	models.DoubtLookalike:    "Has a lookalike",
	models.DoubtNotAsListed:  "Found, but pending, failed or different",
	models.DoubtOtherAmount:  "Resolved for another amount",
	models.DoubtLookupFailed: "Lookup failed",
	models.DoubtNoLookup:     "Too little to look up",
}

func spanText(from, to time.Time, zone *time.Location) string {
	layout := strings.TrimSuffix(models.TimeLayout, " MST")
	return fmt.Sprintf("%s to %s (%s)", from.In(zone).Format(layout), to.In(zone).Format(layout), zone)
}

func reconciledScope(r models.Reconciliation, providers Providers) string {
	text := providers.Title(r.Scope.Destination) + " · "
	if r.Scope.Workflow != "" {
		text += r.Scope.Workflow + " · "
	}
	if text += spanText(r.Scope.From, r.Scope.To, r.Zone()); r.Scope.Pause != "" {
		text += " · paused for “" + clipped(r.Scope.Pause, 80) + "”"
	}
	return text
}

func reconciliationStanding(r models.Reconciliation) string {
	done := thousands(r.Bookmark.Done)
	switch r.Stage {
	case models.StageUploaded:
		return "Waiting for its period"
	case models.StageReading:
		return "Reading the list: " + done + " of " + counted(r.Size, "row")
	case models.StageSweeping:
		return "Reading the period's refunds: " + done + " so far"
	case models.StageLookingUp:
		return "Looking up what the inbox does not know: " + done + " so far"
	case models.StageVerifying:
		return "Reading the payments of resolved operations: " + done + " so far"
	case models.StageChecking:
		return "Checking the operations with findings: " + done + " so far"
	case models.StageAdding:
		return "Adding operations: " + done + " so far"
	case models.StageFinished:
	}
	return "Finished"
}

// reconciliationVerdict says that all is accounted for only if nothing was left unread.
func reconciliationVerdict(tally models.RowTally) (Tone, string) {
	received := counted(tally.Of(models.RowReceived), "request")
	switch {
	case tally.Of(models.RowUnexplained) > 0:
		return ToneUnknown, thousands(tally.Of(models.RowUnexplained)) + " of " + received + " unexplained"
	case tally.Of(models.RowUnreadable) > 0:
		return ToneWarning, received + " accounted for, and " + counted(tally.Of(models.RowUnreadable), "row") + " unreadable"
	case tally.Of(models.RowReceived) == 0:
		return ToneWarning, "The list has no request of this period and provider"
	case tally.Of(models.RowDuplicate)+tally.Of(models.RowNowFailed)+tally.Of(models.RowUnread) > 0:
		return ToneWarning, received + " accounted for, but see “Also found”"
	}
	return ToneSuccess, "Every request is accounted for"
}

func pauseChoices(pauses []models.Pause, zone *time.Location) []Choice {
	choices := []Choice{{Label: "None: use the start and the end"}}
	for _, pause := range pauses {
		choices = append(choices, Choice{Value: strconv.FormatInt(pause.ID, 10), Label: pause.Name + ", " + spanText(pause.PausedAt, *pause.ResumedAt, zone)})
	}
	return choices
}

// providerChoices has no empty choice where there is only one to make.
func providerChoices(providers Providers) []Choice {
	if len(providers) == 1 {
		return providers.choices()
	}
	return providers.choicesAfter("Choose one")
}

func reconciledURL(r models.Reconciliation, page string, filter models.RowFilter, after int64) string {
	query := url.Values{"result": {string(filter.Result)}}
	if filter.Doubt != "" {
		query.Set("doubt", string(filter.Doubt))
	}
	if after > 0 {
		query.Set("after", strconv.FormatInt(after, 10))
	}
	return r.Path() + "/" + page + "?" + query.Encode()
}

// ReconciledRows is a page of the rows behind one count.
type ReconciledRows struct {
	Reconciliation models.Reconciliation
	Filter         models.RowFilter
	Tally          models.RowTally
	Rows           []models.ReconciliationRow
	// After is the row before this page, and Next that before the following one, if any.
	After, Next int64
	Money       func(models.ReconciliationRow) string
	// Form is a refused confirmation.
	Form Form
}

// Title names the count.
func (p ReconciledRows) Title() string {
	if p.Filter.Doubt != "" {
		return "Unexplained: " + doubtLabels[p.Filter.Doubt]
	}
	return rowResultWords[p.Filter.Result].label
}

func (p ReconciledRows) url(after int64) string {
	return reconciledURL(p.Reconciliation, "rows", p.Filter, after)
}

func (p ReconciledRows) action(name string) string {
	return reconciledURL(p.Reconciliation, name, p.Filter, p.After)
}

func (p ReconciledRows) formOf(row models.ReconciliationRow) Form {
	if id := fmt.Sprint("row-", row.ID); id != p.Form.ID {
		return Form{ID: id}
	}
	return p.Form
}

func (p ReconciledRows) particulars(row models.ReconciliationRow) string {
	var line, at string
	if row.Line > 0 {
		line = fmt.Sprint("Row ", row.Line)
	}
	if row.At != nil {
		at = row.At.In(p.Reconciliation.Zone()).Format(models.TimeLayout)
	}
	return joined(line, at, row.Account, row.Payment, row.ProviderID)
}

func confirmable(row models.ReconciliationRow) (choices []Choice) {
	for _, lookalike := range row.Lookalikes {
		if lookalike.Applied && row.OperationID == nil {
			choices = append(choices, Choice{Value: lookalike.ID, Label: lookalike.ID})
		}
	}
	return choices
}
