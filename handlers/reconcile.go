package handlers

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

const reconciliationsListed = 50

func (s *server) reconcileRoutes(e *echo.Echo) {
	guard, settler, with := requireRole(reconcile.Roles...), requireRole(reconcile.SettlingRole), s.withReconciliation
	e.GET("/reconciliations", func(c echo.Context) error { return s.renderReconciliations(c, ui.Form{}) }, guard)
	e.POST("/reconciliations/upload", s.uploadList, guard)
	e.GET("/reconciliations/compare", s.comparisonPage, guard)
	e.POST("/reconciliations/compare", s.startComparison, guard)
	e.GET("/reconciliations/decisions", s.reconciliationDecisions, guard)
	e.POST("/reconciliations/decisions/undo", func(c echo.Context) error { return s.undoDecision(c, "/reconciliations/decisions") }, settler)
	e.GET("/reconciliations/:id", with(s.reconciliationPage), guard)
	e.POST("/reconciliations/:id/start", with(s.startReconciliation), guard)
	e.POST("/reconciliations/:id/discard", with(s.discardReconciliation), guard)
	e.POST("/reconciliations/:id/again", with(s.runAgain), guard)
	e.GET("/reconciliations/:id/replace", with(s.replacementPage), guard)
	e.POST("/reconciliations/:id/upload", with(s.uploadReplacement), guard)
	e.GET("/reconciliations/:id/rows", with(s.reconciliationRows), guard)
	e.GET("/reconciliations/:id/rows.csv", with(s.exportReconciliation), guard)
	e.POST("/reconciliations/:id/add", with(s.addUnexplained), settler)
	e.POST("/reconciliations/:id/confirm", with(s.confirmLookalikes), settler)
	e.POST("/reconciliations/:id/explain", with(s.explainRow), settler)
	e.POST("/reconciliations/:id/undo", with(func(c echo.Context, found models.Reconciliation) error { return s.undoDecision(c, sameRows(c, found)) }), settler)
}

func (s *server) withReconciliation(handle func(echo.Context, models.Reconciliation) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathUUID(c, "id")
		if err != nil {
			return err
		}
		found, err := models.ReconciliationByID(s.db(c), id)
		if err != nil {
			return err
		}
		if found.Stage == models.StageUploaded && found.AuthorID != actor(c).ID {
			return refuse(http.StatusForbidden, "This list is someone else's", "Only the person who uploaded a file can see it. Its result will be listed.")
		}
		if err = handle(c, found); errors.Is(err, reconcile.ErrChanged) {
			return s.redirect(c, found.Path(), "The reconciliation had moved on, so that changed nothing. This is how it stands.")
		}
		return err
	}
}

func reconciliationFrame(title string) ui.Page {
	return ui.Page{Title: title, Section: ui.SectionReports}
}

func (s *server) renderReconciliations(c echo.Context, form ui.Form) error {
	skip, _ := strconv.ParseUint(c.QueryParam("skip"), 10, 31)
	found, err := models.Reconciliations(s.db(c), actor(c).ID, int(skip), reconciliationsListed+1)
	if err != nil {
		return err
	}
	older := 0
	if len(found) > reconciliationsListed {
		found, older = found[:reconciliationsListed], int(skip)+reconciliationsListed
	}
	return s.render(c, formStatus(form), reconciliationFrame("Reconciliations"), reportview.Reconciliations(found, s.providers(), older, s.Demo.Requests != nil, form))
}

func (s *server) reconciliationPage(c echo.Context, found models.Reconciliation) error {
	if found.Stage == models.StageUploaded {
		return s.reconciliationChoices(c, found)
	}
	if found.Stage == models.StageFinished {
		return s.reconciliationRows(c, found)
	}
	return s.render(c, http.StatusOK, reconciliationFrame(reportview.ReconciliationTitle(found)), reportview.ReconciliationProgress(found, s.providers()))
}

func (s *server) discardReconciliation(c echo.Context, found models.Reconciliation) error {
	if err := s.Reconciler.Discard(c.Request().Context(), found, actor(c)); err != nil {
		return err
	}
	return s.redirect(c, "/reconciliations", "The list is discarded.")
}
