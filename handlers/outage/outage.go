// Package outage serves the pages about trouble at a provider or with the database: outages,
// pauses, contracts, callbacks and restores.
package outage

import (
	"cmp"
	"context"
	"errors"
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

const outagesPerPage = 20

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
	list := views.List{
		Number: int(number), Providers: h.Providers(),
		Gap: outage.Gap, Threshold: outage.Threshold(rules.CauseNoAnswer), InvalidThreshold: outage.Threshold(rules.CauseInvalid),
	}
	if list.Outages, list.More, err = models.ListOutages(h.DB(c), (list.Number-1)*outagesPerPage, outagesPerPage); err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Outages", Section: ui.SectionOutages}, views.ListPage(list))
}

func (h *Outages) Page(c echo.Context) error { return h.render(c, ui.Form{}) }

func (h *Outages) render(c echo.Context, form ui.Form) error {
	id, err := web.PathID(c)
	if err != nil {
		return err
	}
	page := views.Outage{Form: form}
	if page.OutageReport, err = models.ReadOutage(h.DB(c), id); err != nil {
		return err
	}
	if page.Owners, err = h.PossibleOwners(c); err != nil {
		return err
	}
	pause, err := models.PauseInForce(h.DB(c), models.Target{Scope: models.ScopeDestination, Name: page.Destination})
	if err == nil {
		page.Pause = &pause
	} else if !errors.Is(err, models.ErrNotFound) {
		return err
	}
	page.Provider = h.Providers().Title(page.Destination)
	return h.Render(c, web.FormStatus(form), ui.Page{Title: page.Title(), Section: ui.SectionOutages}, views.Page(page))
}

func (h *Outages) Take(c echo.Context) error {
	return h.change(c, "You own this outage.", h.Outages.Take)
}

func (h *Outages) HandOver(c echo.Context) error {
	// What is no number names nobody, and is refused as such.
	owner, _ := strconv.ParseInt(c.FormValue("owner"), 10, 64)
	return h.change(c, "Handed over.", func(ctx context.Context, id int64, by rules.Actor) error {
		return h.Outages.HandOver(ctx, id, by, rules.UserID(owner))
	})
}

func (h *Outages) Note(c echo.Context) error {
	return h.change(c, "Note added.", func(ctx context.Context, id int64, by rules.Actor) error {
		return h.Outages.Note(ctx, id, by, c.FormValue("note"))
	})
}

func (h *Outages) change(c echo.Context, done string, change func(context.Context, int64, rules.Actor) error) error {
	id, err := web.PathID(c)
	if err != nil {
		return err
	}
	err = change(c.Request().Context(), id, web.Actor(c))
	if form, refused := web.RefusedForm(c, err); refused {
		return h.render(c, form)
	}
	if err != nil {
		return err
	}
	return h.Redirect(c, models.Outage{ID: id}.Path(), done)
}
