package queue

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/api"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/intake"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// Quarantine serves the reports that could not be read.
type Quarantine struct {
	*web.Site
	Quarantine *intake.Quarantine
}

func (h *Quarantine) List(c echo.Context) error {
	open, closed, err := h.Read.Quarantine(c.Request().Context())
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Quarantine", Section: ui.SectionQuarantine}, views.QuarantinePage(open, closed))
}

// With serves the report in the path, and shows its page again if the input is refused.
func (h *Quarantine) With(handle func(echo.Context, models.QuarantinedReport) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		report, err := h.Read.Quarantined(c.Request().Context(), web.PathUUID(c, "id"))
		if err != nil {
			return err
		}
		if err = handle(c, report); errors.Is(err, intake.ErrSettled) {
			return web.Refuse(http.StatusConflict, "Someone has settled this report", "It was resubmitted or excluded meanwhile. Nothing was changed.").
				LeadTo(report.Path(), "See what became of it")
		}
		return web.Again(c, err, func(c echo.Context, form ui.Form) error { return h.render(c, report, form) })
	}
}

func (h *Quarantine) Page(c echo.Context, report models.QuarantinedReport) error {
	return h.render(c, report, ui.Form{})
}

func (h *Quarantine) render(c echo.Context, report models.QuarantinedReport, form ui.Form) error {
	page := ui.Page{Title: "Unreadable report", Section: ui.SectionQuarantine}
	return h.Render(c, web.FormStatus(form), page, views.QuarantinedPage(report, form))
}

func (h *Quarantine) Reveal(c echo.Context, report models.QuarantinedReport) error {
	text, err := h.Quarantine.Reveal(c.Request().Context(), report.ID, web.Actor(c))
	if err != nil {
		return err
	}
	return h.render(c, report, ui.Form{Values: url.Values{"report": {text}}})
}

func (h *Quarantine) Resubmit(c echo.Context, report models.QuarantinedReport) error {
	result, err := h.Quarantine.Resubmit(c.Request().Context(), report.ID, web.Actor(c), c.FormValue("report"), api.Redeliver)
	if fault, refused := faultInCorrection(err); refused {
		return h.render(c, report, web.PostedForm(c, input.FieldError{Field: "report", Problem: fault}))
	} else if err != nil {
		return err
	}
	return h.Redirect(c, result.Path(), "Resubmitted. Nothing is sent unless a person asks for it.")
}

func faultInCorrection(err error) (string, bool) {
	if field, ok := errors.AsType[*inbox.FieldError](err); ok {
		return field.Error() + ".", true
	}
	if conflict, ok := errors.AsType[*inbox.ConflictError](err); ok {
		return conflict.Error(), true
	}
	return "The report's token is limited to other providers.", errors.Is(err, decide.ErrNotPermitted) || errors.Is(err, decide.ErrKeyTaken)
}

func (h *Quarantine) Exclude(c echo.Context, report models.QuarantinedReport) error {
	if err := h.Quarantine.Exclude(c.Request().Context(), report.ID, web.Actor(c), c.FormValue("reason")); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionQuarantine), "The report was excluded.")
}
