package queue

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/flow"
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
	batches, err := h.Read.Batches(c.Request().Context(), web.Actor(c).ID, after)
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Batches", Section: ui.SectionBatches}, views.BatchesPage(batches, after != uuid.Nil))
}

func (h *Batches) inPath(c echo.Context, proposed bool) (views.Batch, error) {
	filter, err := parseItemFilter(c.QueryParams())
	if err != nil {
		return views.Batch{}, err
	}
	found, err := h.Read.Batch(c.Request().Context(), web.PathUUID(c, "id"), filter, proposed)
	return views.Batch(found), err
}

func (h *Batches) Page(c echo.Context) error {
	page, err := h.inPath(c, false)
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: views.BatchTitle(page.Batch), Section: ui.SectionBatches}, views.BatchPage(page))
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
	id := web.PathUUID(c, "id")
	path := models.Batch{ID: id}.Path()
	if err := steer(c.Request().Context(), id, web.Actor(c)); err != nil {
		return explainBatchRefusal(err, path)
	}
	return c.Redirect(http.StatusSeeOther, path)
}

func explainBatchRefusal(err error, back string) error {
	switch {
	case errors.Is(err, batch.ErrNotNow):
		return web.Refuse(http.StatusConflict, "That cannot be done now", err.Error()+" "+web.NotCalled).LeadTo(back, "Go back")
	case errors.Is(err, flow.ErrWrongRole):
		return web.Refuse(http.StatusForbidden, "You do not have permission", err.Error()+" "+web.NotCalled).LeadTo(back, "Go back")
	}
	return err
}

func (h *Batches) ProposalsPage(c echo.Context, form ui.Form) error {
	page, err := h.inPath(c, true)
	if err != nil {
		return err
	}
	frame := ui.Page{Title: "Proposals of a batch", Section: ui.SectionApprovals}
	return h.Render(c, web.FormStatus(form), frame, views.BatchProposalsPage(page, form))
}

func (h *Batches) Decide(action models.BatchAction) echo.HandlerFunc {
	return func(c echo.Context) error {
		source := web.PathUUID(c, "id")
		seen, err := strconv.Atoi(c.FormValue("seen"))
		if err != nil {
			return web.BadParameter("seen", "must be a number")
		}
		decision := batch.Decision{Action: action, Source: source, Seen: seen, Reason: c.FormValue("reason")}
		started, err := h.Batches.Decide(c.Request().Context(), web.Actor(c), decision)
		if err != nil {
			return web.Again(c, explainBatchRefusal(err, models.Batch{ID: source}.ProposalsPath()), h.ProposalsPage)
		}
		return c.Redirect(http.StatusSeeOther, started.Path())
	}
}
