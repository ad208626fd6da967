package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (s *server) requestRoutes(e *echo.Echo) {
	e.GET("/requests", s.requestPage, requireUser)
	e.GET("/operations/:id/compensation", s.confirmChosenCompensation, requireUser)
}

func requestInQuery(c echo.Context) models.RequestRef {
	return models.RequestRef{ID: c.QueryParam("id"), Workflow: c.QueryParam("workflow")}
}

func (s *server) requestPage(c echo.Context) error {
	request, err := s.Inbox.Request(c.Request().Context(), requestInQuery(c), actor(c))
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Request " + request.ID, Section: ui.SectionQueue}, queueview.RequestPage(request))
}

// confirmChosenCompensation is the usual confirmation, with the choice made.
func (s *server) confirmChosenCompensation(c echo.Context) error {
	return s.renderActionForm(c, http.StatusOK, rules.ActionCompensate, ui.Form{Values: map[string][]string{"compensation": {c.QueryParam("choice")}}})
}
