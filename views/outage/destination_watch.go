package outage

import (
	"context"
	"time"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// watchGrace is how much longer than its interval a round may take before the page warns of it.
const watchGrace = time.Hour

func watchText(c rules.Contract) string {
	switch {
	case c.Watch.Every > 0:
		return "It is watched: read again every " + exactLengthText(c.Watch.Every) + ", for " + exactLengthText(c.Watch.For) +
			". If the " + c.Noun + " has failed or is gone, the operation reopens."
	case c.Events:
		return "It is not watched. Only the provider’s event, or a check, shows a late failure."
	case c.Lookup.Available:
		return "It is not watched. Only a check that someone asks for shows a late failure."
	default:
		return "It is not watched, so the inbox never learns of a late failure."
	}
}

func watchStanding(ctx context.Context, round models.WatchRound) string {
	watching := "Watching " + ui.Counted(round.Watched, "closed operation") + ". "
	switch {
	case round.WorkedAt == nil:
		return watching + "The watch has not yet read them all."
	case round.Watched == 0:
		return "Nothing needed watching " + ui.RelativeText(ctx, *round.WorkedAt) + "."
	default:
		return watching + "The watch last worked " + ui.RelativeText(ctx, *round.WorkedAt) + "."
	}
}

// watchTrouble is empty while the watch is well, or off.
func watchTrouble(ctx context.Context, profile inbox.Profile) string {
	round, every := profile.Watch, profile.Contract.Watch.Every
	switch {
	case every == 0:
		return ""
	case round.Failure != "":
		return round.Failure
	case round.StartedAt != nil && ui.Now(ctx).Sub(*round.StartedAt) > every+watchGrace:
		return "The watch is overdue: its last round began " + ui.RelativeText(ctx, *round.StartedAt) + "."
	default:
		return ""
	}
}
