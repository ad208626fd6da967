package outage

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/notify/callback"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

// Callbacks serves the callbacks that did not reach their workflows.
type Callbacks struct {
	*web.Site
	Callbacks *callback.Service
}

func (h *Callbacks) Page(c echo.Context) error {
	failing, stopped, err := h.Read.FailedCallbacks(c.Request().Context())
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Callbacks", Section: ui.SectionOutages}, views.CallbacksPage(failing, stopped))
}

func (h *Callbacks) Resend(c echo.Context) error { return h.change(c, h.Callbacks.Resend) }

func (h *Callbacks) Stop(c echo.Context) error { return h.change(c, h.Callbacks.Stop) }

func (h *Callbacks) change(c echo.Context, change func(context.Context, uuid.UUID, rules.Actor) (models.Callback, error)) error {
	changed, err := change(c.Request().Context(), web.PathUUID(c, "id"), web.Actor(c))
	if errors.Is(err, callback.ErrOvertaken) {
		return web.Refuse(http.StatusConflict, "A later callback has replaced this one",
			"This one would tell the workflow what is no longer true, so it was not sent.")
	} else if err != nil {
		return err
	}
	return h.Redirect(c, changed.Operation.Path(), "Callback: "+ui.CallbackStanding(changed))
}
