package handlers

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// batchRoutes leave it to the batch to say who may run which action, and who may touch whose.
func (s *server) batchRoutes(e *echo.Echo) {
	worker := requireRole(rules.ActionTake.Roles()...)
	e.GET("/batches", s.batchesPage, requireUser)
	e.GET("/batches/new", s.newBatchPage, worker)
	e.POST("/batches", s.previewBatch, worker)
	e.GET("/batches/:id", s.batchPage, requireUser)
	e.POST("/batches/:id/confirm", s.steerBatch(s.confirmBatch), worker)
	e.POST("/batches/:id/resume", s.steerBatch(s.resumeBatch), worker)
	e.POST("/batches/:id/cancel", s.steerBatch(s.cancelBatch), worker)
	e.GET("/batches/:id/proposals", s.batchProposalsPage, requireUser)
	e.POST("/batches/:id/approve", s.decideBatch(models.BatchApprove), requireRole(rules.Approver))
	e.POST("/batches/:id/reject", s.decideBatch(models.BatchReject), requireRole(rules.Approver))
	e.POST("/batches/:id/withdraw", s.decideBatch(models.BatchWithdraw), requireRole(rules.Support, rules.Approver))
}

func (s *server) batchesPage(c echo.Context) error {
	after, err := uuid.Parse(cmp.Or(c.QueryParam("after"), uuid.Nil.String()))
	if err != nil {
		return badParameter("after", models.ErrBadCursor.Error())
	}
	batches, err := models.ListBatches(s.db(c), actor(c).ID, after, rowsPerPage+1)
	if err != nil {
		return err
	}
	list := queueview.BatchList{Paged: after != uuid.Nil}
	list.Batches, list.More = firstPage(batches)
	return s.render(c, http.StatusOK, ui.Page{Title: "Batches", Section: ui.SectionQueue}, queueview.BatchesPage(list))
}

// firstPage cuts off the one row that was read only to learn whether more follow.
func firstPage[Row any](rows []Row) (page []Row, more bool) {
	return rows[:min(len(rows), rowsPerPage)], len(rows) > rowsPerPage
}

func (s *server) batchInPath(c echo.Context) (queueview.Batch, error) {
	var page queueview.Batch
	id, err := pathUUID(c, "id")
	if err != nil {
		return page, err
	}
	if page.Filter, err = parseItemFilter(c.QueryParams()); err != nil {
		return page, err
	}
	if page.Batch, err = models.BatchByID(s.db(c), id); err != nil {
		return page, err
	}
	if page.Tally, err = models.TallyBatch(s.db(c), id); err != nil {
		return page, err
	}
	page.Proposals, err = models.TallyProposals(s.db(c), id)
	return page, err
}

func (s *server) batchPage(c echo.Context) error {
	page, err := s.batchInPath(c)
	if err != nil {
		return err
	}
	items, err := models.BatchItems(s.db(c), page.ID, page.Filter, rowsPerPage+1)
	if err != nil {
		return err
	}
	page.Items, page.More = firstPage(items)
	frame := ui.Page{Title: queueview.BatchTitle(page.Batch), Section: ui.SectionQueue}
	return s.render(c, http.StatusOK, frame, queueview.BatchPage(page))
}

func (s *server) confirmBatch(c echo.Context, id uuid.UUID) error {
	return s.Batches.Confirm(c.Request().Context(), id, actor(c))
}

func (s *server) resumeBatch(c echo.Context, id uuid.UUID) error {
	return s.Batches.Resume(c.Request().Context(), id, actor(c), c.FormValue("despite_failure") == "yes")
}

func (s *server) cancelBatch(c echo.Context, id uuid.UUID) error {
	return s.Batches.Cancel(c.Request().Context(), id, actor(c))
}

// steerBatch returns to the batch, whose page says how it now stands.
func (s *server) steerBatch(steer func(echo.Context, uuid.UUID) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathUUID(c, "id")
		if err != nil {
			return err
		}
		path := models.Batch{ID: id}.Path()
		if err := steer(c, id); err != nil {
			return explainBatchRefusal(err, path)
		}
		return c.Redirect(http.StatusSeeOther, path)
	}
}

func explainBatchRefusal(err error, back string) error {
	refused, ok := errors.AsType[*batch.RefusedError](err)
	if !ok {
		return err
	}
	refusal := refuse(http.StatusConflict, "That cannot be done now", refused.Because+" "+notCalled)
	if refused.Forbidden {
		refusal.status, refusal.Title = http.StatusForbidden, "You do not have permission"
	}
	return refusal.leadTo(back, "Go back")
}
