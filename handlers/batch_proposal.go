package handlers

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (s *server) batchProposalsPage(c echo.Context) error {
	return s.renderBatchProposals(c, ui.Form{})
}

func (s *server) renderBatchProposals(c echo.Context, form ui.Form) error {
	page, err := s.batchInPath(c)
	if err != nil {
		return err
	}
	items, err := models.ProposedItems(s.db(c), page.ID, page.Filter, rowsPerPage+1)
	if err != nil {
		return err
	}
	page.Items, page.More = firstPage(items)
	if page.Decisions, err = models.DecisionsOn(s.db(c), page.ID); err != nil {
		return err
	}
	frame := ui.Page{Title: "Proposals of a batch", Section: ui.SectionApprovals}
	return s.render(c, formStatus(form), frame, queueview.BatchProposalsPage(page, form))
}

func (s *server) decideBatch(action models.BatchAction) echo.HandlerFunc {
	return func(c echo.Context) error {
		source, err := pathUUID(c, "id")
		if err != nil {
			return err
		}
		seen, err := strconv.Atoi(c.FormValue("seen"))
		if err != nil {
			return badParameter("seen", "must be a number")
		}
		decision := batch.Decision{Action: action, Source: source, Seen: seen, Reason: c.FormValue("reason")}
		started, err := s.Batches.Decide(c.Request().Context(), actor(c), decision)
		if form, refused := refusedForm(c, err); refused {
			return s.renderBatchProposals(c, form)
		}
		if err != nil {
			return explainBatchRefusal(err, models.Batch{ID: source}.ProposalsPath())
		}
		return c.Redirect(http.StatusSeeOther, started.Path())
	}
}
