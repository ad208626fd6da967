package report

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/report/reconcile"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

// Reconciliations serves the reconciliations.
type Reconciliations struct {
	*web.Site
	Reconciler *reconcile.Service
	// HasSample is set in the demo, which offers a list to try.
	HasSample bool
}

func (h *Reconciliations) With(handle func(echo.Context, reconcile.Reconciliation) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := h.Read.Reconciliation(c.Request().Context(), web.PathUUID(c, "id"))
		if err != nil {
			return err
		}
		if found.Stage == reconcile.StageUploaded && found.AuthorID != web.Actor(c).ID {
			return web.Refuse(http.StatusForbidden, "This list is someone else's", "Only the person who uploaded a file can see it. Its result will be listed.")
		}
		if err = handle(c, found); errors.Is(err, jobs.ErrChanged) {
			return h.Redirect(c, found.Path(), "The reconciliation had moved on, so that changed nothing. This is how it stands.")
		}
		return err
	}
}

func reconciliationFrame(title string) ui.Page {
	return ui.Page{Title: title, Section: ui.SectionReports}
}

func (h *Reconciliations) List(c echo.Context, form ui.Form) error {
	skip, _ := strconv.ParseUint(c.QueryParam("skip"), 10, 31)
	list, err := h.Read.Reconciliations(c.Request().Context(), web.Actor(c).ID, int(skip))
	if err != nil {
		return err
	}
	return h.Render(c, web.FormStatus(form), reconciliationFrame("Reconciliations"), views.Reconciliations(list, int(skip), h.Providers(), h.HasSample, form))
}

func (h *Reconciliations) Page(c echo.Context, found reconcile.Reconciliation) error {
	if found.Stage == reconcile.StageUploaded {
		return h.choicesPage(c, found)
	}
	if found.Stage == reconcile.StageFinished {
		return h.Rows(c, found)
	}
	return h.Render(c, http.StatusOK, reconciliationFrame(views.ReconciliationTitle(found)), views.ReconciliationProgress(found, h.Providers()))
}

func (h *Reconciliations) Discard(c echo.Context, found reconcile.Reconciliation) error {
	if err := h.Reconciler.Discard(c.Request().Context(), found, web.Actor(c)); err != nil {
		return err
	}
	return h.Redirect(c, "/reconciliations", "The list is discarded.")
}

func (h *Reconciliations) RunAgain(c echo.Context, found reconcile.Reconciliation) error {
	next, err := h.Reconciler.RunAgain(c.Request().Context(), found, web.Actor(c))
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, next.Path())
}

func (h *Reconciliations) ReplacementPage(c echo.Context, found reconcile.Reconciliation) error {
	return h.renderReplacement(c, found, ui.Form{})
}

func (h *Reconciliations) renderReplacement(c echo.Context, found reconcile.Reconciliation, form ui.Form) error {
	if found.FinishedAt == nil {
		return jobs.ErrChanged
	}
	return h.Render(c, web.FormStatus(form), reconciliationFrame("Upload a corrected list"), views.ReconciliationReplace(found, h.Providers(), form))
}

func (h *Reconciliations) UploadReplacement(c echo.Context, found reconcile.Reconciliation) error {
	page := func(c echo.Context, form ui.Form) error { return h.renderReplacement(c, found, form) }
	return web.Upload(c, page, func(name string, content []byte) (string, error) {
		next, err := h.Reconciler.Replace(c.Request().Context(), found, web.Actor(c), name, content)
		return next.Path(), err
	})
}
