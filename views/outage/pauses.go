package outage

import (
	"context"
	"fmt"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

func limitsText(limits rules.Limits) string {
	rate := ui.OnlyIf(limits.Rate > 0, fmt.Sprintf("%d a second", limits.Rate))
	concurrency := ui.OnlyIf(limits.Concurrency > 0, fmt.Sprintf("%d at a time", limits.Concurrency))
	return "Requests are limited to " + ui.JoinedBy(" and ", rate, concurrency) + "."
}

// formOfRow keeps what was typed to the row in which it was typed.
func formOfRow(posted ui.Form, target models.Target, row int) ui.Form {
	if posted.Values.Get("scope") == string(target.Scope) && posted.Values.Get("name") == target.Name {
		return posted
	}
	return ui.Form{ID: fmt.Sprintf("row-%d", row)}
}

func isSuspended(ctx context.Context, gate models.Gate) bool {
	return gate.Suspended() || gate.Busy(ui.Now(ctx))
}

// stoppedFirst puts what the banner warns of at the top of the list.
func stoppedFirst(ctx context.Context, statuses []flow.Status) []flow.Status {
	var stopped, running []flow.Status
	for _, status := range statuses {
		if status.Pause != nil || isSuspended(ctx, status.Gate) {
			stopped = append(stopped, status)
		} else {
			running = append(running, status)
		}
	}
	return append(stopped, running...)
}
