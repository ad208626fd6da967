package admin

import (
	"errors"
	"io"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/report/audit"
	views "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

var auditParameters = map[string]string{
	"q": "The text", "person": "The person", "kind": "The kind", "from": "The first day", "to": "The last day",
	"automatic": "The choice of automatic work", "before": "The place in the list",
}

// Audit serves the audit log.
type Audit struct {
	*web.Site
	Log audit.Log
}

// With answers a filter that cannot be read with its form, and no entries.
func (h *Audit) With(handle func(echo.Context, audit.Filter) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		filter, err := audit.ParseFilter(c.QueryParams(), web.ViewerZone(c))
		if problem, refused := errors.AsType[*inbox.FieldError](err); refused {
			message := auditParameters[problem.Field] + " " + problem.Problem + "."
			form := ui.Form{Values: c.QueryParams(), Errors: []input.FieldError{{Field: problem.Field, Problem: message}}}
			return h.render(c, views.AuditLog{Form: form})
		} else if err != nil {
			return err
		}
		return handle(c, filter)
	}
}

func (h *Audit) Page(c echo.Context, filter audit.Filter) error {
	page, err := h.Log.Search(c.Request().Context(), filter)
	if err != nil {
		return err
	}
	return h.render(c, views.AuditLog{Page: page, Form: ui.Form{Values: filter.Values}, Older: c.QueryParam("before") != ""})
}

func (h *Audit) render(c echo.Context, log views.AuditLog) (err error) {
	if log.People, err = h.Read.Users(c.Request().Context()); err != nil {
		return err
	}
	return h.Render(c, web.FormStatus(log.Form), ui.Page{Title: "Audit log", Section: ui.SectionAudit}, views.AuditPage(log))
}

func (h *Audit) Export(c echo.Context, filter audit.Filter) error {
	return web.SendCSV(c, "audit-log", func(file io.Writer) error { return h.Log.Export(c.Request().Context(), web.Actor(c), filter, file) })
}
