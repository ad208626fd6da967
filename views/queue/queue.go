// Package queue holds the lists from which people work: the queue, a customer's operations, approvals, batches, imports and the quarantine.
package queue

import (
	"context"
	"slices"
	"strings"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// Queue is one page of a list of operations.
type Queue struct {
	dossier.Queue
	// Typed is what was typed into the filters. The list obeys only what could be read.
	Typed ui.Form
	// Moved and Left are rows that a live page still shows, though they are on another page by now, or on none.
	Moved, Left []models.Row
	Providers   ui.Providers
	BaseURL     string
}

// Title names the list.
func (q Queue) Title() string {
	tab := q.Filter.Effective()
	switch index := slices.IndexFunc(ui.QueueLists, func(list ui.QueueList) bool { return list.Tab == tab }); {
	case q.Filter.Search != "":
		return "Search"
	case index >= 0:
		return ui.QueueLists[index].Label
	case tab == models.TabOwed:
		return "Still owed"
	}
	return "Open and closed"
}

// refreshSeconds is longer where the list has to be searched or counted row by row.
func (q Queue) refreshSeconds() int {
	if q.Filter.Search != "" || q.Capped {
		return 60
	}
	return 10
}

func (q Queue) isFiltered() bool {
	return q.Filter != models.Filter{Tab: q.Filter.Tab, Viewer: q.Filter.Viewer, Search: q.Filter.Search, Sort: q.Filter.Sort}
}

func (q Queue) totalText() string {
	if q.Capped {
		return "Over " + ui.Counted(q.Total.Count, "operation") + ", too many to add up"
	}
	return ui.Joined(ui.Counted(q.Total.Count, "operation"), sumsText(q.Total))
}

// sumsText is "€2,493.00, £5.00 and $19.00".
func sumsText(total models.Total) string {
	var sums []string
	for _, sum := range total.Sums {
		sums = append(sums, sum.Money())
	}
	if total.Partial {
		sums = append(sums, "money in an unknown currency")
	}
	last := max(len(sums)-1, 0)
	return ui.JoinedBy(" and ", strings.Join(sums[:last], ", "), strings.Join(sums[last:], ""))
}

func (q Queue) matchingText() string {
	if q.Capped {
		return "Select all matching (over " + ui.Thousands(q.Total.Count) + ")"
	}
	return "Select all " + ui.Thousands(q.Total.Count) + " matching"
}

// batchActions lists what the viewer can do to a selection.
func batchActions(ctx context.Context) []models.BatchAction {
	return slices.DeleteFunc(batch.Actions(), func(action models.BatchAction) bool { return !batch.MayRun(ui.Viewer(ctx), action) })
}

func (q Queue) clearedURL() string {
	return ui.Place("").QueueURL("tab", q.Filter.Effective().Name(), "q", q.Filter.Search, "sort", string(q.Filter.Sort))
}

func (q Queue) pageURLs(place ui.Place) (first, next string) {
	if place.Query().Has("after") {
		first = place.QueueURL("after", "")
	}
	if after := q.Next.String(); after != "" {
		next = place.QueueURL("after", after)
	}
	return first, next
}

func firstReport(baseURL string) string {
	return "curl " + baseURL + `/api/v1/operations/report \
  -H "Authorization: Bearer $TOKEN" -H 'Content-Type: application/json' \
  -d '{"key": "sample-1:refund", "destination": "sample", "title": "Sample refund",
       "payload": {"amount": 3000}, "attempts": [{"error": "timeout"}]}'`
}
