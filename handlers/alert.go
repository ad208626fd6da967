package handlers

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"recovery-inbox/auth"
	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	adminview "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

const (
	metricsPath      = "/metrics"
	mostAlertsListed = 50
)

func (s *server) alertRoutes(e *echo.Echo) {
	admin := requireRole(rules.Admin)
	e.GET(alert.PagePath, s.alertsPage, admin)
	e.POST(alert.PagePath+"/test", s.testRoute, admin)
	e.GET(metricsPath, s.metrics)
}

func (s *server) alertsPage(c echo.Context) error {
	routes, routesErr := alert.Routes(s.db(c), s.Config.Alerts)
	recent, recentErr := models.RecentAlerts(s.db(c), mostAlertsListed)
	watches, watchesErr := models.Watches(s.db(c))
	if err := errors.Join(routesErr, recentErr, watchesErr); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Alerts", Section: ui.SectionAlerts}, adminview.AlertsPage(routes, watches, recent))
}

func (s *server) testRoute(c echo.Context) error {
	name := c.FormValue("route")
	failure, err := s.Alerts.Test(c.Request().Context(), name, actor(c))
	if err != nil {
		return err
	}
	if err := s.audit(c, models.AuditAlertRouteTested, name, ""); err != nil {
		return err
	}
	if failure != "" {
		return s.redirect(c, alert.PagePath, "The test alert did not leave by "+name+": "+failure+".")
	}
	return s.redirect(c, alert.PagePath, "The test alert left by "+name+". Check that it arrived.")
}

func (s *server) metrics(c echo.Context) error {
	ctx := c.Request().Context()
	_, err := s.Auth.AuthenticateHeader(ctx, c.Request().Header.Get(echo.HeaderAuthorization))
	if errors.Is(err, auth.ErrBadToken) {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
		return c.String(http.StatusUnauthorized, "Send a valid API token in the header \"Authorization: Bearer TOKEN\".\n")
	} else if err != nil {
		return err
	}
	metrics, err := s.Alerts.Metrics(ctx)
	if err != nil {
		return err
	}
	promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}).ServeHTTP(c.Response(), c.Request())
	return nil
}
