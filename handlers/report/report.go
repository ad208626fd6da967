// Package report serves the reports, reconciliations, the recovery record and the demo's ledger.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/models"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

// Reports serves the reports, and the lists behind their figures.
type Reports struct {
	*web.Site
	Stats *stats.Service
}

func (h *Reports) Age(c echo.Context) error {
	return reportPage(h, c, "Queue age", h.Stats.Age, views.Age)
}

func (h *Reports) Resolution(c echo.Context) error {
	return reportPage(h, c, "Resolution", h.Stats.Resolution, views.Resolution)
}

func reportPage[Report any](
	h *Reports, c echo.Context, title string, read func(context.Context, stats.Period) (Report, error), show func(views.Scope, Report) templ.Component,
) error {
	page := ui.Page{Title: title, Section: ui.SectionReports}
	period, err := h.Stats.Period(c.QueryParams(), web.ViewerZone(c))
	if bad, ok := errors.AsType[*input.FieldError](err); ok {
		form := ui.Form{Values: c.QueryParams(), Errors: []input.FieldError{*bad}}
		return h.Render(c, http.StatusUnprocessableEntity, page, views.Page(c.Path(), form, nil))
	} else if err != nil {
		return err
	}
	report, err := read(c.Request().Context(), period)
	if err != nil {
		return err
	}
	scope, err := h.scope(c, period.Zone)
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, page, views.Page(c.Path(), ui.Form{Values: period.Query()}, show(scope, report)))
}

func (h *Reports) List(c echo.Context) error {
	selection, zone, err := parseList(c)
	if err != nil {
		return err
	}
	list, err := h.Stats.List(c.Request().Context(), selection, c.QueryParam("after"))
	if err != nil {
		return asBadParameter(err)
	}
	scope, err := h.scope(c, zone)
	if err != nil {
		return err
	}
	page := ui.Page{Title: views.ListTitle(selection.Kind), Section: ui.SectionReports}
	return h.Render(c, http.StatusOK, page, views.List(scope, list))
}

func (h *Reports) Export(c echo.Context) error {
	selection, zone, err := parseList(c)
	if err != nil {
		return err
	}
	lastDay := selection.Before.Add(-time.Microsecond).In(zone).Format(time.DateOnly)
	return web.SendCSV(c, string(selection.Kind)+"-"+lastDay, func(file io.Writer) error {
		return h.Stats.Export(c.Request().Context(), web.Actor(c), selection, zone, file)
	})
}

func parseList(c echo.Context) (stats.Selection, *time.Location, error) {
	selection, err := stats.ParseSelection(c.QueryParams())
	if err != nil {
		return selection, nil, asBadParameter(err)
	}
	zone, err := stats.ParseZone(c.QueryParam("zone"), web.ViewerZone(c))
	if err != nil {
		return selection, nil, web.BadParameter("zone", "must be a time zone such as Europe/Berlin or UTC")
	}
	return selection, zone, nil
}

func asBadParameter(err error) error {
	if bad, ok := errors.AsType[*input.FieldError](err); ok {
		return web.BadParameter(bad.Field, bad.Problem)
	}
	return err
}

func (h *Reports) scope(c echo.Context, zone *time.Location) (views.Scope, error) {
	scope := views.Scope{Zone: zone, Owners: map[string]string{}, Providers: h.Providers()}
	users, err := h.Read.Users(c.Request().Context())
	for _, user := range models.NamedApart(users) {
		scope.Owners[fmt.Sprint(user.ID)] = user.Name
	}
	return scope, err
}
