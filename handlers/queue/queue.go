// Package queue serves the pages on which people work: the queue, an operation and its actions,
// proposals, requests, batches, imports and the quarantine.
package queue

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/platform/money"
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
	if err := web.CheckParameters(c.QueryParams(), typedParameters...); err != nil {
		return err
	}
	query, typed := readTyped(c.QueryParams(), h.Now().In(web.ViewerZone(c)))
	// An address that selects anything at all means all open work, unless it names a list.
	if placeOfQuery(query) == "" {
		query.Set("tab", models.TabPerson.Name())
	}
	filter, err := parseFilter(query, web.Actor(c))
	if err != nil {
		return err
	}
	after, err := models.ParseCursor(query.Get("after"))
	if err != nil {
		return web.BadParameter("after", err.Error())
	}
	ctx := c.Request().Context()
	page := ui.Page{Section: ui.SectionQueue, Search: filter.Search}
	if page.Header, err = h.Read.Header(ctx, web.Actor(c)); err != nil {
		return err
	}
	queue := views.Queue{Typed: typed, Providers: h.Providers(), BaseURL: strings.TrimSuffix(h.BaseURL.String(), "/")}
	if queue.Queue, err = h.Read.Queue(ctx, page.Header, views.RowFields, filter, after); err != nil {
		return err
	}
	if name := withoutMiddleNames(filter.Search); name != filter.Search {
		filter.Search = name
		shorter, err := h.Read.Queue(ctx, page.Header, views.RowFields, filter, after)
		if err != nil {
			return err
		}
		// It finds all that the whole name does, so a better match hides nothing.
		if shorter.Capped || shorter.Total.Count > queue.Total.Count || len(shorter.Quarantined) > len(queue.Quarantined) {
			queue.Queue = shorter
			query.Set("q", filter.Search)
		}
	}
	if queue.Moved, queue.Left, err = h.Read.OffPage(ctx, views.RowFields, queue.Queue, shownRows(c)); err != nil {
		return err
	}
	query.Set("tab", filter.Effective().Name())
	page.Title, page.Place = queue.Title(), placeOfQuery(query)
	return h.Render(c, web.FormStatus(typed), page, views.Page(queue))
}

var listParameters = []string{
	"tab", "q", "outcome", "state", "provider", "workflow", "owner", "outage", "currency", "min", "max", "from", "before", "sort", "after",
}

// parseFilter reads the query of the queue's address.
func parseFilter(query url.Values, viewer rules.Actor) (models.Filter, error) {
	if err := web.CheckParameters(query, listParameters...); err != nil {
		return models.Filter{}, err
	}
	filter := models.Filter{
		Viewer: viewer.ID, Search: strings.TrimSpace(query.Get("q")),
		Destination: query.Get("provider"), Workflow: query.Get("workflow"), Currency: query.Get("currency"),
	}
	allOpen := models.Tab(models.TabOpen.Name())
	err := cmp.Or(
		readAmount(query, "min", &filter.LeastAmount),
		readAmount(query, "max", &filter.MostAmount),
		web.ReadNumber(query, "owner", &filter.Owner),
		web.ReadNumber(query, "outage", &filter.Outage),
		web.ReadChoice(query, "tab", &filter.Tab, allOpen, models.TabMine, models.TabUnowned, models.TabPerson, models.TabWaiting, models.TabClosed, models.TabOwed, models.TabAll),
		web.ReadChoice(query, "outcome", &filter.Outcome, rules.Outcomes()...),
		web.ReadChoice(query, "state", &filter.State, rules.States()...),
		web.ReadChoice(query, "sort", &filter.Sort, models.OldestFirst, models.NewestFirst),
		web.ReadTime(query, "from", &filter.ReceivedFrom),
		web.ReadTime(query, "before", &filter.ReceivedBefore),
	)
	if filter.Tab == allOpen {
		filter.Tab = models.TabOpen
	}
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

const aName, middleNames = `([\pL\pM'’.-]+)`, `(?:\s+[\pL\pM'’.-]+)+`

// fullName matches "Peter B. Parker" and "Parker, Peter B.".
var fullName = regexp.MustCompile(`^(?:` + aName + middleNames + `\s+` + aName + `|` + aName + `,\s*` + aName + middleNames + `)$`)

// withoutMiddleNames shortens three or more names to two, since a workflow may not have been given the others.
func withoutMiddleNames(search string) string { return fullName.ReplaceAllString(search, "$1$3 $2$4") }

// shownRows are those that a live page has on the screen.
func shownRows(c echo.Context) (ids []uuid.UUID) {
	for text := range strings.FieldsSeq(c.Request().Header.Get("X-Live-Rows")) {
		if id, err := uuid.Parse(text); err == nil && len(ids) < dossier.PageSize {
			ids = append(ids, id)
		}
	}
	return ids
}

// CustomerPage goes by one of the customer's operations, so that its address says nothing about them.
func (h *List) CustomerPage(c echo.Context) error {
	after, err := models.ParseCursor(c.QueryParam("after"))
	if err != nil {
		return web.BadParameter("after", err.Error())
	}
	body := views.Customer{Providers: h.Providers(), After: after}
	if body.Customer, err = h.Read.Customer(c.Request().Context(), views.RowFields, web.PathUUID(c, "id")); err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Customer", Section: ui.SectionQueue, Place: web.Place(c)}, views.CustomerPage(body))
}

func readAmount(query url.Values, name string, into *string) error {
	if text := query.Get(name); text != "" {
		amount, _ := money.ReadWritten(text)
		if len(amount.Readings) != 1 {
			return web.BadParameter(name, "must be an amount such as 49.90")
		}
		*into = amount.Readings[0]
	}
	return nil
}
