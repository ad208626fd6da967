package handlers

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	outageview "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

func (s *server) destinationRoutes(e *echo.Echo) {
	e.GET(string(ui.SectionDestinations), s.destinationsPage, requireUser)
	e.POST(outageview.ConnectionTestPath, s.testConnection, requireRole(inbox.ConnectionTesters...))
}

func (s *server) destinationsPage(c echo.Context) error {
	profiles, err := s.Inbox.Profiles(c.Request().Context())
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Providers", Section: ui.SectionDestinations}, outageview.Destinations(profiles))
}

func (s *server) testConnection(c echo.Context) error {
	name := c.FormValue("name")
	_, err := s.Inbox.TestConnection(c.Request().Context(), actor(c), name)
	if _, waits := errors.AsType[*inbox.NoRoomError](err); waits {
		return s.redirect(c, string(ui.SectionDestinations),
			s.providers().Title(name)+" was not tested: it has asked for a break, or its limits leave no room just now.")
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, string(ui.SectionDestinations)+"#destination-"+name)
}

// providers holds the configured ones.
func (s *server) providers() ui.Providers {
	providers := ui.Providers{}
	for name, destination := range s.Config.Destinations {
		providers[name] = destination.Contract().Provider
	}
	return providers
}
