package queue

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (h *Batches) ProposalsPage(c echo.Context) error {
	return h.renderProposals(c, ui.Form{})
}

func (h *Batches) renderProposals(c echo.Context, form ui.Form) error {
	page, err := h.inPath(c)
	if err != nil {
		return err
	}
	items, err := models.ProposedItems(h.DB(c), page.ID, page.Filter, rowsPerPage+1)
	if err != nil {
		return err
	}
	page.Items, page.More = firstPage(items)
	if page.Decisions, err = models.DecisionsOn(h.DB(c), page.ID); err != nil {
		return err
	}
	frame := ui.Page{Title: "Proposals of a batch", Section: ui.SectionApprovals}
	return h.Render(c, web.FormStatus(form), frame, views.BatchProposalsPage(page, form))
}

func (h *Batches) Decide(action models.BatchAction) echo.HandlerFunc {
	return func(c echo.Context) error {
		source, err := web.PathUUID(c, "id")
		if err != nil {
			return err
		}
		seen, err := strconv.Atoi(c.FormValue("seen"))
		if err != nil {
			return web.BadParameter("seen", "must be a number")
		}
		decision := batch.Decision{Action: action, Source: source, Seen: seen, Reason: c.FormValue("reason")}
		started, err := h.Batches.Decide(c.Request().Context(), web.Actor(c), decision)
		if form, refused := web.RefusedForm(c, err); refused {
			return h.renderProposals(c, form)
		}
		if err != nil {
			return explainBatchRefusal(err, models.Batch{ID: source}.ProposalsPath())
		}
		return c.Redirect(http.StatusSeeOther, started.Path())
	}
}
