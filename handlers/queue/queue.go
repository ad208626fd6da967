// Package queue serves the pages on which people work: the queue, an operation and its actions,
// proposals, requests, batches, imports and the quarantine.
package queue

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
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
	if queue.Queue, err = h.Read.Queue(c.Request().Context(), filter, after); err != nil {
		return err
	}
	page := ui.Page{Title: "Queue", Section: ui.SectionQueue, Search: filter.Search, Place: placeOfQuery(c.QueryParams())}
	return h.Render(c, http.StatusOK, page, views.Page(queue))
}
