package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

func spanText(from, to time.Time, zone *time.Location) string {
	layout := strings.TrimSuffix(models.TimeLayout, " MST")
	return fmt.Sprintf("%s to %s (%s)", from.In(zone).Format(layout), to.In(zone).Format(layout), zone)
}

func reconciledScope(r reconcile.Reconciliation, providers ui.Providers) string {
	pause := ui.OnlyIf(r.Scope.Pause != "", "paused for “"+ui.Clipped(r.Scope.Pause, 80)+"”")
	return ui.Joined(providers.Title(r.Scope.Destination), r.Scope.Workflow, spanText(r.Scope.From, r.Scope.To, r.Zone()), pause)
}

func reconciliationStanding(r reconcile.Reconciliation) string {
	done := ui.Thousands(r.Bookmark.Done)
	switch r.Stage {
	case reconcile.StageUploaded:
		return "Waiting for its period"
	case reconcile.StageReading:
		return "Reading the list: " + done + " of " + ui.Counted(r.Size, "row")
	case reconcile.StageStarting, reconcile.StageSweeping:
		return "Reading the period's refunds: " + done + " so far"
	case reconcile.StageLookingUp:
		return "Looking up what seems unpaid: " + done + " so far"
	case reconcile.StageVerifying:
		return "Reading the payments of resolved operations: " + done + " so far"
	case reconcile.StageChecking:
		return "Checking the operations whose refunds have changed: " + done + " so far"
	case reconcile.StageAdding:
		return "Adding operations: " + done + " so far"
	case reconcile.StageFinished:
	}
	return "Finished"
}

func pauseChoices(pauses []models.Pause, zone *time.Location) []ui.Choice {
	choices := []ui.Choice{{Label: "None: use the start and the end"}}
	for _, pause := range pauses {
		choices = append(choices, ui.Choice{Value: strconv.FormatInt(pause.ID, 10), Label: pause.Name + ", " + spanText(pause.PausedAt, *pause.ResumedAt, zone)})
	}
	return choices
}

// providerChoices has no empty choice where there is only one to make.
func providerChoices(providers ui.Providers) []ui.Choice {
	if len(providers) == 1 {
		return providers.Choices()
	}
	return providers.ChoicesAfter("Choose one")
}

// ReconciliationTitle names a run by its file, if it has one.
func ReconciliationTitle(r reconcile.Reconciliation) string {
	if r.ListID == nil {
		return "Provider and inbox compared"
	}
	return "Reconciliation of " + r.Name
}
