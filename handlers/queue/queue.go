// Package queue serves the pages on which people work: the queue, an operation and its actions,
// proposals, requests, batches, imports and the quarantine.
package queue

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

const (
	rowsPerPage = 50
	// mostCounted keeps a list that has to be counted row by row from costing more as it grows.
	// Closed work has no end, and is seldom selected whole.
	mostCounted, mostCountedOfClosed = 10_000, 1000
)

// List serves the queue itself.
type List struct {
	*web.Site
}

func (h *List) Page(c echo.Context) error {
	filter, err := parseFilter(c.QueryParams(), web.Actor(c))
	if err != nil {
		return err
	}
	after, err := models.ParseCursor(c.QueryParam("after"))
	if err != nil {
		return web.BadParameter("after", err.Error())
	}
	queue := views.Queue{Filter: filter}
	if queue.Rows, queue.Next, err = models.ListOperations(h.DB(c), filter, after, rowsPerPage); err != nil {
		return err
	}
	counts, err := models.CountOpen(h.DB(c))
	if err != nil {
		return err
	}
	if queue.Owed, err = models.CountOwed(h.DB(c)); err != nil {
		return err
	}
	if err := h.fillChoices(c, &queue, counts); err != nil {
		return err
	}
	if queue.Matching = len(queue.Rows); queue.Next != (models.Cursor{}) || after != (models.Cursor{}) {
		if queue.Matching, queue.MatchesMore, err = h.countMatching(c, filter, counts); err != nil {
			return err
		}
	}
	if len(queue.Rows) == 0 && filter.Search == "" {
		used, err := models.AnyOperation(h.DB(c))
		if err != nil {
			return err
		}
		if !used {
			queue.FirstUse = strings.TrimSuffix(h.BaseURL.String(), "/")
		}
	}
	page := ui.Page{Title: "Queue", Section: ui.SectionQueue, Search: filter.Search, Place: placeOfQuery(c.QueryParams())}
	return h.Render(c, http.StatusOK, page, views.Page(queue))
}

func (h *List) countMatching(c echo.Context, filter models.Filter, counts models.OpenCounts) (count int, more bool, err error) {
	if exact, known := counts.Matching(filter); known {
		return int(exact), false, nil
	}
	most := mostCounted
	if filter.Effective() == models.TabClosed {
		most = mostCountedOfClosed
	}
	count, err = models.Selection{Filter: filter}.Count(h.DB(c), most+1)
	return min(count, most), count > most, err
}

// fillChoices offers what is configured, and whatever else has open work.
func (h *List) fillChoices(c echo.Context, queue *views.Queue, counts models.OpenCounts) error {
	queue.Counts, queue.Providers = counts.ByTab(web.Actor(c).ID), h.Providers()
	workflows := slices.Collect(maps.Keys(h.Config.Workflows))
	for _, group := range counts {
		if group.Destination != "" {
			queue.Providers[group.Destination] = queue.Providers.Title(group.Destination)
		}
		if group.Workflow != "" {
			workflows = append(workflows, group.Workflow)
		}
	}
	slices.Sort(workflows)
	queue.Workflows = slices.Compact(workflows)
	users, err := models.Users(h.DB(c))
	queue.Owners = slices.DeleteFunc(users, func(user models.User) bool { return !inbox.CanOwn(user) && !counts.AnyOwnedBy(user.ID) })
	return err
}
