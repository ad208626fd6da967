package handlers

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (s *server) eraseRoutes(e *echo.Echo) {
	admin := requireRole(rules.Admin)
	e.GET("/operations/:id/erase", func(c echo.Context) error { return s.renderErase(c, ui.Form{}) }, admin)
	e.POST("/operations/:id/erase", s.erase, admin)
}

func (s *server) renderErase(c echo.Context, form ui.Form) error {
	id, err := pathUUID(c, "id")
	if err != nil {
		return err
	}
	operation, err := models.OperationByID(s.db(c), id)
	if err != nil {
		return err
	}
	if err := s.Inbox.MayErase(c.Request().Context(), id, actor(c)); err != nil {
		return refusalToErase(operation, err)
	}
	page := ui.Page{Title: "Erase saved data", Section: ui.SectionQueue}
	return s.render(c, formStatus(form), page, queueview.ErasePage(operation, form))
}

func (s *server) erase(c echo.Context) error {
	id, err := pathUUID(c, "id")
	if err != nil {
		return err
	}
	operation := models.Operation{ID: id}
	err = s.Inbox.Erase(c.Request().Context(), id, actor(c), c.FormValue("reason"))
	if form, refused := refusedForm(c, err); refused {
		return s.renderErase(c, form)
	}
	if err != nil {
		return refusalToErase(operation, err)
	}
	return s.redirect(c, operation.Path(), "Erased. The key, the outcome and the history stay.")
}

func refusalToErase(operation models.Operation, err error) error {
	kept, ok := errors.AsType[*inbox.KeptError](err)
	if !ok {
		return err
	}
	return refuse(http.StatusConflict, "This cannot be erased now", kept.Because+" Nothing was changed.").
		leadTo(operation.Path(), "Back to the operation")
}
