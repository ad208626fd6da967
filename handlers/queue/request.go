package queue

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (h *Operations) RequestPage(c echo.Context) error {
	request, err := h.Inbox.Request(c.Request().Context(), web.RequestInQuery(c), web.Actor(c))
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Request " + request.ID, Section: ui.SectionQueue}, views.RequestPage(request))
}

// ConfirmChosenCompensation is the usual confirmation, with the choice made.
func (h *Operations) ConfirmChosenCompensation(c echo.Context) error {
	return h.renderActionForm(c, http.StatusOK, rules.ActionCompensate, ui.Form{Values: map[string][]string{"compensation": {c.QueryParam("choice")}}})
}
