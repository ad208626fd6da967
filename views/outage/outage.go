// Package outage holds the pages about trouble at a provider or with the database: outages,
// pauses, contracts, callbacks and restores.
package outage

import (
	"context"
	"net/url"
	"slices"
	"time"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// outageRefreshSeconds is how often the pages of outages bring themselves up to date.
const outageRefreshSeconds = 5

// List is one page of outages, with the rule that made them.
type List struct {
	Outages []outage.Summary
	// Number counts pages from 1.
	Number                      int
	More                        bool
	Providers                   ui.Providers
	Gap                         time.Duration
	Threshold, InvalidThreshold int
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

func (o Outage) ownedBy(viewer rules.Actor) bool { return o.OwnerID != nil && *o.OwnerID == viewer.ID }

// outageBatch is a kind of batch, with the action whose roles may start it.
type outageBatch struct {
	name   string
	action rules.Action
}

// outageBatches are in the order in which to try them.
var outageBatches = []outageBatch{
	{"check", rules.ActionCheck}, {"retry", rules.ActionRetry}, {"exclude", rules.ActionExclude}, {"assign", rules.ActionHandOver},
}

func (b outageBatch) url(filter models.Filter) string {
	return "/batches/new?" + url.Values{"action": {b.name}, "list": {ui.TallyQuery(filter).Encode()}}.Encode()
}

func viewerHasRoleFor(ctx context.Context, action rules.Action) bool {
	return ui.Viewer(ctx).HasAny(action.Roles()...)
}
