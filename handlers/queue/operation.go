package queue

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/report/audit"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/operation"
	"recovery-inbox/views/ui"
)

// Operations serves an operation, its actions and its request. The rules say who may do what, under the operation's lock.
type Operations struct {
	*web.Site
	Inbox *inbox.Inbox
	Audit audit.Log
}

func (h *Operations) Page(c echo.Context) error {
	// The address does not keep the choice, which a reload or a shared link would otherwise make again.
	if tag := c.QueryParam("language"); tag != "" {
		web.RememberLanguage(c, tag)
		return c.Redirect(http.StatusSeeOther, web.Place(c).Link(models.Operation{ID: web.PathUUID(c, "id")}.Path()))
	}
	dossier, err := h.inPath(c)
	if err != nil {
		return err
	}
	// A page that refreshes itself in another tab has not been read.
	if !web.IsLiveRefresh(c) {
		if err := h.Inbox.ReadMentions(c.Request().Context(), dossier, web.Actor(c)); err != nil {
			return err
		}
	}
	return h.render(c, dossier, ui.Form{})
}

func historyPart(c echo.Context) views.HistoryPart {
	return views.HistoryPartNamed(c.QueryParam("show"))
}

func (h *Operations) inPath(c echo.Context) (*inbox.Dossier, error) {
	before, _ := strconv.Atoi(c.QueryParam("before"))
	return h.Inbox.Dossier(c.Request().Context(), web.PathUUID(c, "id"), web.Actor(c), rules.Seq(before), historyPart(c).Kinds...)
}

func (h *Operations) render(c echo.Context, dossier *inbox.Dossier, note ui.Form) error {
	list, err := h.neighbours(c, dossier.Operation)
	if err != nil {
		return err
	}
	body := views.Operation{Dossier: dossier, List: list, Note: note, Part: historyPart(c), Live: c.Request().Method == http.MethodGet}
	if body.Callbacks, err = h.Read.Callbacks(c.Request().Context(), dossier.ID); err != nil {
		return err
	}
	if dossier.RequestID != "" {
		if body.Request, err = h.Inbox.RequestOf(c.Request().Context(), dossier.Operation); err != nil {
			return err
		}
	}
	page := ui.Page{Title: dossier.Name(), Section: ui.SectionQueue, Place: web.Place(c)}
	return h.Render(c, web.FormStatus(note), page, views.OperationPage(body))
}

// reveal answers with the page itself: an address that showed masked fields could be passed on.
func (h *Operations) reveal(c echo.Context) error {
	dossier, err := h.Inbox.Reveal(c.Request().Context(), commandOf(c))
	if err != nil {
		return err
	}
	return h.render(c, dossier, ui.Form{})
}

// Content serves a payload or a reply as plain text, whatever it holds.
func (h *Operations) Content(c echo.Context) error {
	operation, id := web.PathUUID(c, "id"), web.PathUUID(c, "content")
	masked, err := h.Inbox.Content(c.Request().Context(), operation, id)
	if err != nil {
		return err
	}
	found, err := h.Read.Operation(c.Request().Context(), operation)
	if err != nil {
		return err
	}
	if err := h.Audit.Note(c.Request().Context(), web.Actor(c), models.AuditContentDownloaded, found.Key, "Saved text "+id.String()+", masked."); err != nil {
		return err
	}
	return c.Blob(http.StatusOK, echo.MIMETextPlainCharsetUTF8, masked)
}

// nearRows is how far into a list an operation's page looks for its own row.
const nearRows = 100

// neighbours places the operation in the list that the person came from. A damaged link loses only that.
func (h *Operations) neighbours(c echo.Context, current models.Operation) (views.Neighbours, error) {
	ctx, query := c.Request().Context(), web.Place(c).Query()
	filter, filterErr := parseFilter(query, web.Actor(c))
	after, afterErr := models.ParseCursor(query.Get("after"))
	at, atErr := models.ParseCursor(query.Get("at"))
	if cmp.Or(filterErr, afterErr, atErr) != nil || query.Get("at") == "" {
		return views.Neighbours{Tab: filter.Tab}, nil
	}
	near, beyond, err := h.Read.Rows(ctx, models.Token{}, filter, after, nearRows)
	if err != nil {
		return views.Neighbours{}, err
	}
	isCurrent := func(row models.Row) bool { return row.ID == current.ID }
	list, fromStart, toEnd := views.Neighbours{Tab: filter.Tab}, after == models.Cursor{}, beyond == models.Cursor{}
	if fromStart {
		list.Position = slices.IndexFunc(near, isCurrent) + 1
	}
	if fromStart && toEnd {
		list.Length = len(near)
	}
	// The way onward starts from where the row was, since acting on it may have moved it or taken it off the list.
	following, _, err := h.Read.Rows(ctx, models.Token{}, filter, at, 2)
	near, following = slices.DeleteFunc(near, isCurrent), slices.DeleteFunc(following, isCurrent)
	before := 0
	if len(following) > 0 {
		list.Next = &following[0]
		before = slices.IndexFunc(near, func(row models.Row) bool { return row.ID == list.Next.ID })
	} else if toEnd {
		before = len(near)
	}
	if before > 0 {
		list.Previous = &near[before-1]
	}
	return list, err
}

func (h *Operations) RequestPage(c echo.Context) error {
	request, err := h.Inbox.Request(c.Request().Context(), web.RequestInQuery(c), web.Actor(c))
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Request " + request.ID, Section: ui.SectionQueue}, views.RequestPage(request))
}

// ConfirmChosenCompensation is the usual confirmation, with the choice made.
func (h *Operations) ConfirmChosenCompensation(c echo.Context) error {
	return h.renderActionForm(c, http.StatusOK, rules.ActionCompensate, ui.Form{Values: map[string][]string{"compensation": {c.QueryParam("choice")}}})
}
