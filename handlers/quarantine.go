package handlers

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/api"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

const mostClosedReportsListed = 50

func (s *server) quarantineRoutes(e *echo.Echo) {
	workers := requireRole(intake.Roles...)
	e.GET("/quarantine", s.quarantinePage, requireUser)
	e.GET("/quarantine/:id", s.withQuarantined(s.quarantinedPage), requireUser)
	e.POST("/quarantine/:id/reveal", s.withQuarantined(s.revealQuarantined), workers)
	e.POST("/quarantine/:id/resubmit", s.withQuarantined(s.resubmitQuarantined), workers)
	e.POST("/quarantine/:id/exclude", s.withQuarantined(s.excludeQuarantined), workers)
}

func (s *server) quarantinePage(c echo.Context) error {
	open, openErr := models.OpenQuarantined(s.db(c))
	closed, closedErr := models.ClosedQuarantined(s.db(c), mostClosedReportsListed)
	if err := errors.Join(openErr, closedErr); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Quarantine", Section: ui.SectionQuarantine}, queueview.QuarantinePage(open, closed))
}

func (s *server) withQuarantined(handle func(echo.Context, models.QuarantinedReport) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathUUID(c, "id")
		if err != nil {
			return err
		}
		report, err := models.QuarantinedByID(s.db(c), id)
		if err != nil {
			return err
		}
		if err = handle(c, report); errors.Is(err, intake.ErrSettled) {
			return refuse(http.StatusConflict, "Someone has settled this report", "It was resubmitted or excluded meanwhile. Nothing was changed.").
				leadTo(report.Path(), "See what became of it")
		}
		return err
	}
}

func (s *server) quarantinedPage(c echo.Context, report models.QuarantinedReport) error {
	return s.renderQuarantined(c, report, ui.Form{})
}

func (s *server) renderQuarantined(c echo.Context, report models.QuarantinedReport, form ui.Form) error {
	page := ui.Page{Title: "Unreadable report", Section: ui.SectionQuarantine}
	return s.render(c, formStatus(form), page, queueview.QuarantinedPage(report, form))
}

func (s *server) revealQuarantined(c echo.Context, report models.QuarantinedReport) error {
	text, err := s.Quarantine.Reveal(c.Request().Context(), report.ID, actor(c))
	if err != nil {
		return err
	}
	return s.renderQuarantined(c, report, ui.Form{Values: url.Values{"report": {text}}})
}

func (s *server) resubmitQuarantined(c echo.Context, report models.QuarantinedReport) error {
	result, err := s.Quarantine.Resubmit(c.Request().Context(), report.ID, actor(c), c.FormValue("report"), api.Redeliver)
	if fault, refused := faultInCorrection(err); refused {
		return s.renderQuarantined(c, report, postedForm(c, ui.FieldError{Field: "report", Message: fault}))
	} else if err != nil {
		return err
	}
	return s.redirect(c, result.Path(), "Resubmitted. Nothing is sent unless a person asks for it.")
}

func faultInCorrection(err error) (string, bool) {
	if field, ok := errors.AsType[*inbox.FieldError](err); ok {
		return field.Error() + ".", true
	}
	if conflict, ok := errors.AsType[*inbox.ConflictError](err); ok {
		return conflict.Error(), true
	}
	return "The report's token is limited to other providers.", errors.Is(err, inbox.ErrNotPermitted) || errors.Is(err, inbox.ErrKeyTaken)
}

func (s *server) excludeQuarantined(c echo.Context, report models.QuarantinedReport) error {
	err := s.Quarantine.Exclude(c.Request().Context(), report.ID, actor(c), c.FormValue("reason"))
	if form, refused := refusedForm(c, err); refused {
		return s.renderQuarantined(c, report, form)
	} else if err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionQuarantine), "The report was excluded.")
}
