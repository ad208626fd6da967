package admin

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/internal/report/audit"
	"recovery-inbox/models"
	views "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

// Alerts serves the page of alerts, and the metrics.
type Alerts struct {
	*web.Site
	Alerts *alert.Service
	Auth   *auth.Service
	Audit  audit.Log
}

func (h *Alerts) Page(c echo.Context) error {
	watches, recent, err := h.Read.Alerts(c.Request().Context())
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Alerts", Section: ui.SectionAlerts}, views.AlertsPage(watches, recent))
}

func (h *Alerts) TestRoute(c echo.Context) error {
	name := c.FormValue("route")
	failure, err := h.Alerts.Test(c.Request().Context(), name, web.Actor(c))
	if err != nil {
		return err
	}
	if err := h.Audit.Note(c.Request().Context(), web.Actor(c), models.AuditAlertRouteTested, name, ""); err != nil {
		return err
	}
	if failure != "" {
		return h.Redirect(c, alert.PagePath, "The test alert did not leave by "+name+": "+failure+".")
	}
	return h.Redirect(c, alert.PagePath, "The test alert left by "+name+". Check that it arrived.")
}

func (h *Alerts) Metrics(c echo.Context) error {
	ctx := c.Request().Context()
	_, err := h.Auth.AuthenticateHeader(ctx, c.Request().Header.Get(echo.HeaderAuthorization))
	if errors.Is(err, auth.ErrBadToken) {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
		return c.String(http.StatusUnauthorized, "Send a valid API token in the header \"Authorization: Bearer TOKEN\".\n")
	} else if err != nil {
		return err
	}
	metrics, err := h.Alerts.Metrics(ctx)
	if err != nil {
		return err
	}
	promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}).ServeHTTP(c.Response(), c.Request())
	return nil
}
