package handlers

import (
	"cmp"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

const (
	mostPendingListed = 200
	mostEndedListed   = 20
)

func (s *server) proposalRoutes(e *echo.Echo) {
	e.GET("/approvals", s.approvalsPage, requireUser)
	e.GET("/proposals/:id", s.proposalPage, requireUser)
	e.POST("/proposals/:id/approve", s.decide(s.approve), requireUser)
	e.POST("/proposals/:id/reject", s.decide(s.reject), requireUser)
	e.POST("/proposals/:id/withdraw", s.decide(s.withdraw), requireUser)
}

func (s *server) approvalsPage(c echo.Context) error {
	lists, err := models.ApprovalsFor(s.db(c), actor(c), mostPendingListed, mostEndedListed)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Approvals", Section: ui.SectionApprovals}, queueview.ApprovalsPage(lists))
}

func (s *server) proposalPage(c echo.Context) error { return s.renderProposal(c, ui.Form{}) }

func (s *server) renderProposal(c echo.Context, form ui.Form) error {
	id, err := pathUUID(c, "id")
	if err != nil {
		return err
	}
	dossier, err := s.Inbox.ProposalDossier(c.Request().Context(), id, actor(c))
	if err != nil {
		return err
	}
	page := ui.Page{Title: inbox.AskTitle(dossier.Proposal.Ask), Section: ui.SectionApprovals}
	return s.render(c, formStatus(form), page, queueview.ProposalPage(dossier, form))
}

func (s *server) approve(c echo.Context, id uuid.UUID) (*inbox.Case, error) {
	return s.Inbox.Approve(c.Request().Context(), id, actor(c))
}

func (s *server) reject(c echo.Context, id uuid.UUID) (*inbox.Case, error) {
	return s.Inbox.Reject(c.Request().Context(), id, actor(c), c.FormValue("reason"))
}

func (s *server) withdraw(c echo.Context, id uuid.UUID) (*inbox.Case, error) {
	return s.Inbox.Withdraw(c.Request().Context(), id, actor(c))
}

// decide carries out a decision, and returns to the proposal with word of what happened.
func (s *server) decide(decision func(echo.Context, uuid.UUID) (*inbox.Case, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathUUID(c, "id")
		if err != nil {
			return err
		}
		result, err := decision(c, id)
		if form, refused := refusedForm(c, err); refused {
			return s.renderProposal(c, form)
		}
		if err != nil {
			return err
		}
		proposal, err := result.Proposal(id)
		if err != nil {
			return err
		}
		return s.redirect(c, proposal.Path(), whatWasDecided(proposal, result))
	}
}

func whatWasDecided(proposal *models.Proposal, result *inbox.Case) string {
	switch {
	case proposal.Status == models.ProposalPending:
		return "You have signed it. It needs another approver before anything is done."
	case proposal.Status != models.ProposalApproved:
		return "It is " + string(proposal.Status) + ". Nothing was sent."
	case proposal.Followup != nil && proposal.Followup.State == rules.Resolved:
		return "Approved, and done. " + result.Verdict.Explanation.Headline
	case proposal.Followup != nil:
		return "Approved, but not known to be done yet. The result below says how it stands."
	}
	return "Approved. " + cmp.Or(proposal.Result, result.Verdict.Explanation.Headline)
}
