package queue

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/models"
	views "recovery-inbox/views/operation"
	"recovery-inbox/views/ui"
)

func (h *Operations) ErasePage(c echo.Context, form ui.Form) error {
	id := web.PathUUID(c, "id")
	operation, err := h.Read.Operation(c.Request().Context(), id)
	if err != nil {
		return err
	}
	if err := h.Inbox.MayErase(c.Request().Context(), id); err != nil {
		return refusalToErase(operation, err)
	}
	page := ui.Page{Title: "Erase saved data", Section: ui.SectionQueue}
	return h.Render(c, web.FormStatus(form), page, views.ErasePage(operation, form))
}

func (h *Operations) Erase(c echo.Context) error {
	operation := models.Operation{ID: web.PathUUID(c, "id")}
	if err := h.Inbox.Erase(c.Request().Context(), operation.ID, web.Actor(c), c.FormValue("reason")); err != nil {
		return web.Again(c, refusalToErase(operation, err), h.ErasePage)
	}
	return h.Redirect(c, operation.Path(), "Erased. The key, the amount, the outcome and who did what stay.")
}

func refusalToErase(operation models.Operation, err error) error {
	kept, ok := errors.AsType[*inbox.KeptError](err)
	if !ok {
		return err
	}
	return web.Refuse(http.StatusConflict, "This cannot be erased now", kept.Because+" Nothing was changed.").
		LeadTo(operation.Path(), "Back to the operation")
}
