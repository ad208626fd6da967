// Package queue holds the lists from which people work: the queue, approvals, batches, imports and the quarantine.
package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	opviews "recovery-inbox/views/operation"
	"recovery-inbox/views/ui"
)

// soonDue is how near a deadline must be for its row to say so.
const soonDue = 6 * time.Hour

// Queue is one page of a list of operations.
type Queue struct {
	dossier.Queue
	Providers ui.Providers
	BaseURL   string
}

var queueTabs = []struct {
	tab   models.Tab
	label string
}{
	{models.TabOpen, "Open"},
	{models.TabMine, "Mine"},
	{models.TabUnowned, "Unowned"},
	{models.TabPerson, "Needs a person"},
	{models.TabWaiting, "Waiting"},
	{models.TabClosed, "Closed"},
}

// filterSelect is a select whose first choice, the label, selects nothing.
type filterSelect struct {
	name, label string
	choices     []ui.Choice
}

func (q Queue) selects() []filterSelect {
	var outcomes, states, workflows, owners []ui.Choice
	for _, outcome := range rules.Outcomes() {
		outcomes = append(outcomes, ui.Choice{Value: string(outcome), Label: ui.OutcomeLabel(outcome)})
	}
	for _, state := range rules.States() {
		states = append(states, ui.Choice{Value: string(state), Label: ui.StateLabel(state)})
	}
	providers := ui.Providers{}
	for _, name := range q.Destinations {
		providers[name] = q.Providers.Title(name)
	}
	for _, name := range q.Workflows {
		workflows = append(workflows, ui.Choice{Value: name, Label: name})
	}
	for _, owner := range models.NamedApart(q.Owners) {
		owners = append(owners, ui.UserChoice(owner))
	}
	return []filterSelect{
		{"outcome", "Outcome", outcomes}, {"state", "State", states}, {"provider", "Provider", providers.Choices()},
		{"workflow", "Workflow", workflows}, {"owner", "Owner", owners},
	}
}

var sortSelect = filterSelect{"sort", "Most urgent first", []ui.Choice{
	{Value: string(models.OldestFirst), Label: "Oldest first"}, {Value: string(models.NewestFirst), Label: "Newest first"},
}}

// carriedParameters have no control in the filter form, and must survive it.
var carriedParameters = []string{"tab", "q", "outage", "currency", "from", "before"}

func (q Queue) isFiltered() bool {
	return q.Filter != models.Filter{Tab: q.Filter.Tab, Viewer: q.Filter.Viewer, Search: q.Filter.Search, Sort: q.Filter.Sort}
}

func (q Queue) matchingText() string {
	if q.MatchesMore {
		return "Select all matching (over " + ui.Thousands(q.Matching) + ")"
	}
	return "Select all " + ui.Thousands(q.Matching) + " matching"
}

// batchActions lists what the viewer can do to a selection.
func batchActions(ctx context.Context) []models.BatchAction {
	return slices.DeleteFunc(batch.Actions(), func(action models.BatchAction) bool { return !batch.MayRun(ui.Viewer(ctx), action) })
}

func (q Queue) isSortable() bool {
	return !q.Filter.Effective().Closed() && q.Filter.Effective() != models.TabAll
}

func (q Queue) clearedURL(ctx context.Context) string {
	return ui.Place("").QueueURL("tab", string(q.Filter.Tab), "q", q.Filter.Search, "sort", ui.PlaceOf(ctx).Query().Get("sort"))
}

func (q Queue) pageURLs(place ui.Place) (first, next string) {
	after := q.Next.String()
	return ui.OnlyIf(place.Query().Has("after"), place.QueueURL("after", "")), ui.OnlyIf(after != "", place.QueueURL("after", after))
}

func (q Queue) periodText(ctx context.Context) string {
	from, before := q.Filter.ReceivedFrom, q.Filter.ReceivedBefore
	return ui.OnlyIf(!from.IsZero(), " since "+ui.ExactTimeText(ctx, from)) + ui.OnlyIf(!before.IsZero(), " before "+ui.ExactTimeText(ctx, before))
}

func (q Queue) rowDetail(ctx context.Context, row *models.Row) string {
	var attempts string
	if row.LastAttemptAt != nil {
		attempts = ui.Counted(row.AttemptCount, "attempt") + ", last " + ui.RelativeText(ctx, *row.LastAttemptAt)
	}
	key := ui.OnlyIf(row.Title != "" && row.ParentID == nil, row.Key)
	return ui.Joined(ui.OnlyIf(rowLostOwner(row), opviews.AbsenceText(row.OwnerName, row.Absence)), cmp.Or(row.CustomerName, row.CustomerEmail), key,
		q.Providers.Title(row.Destination), ui.OnlyIf(row.Paid != nil && row.Amount != nil, row.MoneyAsked()+" asked"), wording.Trouble(row.Trouble), attempts)
}

func rowLostOwner(row *models.Row) bool { return row.Absence != models.Present && row.ClosedAt == nil }

// urgency is the deadline that matters most, if one is near or past.
func urgency(ctx context.Context, operation models.Operation) (string, ui.Tone) {
	now := ui.Now(ctx)
	protected := operation.ProtectedUntil
	switch {
	case operation.ClosedAt != nil:
		return "closed " + ui.RelativeText(ctx, *operation.ClosedAt), ui.ToneNeutral
	case protected != nil && protected.After(now) && protected.Sub(now) < soonDue:
		return "protection ends " + ui.RelativeText(ctx, *protected), ui.ToneWarning
	case operation.DueAt.Before(now):
		return "overdue", ui.ToneDanger
	case operation.DueAt.Sub(now) < soonDue:
		return "due " + ui.RelativeText(ctx, operation.DueAt), ui.ToneWarning
	}
	return "", ui.ToneNeutral
}

func firstReport(baseURL string) string {
	return "curl " + baseURL + `/api/v1/operations/report \
  -H "Authorization: Bearer $TOKEN" -H 'Content-Type: application/json' \
  -d '{"key": "sample-1:refund", "destination": "sample", "title": "Sample refund",
       "payload": {"amount": 3000}, "attempts": [{"error": "timeout"}]}'`
}
