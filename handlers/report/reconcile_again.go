package report

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

func (h *Reconciliations) RunAgain(c echo.Context, found models.Reconciliation) error {
	next, err := h.Reconciler.RunAgain(c.Request().Context(), found, web.Actor(c))
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, next.Path())
}

func (h *Reconciliations) ReplacementPage(c echo.Context, found models.Reconciliation) error {
	return h.renderReplacement(c, found, ui.Form{})
}

func (h *Reconciliations) renderReplacement(c echo.Context, found models.Reconciliation, form ui.Form) error {
	if found.FinishedAt == nil {
		return jobs.ErrChanged
	}
	return h.Render(c, web.FormStatus(form), reconciliationFrame("Upload a corrected list"), views.ReconciliationReplace(found, h.Providers(), form))
}

func (h *Reconciliations) UploadReplacement(c echo.Context, found models.Reconciliation) error {
	var next models.Reconciliation
	name, content, err := web.ReadUpload(c)
	if err == nil {
		next, err = h.Reconciler.Replace(c.Request().Context(), found, web.Actor(c), name, content)
	}
	if form, refused := web.RefusedFile(c, "file", err); refused {
		return h.renderReplacement(c, found, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, next.Path())
}
