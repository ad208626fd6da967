package queue

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// Batches serves the batches. It leaves it to the batch to say who may run which action, and who may touch whose.
type Batches struct {
	*web.Site
	Batches *batch.Service
}

func (h *Batches) List(c echo.Context) error {
	after, err := uuid.Parse(cmp.Or(c.QueryParam("after"), uuid.Nil.String()))
	if err != nil {
		return web.BadParameter("after", models.ErrBadCursor.Error())
	}
	batches, err := models.ListBatches(h.DB(c), web.Actor(c).ID, after, rowsPerPage+1)
	if err != nil {
		return err
	}
	list := views.BatchList{Paged: after != uuid.Nil}
	list.Batches, list.More = firstPage(batches)
	return h.Render(c, http.StatusOK, ui.Page{Title: "Batches", Section: ui.SectionQueue}, views.BatchesPage(list))
}

// firstPage cuts off the one row that was read only to learn whether more follow.
func firstPage[Row any](rows []Row) (page []Row, more bool) {
	return rows[:min(len(rows), rowsPerPage)], len(rows) > rowsPerPage
}

func (h *Batches) inPath(c echo.Context) (views.Batch, error) {
	var page views.Batch
	id, err := web.PathUUID(c, "id")
	if err != nil {
		return page, err
	}
	if page.Filter, err = parseItemFilter(c.QueryParams()); err != nil {
		return page, err
	}
	if page.Batch, err = models.BatchByID(h.DB(c), id); err != nil {
		return page, err
	}
	if page.Tally, err = models.TallyBatch(h.DB(c), id); err != nil {
		return page, err
	}
	page.Proposals, err = models.TallyProposals(h.DB(c), id)
	return page, err
}

func (h *Batches) Page(c echo.Context) error {
	page, err := h.inPath(c)
	if err != nil {
		return err
	}
	items, err := models.BatchItems(h.DB(c), page.ID, page.Filter, rowsPerPage+1)
	if err != nil {
		return err
	}
	page.Items, page.More = firstPage(items)
	frame := ui.Page{Title: views.BatchTitle(page.Batch), Section: ui.SectionQueue}
	return h.Render(c, http.StatusOK, frame, views.BatchPage(page))
}

func (h *Batches) Confirm(c echo.Context) error { return h.steer(c, h.Batches.Confirm) }

func (h *Batches) Cancel(c echo.Context) error { return h.steer(c, h.Batches.Cancel) }

func (h *Batches) Resume(c echo.Context) error {
	return h.steer(c, func(ctx context.Context, id uuid.UUID, by rules.Actor) error {
		return h.Batches.Resume(ctx, id, by, c.FormValue("despite_failure") == "yes")
	})
}

// steer returns to the batch, whose page says how it now stands.
func (h *Batches) steer(c echo.Context, steer func(context.Context, uuid.UUID, rules.Actor) error) error {
	id, err := web.PathUUID(c, "id")
	if err != nil {
		return err
	}
	path := models.Batch{ID: id}.Path()
	if err := steer(c.Request().Context(), id, web.Actor(c)); err != nil {
		return explainBatchRefusal(err, path)
	}
	return c.Redirect(http.StatusSeeOther, path)
}

func explainBatchRefusal(err error, back string) error {
	refused, ok := errors.AsType[*batch.RefusedError](err)
	if !ok {
		return err
	}
	refusal := web.Refuse(http.StatusConflict, "That cannot be done now", refused.Because+" "+web.NotCalled)
	if refused.Forbidden {
		refusal.Status, refusal.Title = http.StatusForbidden, "You do not have permission"
	}
	return refusal.LeadTo(back, "Go back")
}
