package handlers

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/report/record"
	"recovery-inbox/models"
	outageview "recovery-inbox/views/outage"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

// recordFinder makes the record of the subject that the address names.
type recordFinder func(echo.Context) (*record.Record, error)

// recordFormat is a way to download a record.
type recordFormat struct {
	extension, contentType string
	encode                 func(*record.Record) ([]byte, error)
}

var recordFormats = []recordFormat{
	{"md", "text/markdown; charset=utf-8", func(r *record.Record) ([]byte, error) { return r.Markdown(), nil }},
	{"json", echo.MIMEApplicationJSON, func(r *record.Record) ([]byte, error) { return json.MarshalIndent(r, "", "  ") }},
}

func (s *server) recordRoutes(e *echo.Echo) {
	for path, find := range map[string]recordFinder{
		"/operations/:id/record": s.operationRecord, "/requests/record": s.requestRecord, "/outages/:id/record": s.outageRecord,
	} {
		e.GET(path, withRecord(find, s.recordPage), requireUser)
		e.POST(path, withRecord(find, s.addPrevention), requireRole(record.Authors()...))
		for _, format := range recordFormats {
			e.GET(path+"."+format.extension, withRecord(find, s.downloadRecord(format)), requireUser)
		}
	}
}

func withRecord(find recordFinder, handle func(echo.Context, *record.Record) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := find(c)
		if err != nil {
			return err
		}
		return handle(c, found)
	}
}

func (s *server) records() record.Service {
	return record.Service{DB: s.DB, Inbox: s.Inbox, Config: s.Config, Now: s.Now}
}

func (s *server) operationRecord(c echo.Context) (*record.Record, error) {
	id, err := pathUUID(c, "id")
	if err != nil {
		return nil, err
	}
	return s.records().OfOperation(c.Request().Context(), id)
}

func (s *server) requestRecord(c echo.Context) (*record.Record, error) {
	return s.records().OfRequest(c.Request().Context(), requestInQuery(c))
}

func (s *server) outageRecord(c echo.Context) (*record.Record, error) {
	id, err := pathID(c)
	if err != nil {
		return nil, err
	}
	return s.records().OfOutage(c.Request().Context(), id, func(outage models.Outage) string {
		page := outageview.Outage{Provider: s.providers().Title(outage.Destination)}
		page.Outage = outage
		return page.Title()
	})
}

func (s *server) recordPage(c echo.Context, found *record.Record) error {
	return s.renderRecord(c, found, ui.Form{})
}

func (s *server) renderRecord(c echo.Context, found *record.Record, form ui.Form) error {
	return s.render(c, formStatus(form), ui.Page{Title: "Recovery record: " + found.Title}, reportview.RecordPage(found, form))
}

func (s *server) addPrevention(c echo.Context, found *record.Record) error {
	err := s.records().Prevent(c.Request().Context(), found, actor(c), c.FormValue("rule"), c.FormValue("test"))
	if form, refused := refusedForm(c, err); refused {
		return s.renderRecord(c, found, form)
	}
	if err != nil {
		return err
	}
	return s.redirect(c, ui.RecordPath(found.Path, ""), "Added to the record.")
}

func (s *server) downloadRecord(format recordFormat) func(echo.Context, *record.Record) error {
	return func(c echo.Context, found *record.Record) error {
		content, err := format.encode(found)
		if err != nil {
			return err
		}
		if err := s.audit(c, models.AuditRecordDownloaded, found.Path, format.extension); err != nil {
			return err
		}
		// The name holds nothing of a caller's.
		name := fmt.Sprintf("recovery-record-%s-%s.%s", found.Kind, found.MadeAt.Format("20060102-150405"), format.extension)
		c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="`+name+`"`)
		return writeCompressed(c, http.StatusOK, format.contentType, content)
	}
}
