package queue

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/operation"
	queueviews "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// Proposals serves the approvals.
type Proposals struct {
	*web.Site
	Inbox *inbox.Inbox
}

func (h *Proposals) List(c echo.Context) error {
	lists, err := h.Read.Approvals(c.Request().Context(), web.Actor(c))
	if err != nil {
		return err
	}
	body := queueviews.Approvals{Approvals: lists}
	if body.Stakes, err = h.Inbox.Stakes(c.Request().Context(), slices.Concat(lists.Mine, lists.Others, lists.Ended)); err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Approvals", Section: ui.SectionApprovals}, queueviews.ApprovalsPage(body))
}

func (h *Proposals) Page(c echo.Context, form ui.Form) error {
	dossier, err := h.Inbox.ProposalDossier(c.Request().Context(), web.PathUUID(c, "id"), web.Actor(c))
	if err != nil {
		return err
	}
	return h.render(c, dossier, form)
}

// Reveal answers with the page itself, as an operation's does.
func (h *Proposals) Reveal(c echo.Context) error {
	dossier, err := h.Inbox.RevealProposal(c.Request().Context(), web.PathUUID(c, "id"), web.Actor(c))
	if err != nil {
		return err
	}
	return h.render(c, dossier, ui.Form{})
}

func (h *Proposals) render(c echo.Context, dossier *inbox.ProposalDossier, form ui.Form) error {
	page := ui.Page{Title: views.ProposalAct(*dossier.Proposal, dossier.Operation, dossier.Stake, ""), Section: ui.SectionApprovals}
	return h.Render(c, web.FormStatus(form), page, views.ProposalPage(dossier, form))
}

func (h *Proposals) Approve(c echo.Context) error { return h.decide(c, h.Inbox.Approve) }

func (h *Proposals) Withdraw(c echo.Context) error { return h.decide(c, h.Inbox.Withdraw) }

func (h *Proposals) Reject(c echo.Context) error {
	return h.decide(c, func(ctx context.Context, id uuid.UUID, by rules.Actor) (*inbox.Case, error) {
		return h.Inbox.Reject(ctx, id, by, c.FormValue("reason"))
	})
}

// decide carries out a decision, and returns to the proposal with word of what happened.
func (h *Proposals) decide(c echo.Context, decision func(context.Context, uuid.UUID, rules.Actor) (*inbox.Case, error)) error {
	id := web.PathUUID(c, "id")
	result, err := decision(c.Request().Context(), id, web.Actor(c))
	if err != nil {
		return web.Again(c, err, h.Page)
	}
	proposal, err := result.Proposal(id)
	if err != nil {
		return err
	}
	return h.Redirect(c, proposal.Path(), whatWasDecided(proposal, result))
}

func whatWasDecided(proposal *models.Proposal, result *inbox.Case) string {
	switch {
	case proposal.Status == models.ProposalPending:
		return "You have signed it. It needs another approver before anything is done."
	case proposal.Status != models.ProposalApproved:
		return "It is " + string(proposal.Status) + ". Nothing was sent."
	case proposal.Followup != nil && proposal.Followup.State == rules.Resolved:
		return "Approved, and done. " + result.Explanation().Headline
	case proposal.Followup != nil:
		return "Approved. Follow the link under Result to see what is still to happen."
	}
	return "Approved. " + cmp.Or(proposal.Result, result.Explanation().Headline)
}
