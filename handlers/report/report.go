// Package report serves the reports, reconciliations, the recovery record and the demo's ledger.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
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

func (h *Reports) Overview(c echo.Context) error {
	return reportPage(h, c, h.Stats.Overview, views.Overview)
}

func (h *Reports) Age(c echo.Context) error { return reportPage(h, c, h.Stats.Age, views.Age) }

func (h *Reports) Resolution(c echo.Context) error {
	return reportPage(h, c, h.Stats.Resolution, views.Resolution)
}

func reportPage[Report any](
	h *Reports, c echo.Context, read func(context.Context, stats.Period) (Report, error), show func(views.Scope, Report) templ.Component,
) error {
	page := ui.Page{Title: "Reports: " + views.Title(c.Path()), Section: ui.SectionReports}
	scope, bad, err := h.scope(c, c.Path(), c.QueryParams(), web.ViewerZone(c))
	if err != nil {
		return err
	} else if bad != nil {
		form := ui.Form{Values: c.QueryParams(), Errors: []input.FieldError{*bad}}
		return h.Render(c, http.StatusUnprocessableEntity, page, views.Page(scope, form, nil))
	}
	report, err := read(c.Request().Context(), scope.Period)
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, page, views.Page(scope, ui.Form{Values: scope.Period.Query()}, show(scope, report)))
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
	// The way back is built anew from its parts, so it can only lead to a report.
	back, err := url.Parse(c.QueryParam("back"))
	if err != nil || views.Title(back.Path) == "" {
		back = &url.URL{Path: views.OverviewPath}
	}
	query := back.Query()
	query.Set("zone", zone.String())
	scope, _, err := h.scope(c, back.Path, query, zone)
	if err != nil {
		return err
	}
	page := ui.Page{Title: views.ListTitle(selection), Section: ui.SectionReports}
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

// scope reads a report's query. If that names no possible period, it says why, and has the default one in the zone.
func (h *Reports) scope(c echo.Context, path string, query url.Values, zone *time.Location) (scope views.Scope, bad *input.FieldError, err error) {
	scope = views.Scope{Path: path, Breakdown: query.Get("show"), Owners: map[string]string{}, Providers: h.Providers()}
	if scope.Period, err = h.Stats.Period(query, zone); errors.As(err, &bad) {
		scope.Period, err = h.Stats.Period(nil, zone)
	}
	if err != nil {
		return scope, bad, err
	}
	users, err := h.Read.Users(c.Request().Context())
	for _, user := range models.NamedApart(users) {
		scope.Owners[fmt.Sprint(user.ID)] = user.Name
	}
	return scope, bad, err
}
