package outage

import (
	"context"
	"net/url"
	"time"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// ConnectionTestPath takes a destination's name.
const ConnectionTestPath = string(ui.SectionDestinations) + "/test"

var connectionLooks = map[models.ConnectionResult]struct {
	tone  ui.Tone
	label string
}{
	models.ConnectionRead:    {ui.ToneSuccess, "A read worked"},
	models.ConnectionReached: {ui.ToneUnknown, "Only reached"},
	models.ConnectionFailed:  {ui.ToneDanger, "Failed"},
}

// healthLook never says "healthy": the inbox knows only what its calls have met.
func healthLook(ctx context.Context, profile inbox.Profile) (ui.Tone, string) {
	switch {
	case profile.Pause != nil:
		return ui.ToneWarning, "Paused"
	case isSuspended(ctx, profile.Gate):
		return ui.ToneDanger, "Suspended"
	case len(profile.Accounts) > 0:
		return ui.ToneWarning, "Account suspended"
	case len(profile.Outages) > 0:
		return ui.ToneWarning, "Outage not cleared"
	case watchTrouble(ctx, profile) != "":
		return ui.ToneDanger, "Watch failing"
	case profile.Test != nil && profile.Test.Result == models.ConnectionFailed:
		return ui.ToneDanger, "Last test failed"
	default:
		return ui.ToneNeutral, "No outage known"
	}
}

// watchGrace is how much longer than its interval a round may take before the page warns of it.
const watchGrace = time.Hour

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

// DestinationPath is the page of one provider.
func DestinationPath(name string) string {
	return string(ui.SectionDestinations) + "/" + url.PathEscape(name)
}

func lastEventText(ctx context.Context, profile inbox.Profile) string {
	switch {
	case !profile.LastEvent.IsZero():
		return ui.RelativeText(ctx, profile.LastEvent)
	case profile.Contract.Events || profile.Contract.Hints:
		return "None yet"
	}
	return "Not set up"
}

// safeguard says in a few words what keeps a retry from acting twice.
func safeguard(c rules.Contract) string {
	window := rules.KeyWindow(c.Retention, c.Settle, c.Timeout)
	switch recognises := c.Retention > 0 && window > 0; {
	case recognises && c.Lookup.Reliable:
		return "It recognises a repeat for " + ui.DurationText(window) + ", and a check comes first"
	case recognises:
		return "It recognises a repeat for " + ui.DurationText(window)
	case c.Lookup.Reliable:
		return "A check comes first"
	}
	return "A person must look first"
}

// gaps lists what the inbox cannot learn from a provider.
func gaps(c rules.Contract) (missing []string) {
	switch {
	case !c.Lookup.Available:
		missing = append(missing, "A way to check a lost call")
	case !c.Lookup.Reliable:
		missing = append(missing, "Proof that a lost call did nothing")
	}
	switch {
	case c.Events || c.Hints:
	case c.Watch.Every > 0:
		missing = append(missing, "Its events, so a late failure can take "+ui.DurationText(c.Watch.Every)+" to show")
	default:
		missing = append(missing, "Word of a late failure")
	}
	return missing
}
