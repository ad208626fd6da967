package handlers

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/models"
	outageview "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

const outagesPerPage = 20

func (s *server) outageRoutes(e *echo.Echo) {
	e.GET("/outages", s.outagesPage, requireUser)
	e.GET("/outages/:id", func(c echo.Context) error { return s.renderOutage(c, ui.Form{}) }, requireUser)
	e.POST("/outages/:id/take", s.changeOutage(s.takeOutage, "You own this outage."), requireRole(rules.ActionTake.Roles()...))
	e.POST("/outages/:id/hand-over", s.changeOutage(s.handOverOutage, "Handed over."), requireRole(rules.ActionHandOver.Roles()...))
	e.POST("/outages/:id/note", s.changeOutage(s.noteOutage, "Note added."), requireRole(rules.ActionNote.Roles()...))
}

func (s *server) outagesPage(c echo.Context) error {
	number, err := strconv.ParseUint(cmp.Or(c.QueryParam("page"), "1"), 10, 16)
	if err != nil || number == 0 {
		return refuse(http.StatusBadRequest, "There is no such page", "The page must be a number from 1 to 65535.")
	}
	list := outageview.List{
		Number: int(number), Providers: s.providers(),
		Gap: outage.Gap, Threshold: outage.Threshold(rules.CauseNoAnswer), InvalidThreshold: outage.Threshold(rules.CauseInvalid),
	}
	if list.Outages, list.More, err = models.ListOutages(s.db(c), (list.Number-1)*outagesPerPage, outagesPerPage); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Outages", Section: ui.SectionOutages}, outageview.ListPage(list))
}

func (s *server) renderOutage(c echo.Context, form ui.Form) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	page := outageview.Outage{Form: form}
	if page.OutageReport, err = models.ReadOutage(s.db(c), id); err != nil {
		return err
	}
	if page.Owners, err = s.possibleOwners(c); err != nil {
		return err
	}
	pause, err := models.PauseInForce(s.db(c), models.Target{Scope: models.ScopeDestination, Name: page.Destination})
	if err == nil {
		page.Pause = &pause
	} else if !errors.Is(err, models.ErrNotFound) {
		return err
	}
	page.Provider = s.providers().Title(page.Destination)
	return s.render(c, formStatus(form), ui.Page{Title: page.Title(), Section: ui.SectionOutages}, outageview.Page(page))
}

func (s *server) changeOutage(change func(echo.Context, int64) error, done string) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := pathID(c)
		if err != nil {
			return err
		}
		err = change(c, id)
		if form, refused := refusedForm(c, err); refused {
			return s.renderOutage(c, form)
		}
		if err != nil {
			return err
		}
		return s.redirect(c, models.Outage{ID: id}.Path(), done)
	}
}

func (s *server) takeOutage(c echo.Context, id int64) error {
	return s.Outages.Take(c.Request().Context(), id, actor(c))
}

func (s *server) handOverOutage(c echo.Context, id int64) error {
	// What is no number names nobody, and is refused as such.
	owner, _ := strconv.ParseInt(c.FormValue("owner"), 10, 64)
	return s.Outages.HandOver(c.Request().Context(), id, actor(c), rules.UserID(owner))
}

func (s *server) noteOutage(c echo.Context, id int64) error {
	return s.Outages.Note(c.Request().Context(), id, actor(c), c.FormValue("note"))
}
