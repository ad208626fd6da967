package handlers

import (
	"errors"
	"io"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/report/audit"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	adminview "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

var auditParameters = map[string]string{
	"q": "The text", "person": "The person", "kind": "The kind", "from": "The first day", "to": "The last day",
	"automatic": "The choice of automatic work", "before": "The place in the list",
}

func (s *server) auditRoutes(e *echo.Echo) {
	admin := requireRole(rules.Admin)
	e.GET(string(ui.SectionAudit), s.withAuditFilter(s.auditPage), admin)
	e.GET(adminview.AuditExportPath, s.withAuditFilter(s.exportAudit), admin)
}

// withAuditFilter answers a filter that cannot be read with its form, and no entries.
func (s *server) withAuditFilter(handle func(echo.Context, audit.Filter) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		filter, err := audit.ParseFilter(c.QueryParams(), viewerZone(c))
		if problem, refused := errors.AsType[*inbox.FieldError](err); refused {
			message := auditParameters[problem.Field] + " " + problem.Problem + "."
			form := ui.Form{Values: c.QueryParams(), Errors: []ui.FieldError{{Field: problem.Field, Message: message}}}
			return s.renderAudit(c, adminview.AuditLog{Form: form})
		} else if err != nil {
			return err
		}
		return handle(c, filter)
	}
}

func (s *server) auditPage(c echo.Context, filter audit.Filter) error {
	page, err := audit.Search(s.db(c), filter)
	if err != nil {
		return err
	}
	return s.renderAudit(c, adminview.AuditLog{Page: page, Form: ui.Form{Values: filter.Values}, Older: c.QueryParam("before") != ""})
}

func (s *server) renderAudit(c echo.Context, log adminview.AuditLog) (err error) {
	if log.People, err = models.Users(s.db(c)); err != nil {
		return err
	}
	return s.render(c, formStatus(log.Form), ui.Page{Title: "Audit log", Section: ui.SectionAudit}, adminview.AuditPage(log))
}

func (s *server) exportAudit(c echo.Context, filter audit.Filter) error {
	if err := audit.NoteExport(s.db(c), actor(c), filter, s.Now()); err != nil {
		return err
	}
	return sendCSV(c, "audit-log", func(file io.Writer) error { return audit.Export(s.db(c), filter, file) })
}

// audit records a request that changes nothing in the database, such as a download.
func (s *server) audit(c echo.Context, action models.AuditAction, subject, detail string) error {
	return models.Audit(s.db(c), actor(c), models.AuditEvent{At: s.Now(), Action: action, Subject: subject, Detail: detail})
}
