package handlers

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/notify/callback"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	outageview "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

const mostCallbacksListed = 100

func (s *server) callbackRoutes(e *echo.Echo) {
	workers := requireRole(callback.Roles...)
	e.GET("/callbacks", s.callbacksPage, requireUser)
	e.POST("/callbacks/:id/resend", s.changeCallback((*callback.Service).Resend), workers)
	e.POST("/callbacks/:id/stop", s.changeCallback((*callback.Service).Stop), workers)
}

func (s *server) callbacksPage(c echo.Context) error {
	var failing, stopped outageview.CallbackList
	var failingErr, stoppedErr error
	failing.Newest, failing.Count, failingErr = models.FailedCallbacks(s.db(c), models.CallbackWaiting, mostCallbacksListed)
	stopped.Newest, stopped.Count, stoppedErr = models.FailedCallbacks(s.db(c), models.CallbackStopped, mostCallbacksListed)
	if err := errors.Join(failingErr, stoppedErr); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Callbacks", Section: ui.SectionOutages}, outageview.CallbacksPage(failing, stopped))
}

func (s *server) changeCallback(change func(*callback.Service, context.Context, uuid.UUID, rules.Actor) (models.Callback, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathUUID(c, "id")
		if err != nil {
			return err
		}
		changed, err := change(s.Callbacks, c.Request().Context(), id, actor(c))
		if errors.Is(err, callback.ErrOvertaken) {
			return refuse(http.StatusConflict, "A later callback has replaced this one",
				"This one would tell the workflow what is no longer true, so it was not sent.")
		} else if err != nil {
			return err
		}
		return s.redirect(c, changed.Operation.Path(), "Callback: "+ui.CallbackStanding(changed))
	}
}
