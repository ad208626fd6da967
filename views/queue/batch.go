package queue

import (
	"context"
	"net/url"
	"strings"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// Batch is the page of one.
type Batch dossier.Batch

// NewBatch is the form that asks what an action needs.
type NewBatch struct {
	batch.Request
	Count  int
	Owners []models.User
	Form   ui.Form
}

// Title says what would be done to how many.
func (n NewBatch) Title() string { return BatchTitle(models.Batch{Action: n.Action, Size: n.Count}) }

var batchLeads = map[models.BatchAction]string{
	models.BatchCheck:   "The inbox reads the provider for each one. A check sends nothing.",
	models.BatchRetry:   "Each is sent at most once, and only where that is safe. The batch tries a few first and stops if they fail.",
	models.BatchExclude: "Each stays on record with its outcome, and can be reopened. Nothing is sent.",
	models.BatchAssign:  "Each gets the new owner and a line in its history. Nothing is sent.",
}

// BatchTitle says what a batch does to how many.
func BatchTitle(b models.Batch) string {
	if b.SourceID != nil {
		return ui.SentenceCase(b.Action) + " " + ui.Counted(b.Size, "proposal")
	}
	return ui.SentenceCase(b.Action) + " " + ui.Counted(b.Size, "operation")
}

var batchTones = map[models.BatchStatus]ui.Tone{
	models.BatchPreparing: ui.ToneNeutral, models.BatchPreview: ui.ToneNeutral, models.BatchExpired: ui.ToneNeutral,
	models.BatchRunning: ui.ToneInfo, models.BatchStopped: ui.ToneWarning, models.BatchCancelled: ui.ToneNeutral, models.BatchFinished: ui.ToneNeutral,
}

func (b Batch) look(result models.ItemResult) (ui.Tone, string) {
	switch result {
	case models.ItemDone:
		return ui.ToneSuccess, "Done"
	case models.ItemFound:
		return ui.ToneSuccess, "Found, nothing sent"
	case models.ItemProposed:
		return ui.ToneInfo, "Approver asked"
	case models.ItemFailed:
		return ui.ToneDanger, "Failed"
	case models.ItemStarted:
		return ui.ToneInfo, "Under way"
	case models.ItemSkipped:
		return ui.ToneWarning, "Skipped"
	case models.ItemUnseen:
		return ui.ToneNeutral, "Not looked at yet"
	default:
		if b.Unconfirmed() || b.Status == models.BatchRunning {
			return ui.ToneNeutral, "To do"
		}
		return ui.ToneNeutral, "Not tried"
	}
}

func (b Batch) count(results ...models.ItemResult) int { return b.Tally.Of(results...).Count() }

func (b Batch) isLive() bool {
	return b.Status == models.BatchPreparing || b.Status == models.BatchRunning || b.count(models.ItemStarted) > 0
}

// progress is how many items the preview has looked at, or the run has dealt with.
func (b Batch) progress() int {
	if b.Unconfirmed() {
		return b.Size - b.count(models.ItemUnseen)
	}
	return b.Size - b.count(models.ItemWaiting, models.ItemStarted)
}

// standing is the one sentence that a screen reader hears as the batch moves.
func (b Batch) standing() string {
	of := ui.Thousands(b.progress()) + " of " + ui.Thousands(b.Size)
	switch {
	case b.Status == models.BatchPreparing:
		return "Working out the preview: " + of
	case b.Status == models.BatchPreview:
		return ui.Thousands(b.count(models.ItemWaiting)) + " to do, " + ui.Thousands(b.count(models.ItemSkipped)) + " skipped"
	case b.StartedAt == nil:
		return "This preview was never confirmed"
	case b.Status == models.BatchRunning:
		return "Running: " + of
	case b.Status != models.BatchFinished:
		return ui.SentenceCase(b.Status) + " after " + of
	}
	var parts []string
	for _, result := range models.ItemResults() {
		if count := b.count(result); count > 0 {
			parts = append(parts, ui.Thousands(count)+" "+string(result))
		}
	}
	return "Finished: " + strings.Join(parts, ", ")
}

func (b Batch) isViewers(ctx context.Context) bool { return ui.Viewer(ctx).ID == b.AuthorID }

func (b Batch) mayCancel(ctx context.Context) bool {
	return batch.MayCancel(ui.Viewer(ctx), b.Batch) && (b.Unconfirmed() || b.Status == models.BatchRunning || b.Status == models.BatchStopped)
}

func (b Batch) ownedByOthers() int {
	for _, group := range b.Tally.Of(models.ItemSkipped).Groups() {
		if group.Why == batch.WhyOwnedByOthers {
			return group.Tally.Count()
		}
	}
	return 0
}

func moneyText(tally models.ItemTally) string { return strings.Join(tally.Money(), " + ") }

func itemMoney(item models.BatchItem) string {
	return models.Progress{Amount: item.Amount, Currency: item.Currency, Decimals: item.Decimals}.Money()
}

// itemReason gives a skip's own sentence alone, which must therefore hold the whole reason.
func itemReason(item models.BatchItem) string {
	if item.Result == models.ItemSkipped && item.Detail != "" {
		return item.Detail
	}
	return ui.Joined(item.Why, item.Detail)
}

func itemsURL(path string, filter models.ItemFilter) string {
	return ui.Address(path, url.Values{"result": {string(filter.Result)}, "why": {filter.Why}, "after": {ui.NonZero(filter.After)}}) + "#batch-items"
}

func (b Batch) pageURL(path string, after int) string {
	return itemsURL(path, models.ItemFilter{Result: b.Filter.Result, Why: b.Filter.Why, After: after})
}
