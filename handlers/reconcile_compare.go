package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

func (s *server) comparisonPage(c echo.Context) error {
	return s.renderComparison(c, periodForm(s.lastMonth(c)))
}

func (s *server) renderComparison(c echo.Context, form ui.Form) error {
	pauses, err := models.EndedPauses(s.db(c), pausesOffered)
	if err != nil {
		return err
	}
	return s.render(c, formStatus(form), reconciliationFrame("Compare the provider with the inbox"), reportview.ReconciliationComparison(s.providers(), pauses, form))
}

func (s *server) startComparison(c echo.Context) error {
	started, err := s.Reconciler.Compare(c.Request().Context(), actor(c), postedChoice(c, models.ImportSettings{}))
	if form, refused := refusedColumns(c, err); refused {
		return s.renderComparison(c, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, started.Path())
}
