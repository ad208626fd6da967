// Package outage holds the pages about trouble at a provider or with the database: outages,
// pauses, contracts, callbacks and restores.
package outage

import (
	"net/url"
	"slices"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// outageRefreshSeconds is how often the pages of outages bring themselves up to date.
const outageRefreshSeconds = 5

// List is one page of outages.
type List struct {
	Outages []outage.Summary
	// Number counts pages from 1.
	Number    int
	More      bool
	Providers ui.Providers
}

func (l List) where(open bool) []outage.Summary {
	return slices.DeleteFunc(slices.Clone(l.Outages), func(o outage.Summary) bool { return o.Open.Count > 0 != open })
}

// Outage is the page of one outage.
type Outage struct {
	dossier.Outage
	Provider string
	Form     ui.Form
}

// Title names an outage by its provider and its cause.
func Title(provider string, cause rules.Cause) string {
	if cause == models.CauseUnchecked {
		return provider + ": could not check before sending"
	}
	return provider + ": " + wording.Cause(cause)
}

var closedAs = map[rules.State]string{rules.Resolved: "Refunded or done", rules.Compensated: "Undone", rules.Excluded: "Excluded", rules.Declined: "Declined"}

// standing calls an outage recovered only if every one of its operations was refunded or done.
func standing(o outage.Summary) (ui.Tone, string) {
	switch {
	case o.Open.Count > 0:
		return ui.ToneWarning, "Open"
	case o.CountOf(rules.Unknown) > 0:
		return ui.ToneUnknown, "Closed, not known"
	case o.Resolved() < o.All.Count:
		return ui.ToneNeutral, "Closed"
	}
	return ui.ToneSuccess, "Recovered"
}

func progressText(o outage.Summary) string {
	of := " of " + ui.Thousands(o.All.Count)
	if o.Open.Count > 0 {
		return ui.Thousands(o.Open.Count) + of + " still open"
	}
	unknown := o.CountOf(rules.Unknown)
	return ui.Joined(ui.Thousands(o.Resolved())+of+" refunded or done", ui.OnlyIf(unknown > 0, ui.Thousands(unknown)+" set aside without an answer"))
}

// atStake is the money that is open or, once none is, all that was.
func atStake(o outage.Summary) models.UnknownMoney {
	if o.Open.Count > 0 {
		return o.Open
	}
	return o.All
}

func moneyHeading(o outage.Summary) string {
	if o.Open.Count > 0 {
		return "Money open"
	}
	return "Money in all"
}

func (o Outage) ownedBy(viewer rules.Actor) bool { return o.OwnerID != nil && *o.OwnerID == viewer.ID }

func batchURL(action models.BatchAction, filter models.Filter) string {
	return "/batches/new?" + url.Values{"action": {string(action)}, "list": {ui.TallyQuery(filter).Encode()}}.Encode()
}
