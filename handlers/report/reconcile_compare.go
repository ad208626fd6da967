package report

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/models"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

func (h *Reconciliations) ComparisonPage(c echo.Context) error {
	return h.renderComparison(c, periodForm(h.lastMonth(c)))
}

func (h *Reconciliations) renderComparison(c echo.Context, form ui.Form) error {
	pauses, err := models.EndedPauses(h.DB(c), pausesOffered)
	if err != nil {
		return err
	}
	return h.Render(c, web.FormStatus(form), reconciliationFrame("Compare the provider with the inbox"), views.ReconciliationComparison(h.Providers(), pauses, form))
}

func (h *Reconciliations) Compare(c echo.Context) error {
	started, err := h.Reconciler.Compare(c.Request().Context(), web.Actor(c), postedChoice(c, models.ImportSettings{}))
	if form, refused := web.RefusedColumns(c, err); refused {
		return h.renderComparison(c, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, started.Path())
}
