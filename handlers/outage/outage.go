// Package outage serves the pages about trouble at a provider or with the database: outages,
// pauses, contracts, callbacks and restores.
package outage

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/models"
	views "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

// Outages serves the outages.
type Outages struct {
	*web.Site
	Outages *outage.Service
}

func (h *Outages) List(c echo.Context) error {
	number, err := strconv.ParseUint(cmp.Or(c.QueryParam("page"), "1"), 10, 16)
	if err != nil || number == 0 {
		return web.Refuse(http.StatusBadRequest, "There is no such page", "The page must be a number from 1 to 65535.")
	}
	list := views.List{Number: int(number), Providers: h.Providers()}
	if list.Outages, list.More, err = h.Read.Outages(c.Request().Context(), list.Number); err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Outages", Section: ui.SectionOutages}, views.ListPage(list))
}

func (h *Outages) Page(c echo.Context, form ui.Form) error {
	found, err := h.Read.Outage(c.Request().Context(), web.PathID(c))
	if err != nil {
		return err
	}
	page := views.Outage{Outage: found, Provider: h.Providers().Title(found.Destination), Form: form}
	return h.Render(c, web.FormStatus(form), ui.Page{Title: views.Title(page.Provider, page.Cause), Section: ui.SectionOutages}, views.Page(page))
}

func (h *Outages) Take(c echo.Context) error {
	return h.after(c, h.Outages.Take(c.Request().Context(), web.PathID(c), web.Actor(c)), "You own this outage.")
}

func (h *Outages) HandOver(c echo.Context) error {
	owner := web.Number[rules.UserID](c.FormValue("owner"))
	return h.after(c, h.Outages.HandOver(c.Request().Context(), web.PathID(c), web.Actor(c), owner), "Handed over.")
}

func (h *Outages) Note(c echo.Context) error {
	return h.after(c, h.Outages.Note(c.Request().Context(), web.PathID(c), web.Actor(c), c.FormValue("note")), "Note added.")
}

// after returns to the outage, with word of what was done or refused.
func (h *Outages) after(c echo.Context, err error, done string) error {
	if err != nil {
		return web.Again(c, err, h.Page)
	}
	return h.Redirect(c, models.Outage{ID: web.PathID(c)}.Path(), done)
}
