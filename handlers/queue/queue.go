// Package queue serves the pages on which people work: the queue, an operation and its actions,
// proposals, requests, batches, imports and the quarantine.
package queue

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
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
	queue := views.Queue{Providers: h.Providers(), BaseURL: strings.TrimSuffix(h.BaseURL.String(), "/")}
	if queue.Queue, err = h.Read.Queue(c.Request().Context(), views.RowFields, filter, after); err != nil {
		return err
	}
	page := ui.Page{Title: "Queue", Section: ui.SectionQueue, Search: filter.Search, Place: placeOfQuery(c.QueryParams())}
	return h.Render(c, http.StatusOK, page, views.Page(queue))
}

var listParameters = []string{"tab", "q", "outcome", "state", "provider", "workflow", "owner", "outage", "currency", "from", "before", "sort", "after"}

// parseFilter reads the query of the queue's address.
func parseFilter(query url.Values, viewer rules.Actor) (models.Filter, error) {
	if err := web.CheckParameters(query, listParameters...); err != nil {
		return models.Filter{}, err
	}
	filter := models.Filter{
		Viewer: viewer.ID, Search: strings.TrimSpace(query.Get("q")),
		Destination: query.Get("provider"), Workflow: query.Get("workflow"), Currency: query.Get("currency"),
	}
	err := cmp.Or(
		web.ReadNumber(query, "owner", &filter.Owner),
		web.ReadNumber(query, "outage", &filter.Outage),
		web.ReadChoice(query, "tab", &filter.Tab, models.TabMine, models.TabUnowned, models.TabPerson, models.TabWaiting, models.TabClosed, models.TabOwed, models.TabAll),
		web.ReadChoice(query, "outcome", &filter.Outcome, rules.Outcomes()...),
		web.ReadChoice(query, "state", &filter.State, rules.States()...),
		web.ReadChoice(query, "sort", &filter.Sort, models.OldestFirst, models.NewestFirst),
		web.ReadTime(query, "from", &filter.ReceivedFrom),
		web.ReadTime(query, "before", &filter.ReceivedBefore),
	)
	return filter, err
}

// parseItemFilter reads the query of a batch's address.
func parseItemFilter(query url.Values) (models.ItemFilter, error) {
	filter := models.ItemFilter{Why: query.Get("why")}
	after, err := strconv.ParseInt(cmp.Or(query.Get("after"), "0"), 10, 32)
	if filter.After = int(after); err != nil {
		return filter, web.BadParameter("after", models.ErrBadCursor.Error())
	}
	err = cmp.Or(web.CheckParameters(query, "why"), web.ReadChoice(query, "result", &filter.Result, models.ItemResults()...))
	return filter, err
}

// placeOfQuery keeps only what selects a list, so that links stay short.
func placeOfQuery(query url.Values) ui.Place {
	kept := url.Values{}
	for _, name := range listParameters {
		if value := query.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	return ui.Place(kept.Encode())
}
