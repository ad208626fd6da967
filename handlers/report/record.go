package report

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/report/audit"
	"recovery-inbox/internal/report/record"
	"recovery-inbox/models"
	outageview "recovery-inbox/views/outage"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

// RecordFinder makes the record of the subject that the address names.
type RecordFinder func(echo.Context) (*record.Record, error)

// Records serves the recovery records.
type Records struct {
	*web.Site
	Records *record.Service
	Audit   audit.Log
}

func (find RecordFinder) With(handle func(echo.Context, *record.Record) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := find(c)
		if err != nil {
			return err
		}
		return handle(c, found)
	}
}

func (h *Records) OfOperation(c echo.Context) (*record.Record, error) {
	return h.Records.OfOperation(c.Request().Context(), web.PathUUID(c, "id"))
}

func (h *Records) OfRequest(c echo.Context) (*record.Record, error) {
	return h.Records.OfRequest(c.Request().Context(), web.RequestInQuery(c))
}

func (h *Records) OfOutage(c echo.Context) (*record.Record, error) {
	return h.Records.OfOutage(c.Request().Context(), web.PathID(c), func(outage models.Outage) string {
		return outageview.Title(h.Providers().Title(outage.Destination), outage.Cause)
	})
}

func (h *Records) Page(c echo.Context, found *record.Record) error {
	return h.render(c, found, ui.Form{})
}

func (h *Records) render(c echo.Context, found *record.Record, form ui.Form) error {
	return h.Render(c, web.FormStatus(form), ui.Page{Title: "Recovery record: " + found.Title}, views.RecordPage(found, form))
}

func (h *Records) AddPrevention(c echo.Context, found *record.Record) error {
	err := h.Records.Prevent(c.Request().Context(), found, web.Actor(c), c.FormValue("rule"), c.FormValue("test"))
	if err != nil {
		return web.Again(c, err, func(c echo.Context, form ui.Form) error { return h.render(c, found, form) })
	}
	return h.Redirect(c, ui.RecordPath(found.Path, ""), "Added to the record.")
}

func (h *Records) Markdown(c echo.Context, found *record.Record) error {
	return h.download(c, found, "md", "text/markdown; charset=utf-8", found.Markdown())
}

func (h *Records) JSON(c echo.Context, found *record.Record) error {
	content, err := json.MarshalIndent(found, "", "  ")
	if err != nil {
		return err
	}
	return h.download(c, found, "json", echo.MIMEApplicationJSON, content)
}

func (h *Records) download(c echo.Context, found *record.Record, extension, contentType string, content []byte) error {
	if err := h.Audit.Note(c.Request().Context(), web.Actor(c), models.AuditRecordDownloaded, found.Path, extension); err != nil {
		return err
	}
	// The name holds nothing of a caller's.
	name := fmt.Sprintf("recovery-record-%s-%s.%s", found.Kind, found.MadeAt.Format("20060102-150405"), extension)
	c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="`+name+`"`)
	return c.Blob(http.StatusOK, contentType, content)
}
