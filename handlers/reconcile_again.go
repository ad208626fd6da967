package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

func (s *server) runAgain(c echo.Context, found models.Reconciliation) error {
	next, err := s.Reconciler.RunAgain(c.Request().Context(), found, actor(c))
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, next.Path())
}

func (s *server) replacementPage(c echo.Context, found models.Reconciliation) error {
	return s.renderReplacement(c, found, ui.Form{})
}

func (s *server) renderReplacement(c echo.Context, found models.Reconciliation, form ui.Form) error {
	if found.FinishedAt == nil {
		return reconcile.ErrChanged
	}
	return s.render(c, formStatus(form), reconciliationFrame("Upload a corrected list"), reportview.ReconciliationReplace(found, s.providers(), form))
}

func (s *server) uploadReplacement(c echo.Context, found models.Reconciliation) error {
	var next models.Reconciliation
	name, content, err := readUpload(c)
	if err == nil {
		next, err = s.Reconciler.Replace(c.Request().Context(), found, actor(c), name, content)
	}
	if form, refused := refusedFile(c, "file", err); refused {
		return s.renderReplacement(c, found, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, next.Path())
}
