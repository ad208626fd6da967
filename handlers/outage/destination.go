package outage

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	views "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

// Destinations serves the providers' contracts.
type Destinations struct {
	*web.Site
	Inbox *inbox.Inbox
}

func (h *Destinations) Page(c echo.Context) error {
	profiles, err := h.Inbox.Profiles(c.Request().Context())
	if err != nil {
		return err
	}
	for _, profile := range profiles {
		if profile.Name == c.Param("name") {
			return h.Render(c, http.StatusOK, ui.Page{Title: profile.Title, Section: ui.SectionDestinations}, views.Destination(profile))
		}
	}
	return echo.ErrNotFound
}

func (h *Destinations) TestConnection(c echo.Context) error {
	name := c.FormValue("name")
	_, err := h.Inbox.TestConnection(c.Request().Context(), web.Actor(c), name)
	if _, waits := errors.AsType[*inbox.NoRoomError](err); waits {
		return h.Redirect(c, views.DestinationPath(name),
			h.Providers().Title(name)+" was not tested: it has asked for a break, or its limits leave no room just now.")
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, views.DestinationPath(name))
}

func (h *Destinations) List(c echo.Context) error {
	profiles, err := h.Inbox.Profiles(c.Request().Context())
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Providers", Section: ui.SectionDestinations}, views.Destinations(profiles))
}
