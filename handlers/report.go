package handlers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

func (s *server) reportRoutes(e *echo.Echo) {
	readers := requireRole(rules.Approver, rules.Manager)
	e.GET(reportview.AgePath, reportPage(s, "Queue age", s.Stats.Age, reportview.Age), readers)
	e.GET(reportview.ResolutionPath, reportPage(s, "Resolution", s.Stats.Resolution, reportview.Resolution), readers)
	e.GET(reportview.ListPath, s.reportList, readers)
	e.GET(reportview.ExportPath, s.reportExport, readers)
}

func reportPage[Report any](
	s *server, title string, read func(context.Context, stats.Period) (Report, error), show func(reportview.Scope, Report) templ.Component,
) echo.HandlerFunc {
	page := ui.Page{Title: title, Section: ui.SectionReports}
	return func(c echo.Context) error {
		period, err := s.Stats.Period(c.QueryParams(), viewerZone(c))
		if bad, ok := errors.AsType[*stats.InputError](err); ok {
			form := ui.Form{Values: c.QueryParams(), Errors: []ui.FieldError{{Field: bad.Field, Message: bad.Message}}}
			return s.render(c, http.StatusUnprocessableEntity, page, reportview.Page(c.Path(), form, nil))
		} else if err != nil {
			return err
		}
		report, err := read(c.Request().Context(), period)
		if err != nil {
			return err
		}
		scope, err := s.reportScope(c, period.Zone)
		if err != nil {
			return err
		}
		return s.render(c, http.StatusOK, page, reportview.Page(c.Path(), ui.Form{Values: period.Query()}, show(scope, report)))
	}
}

func (s *server) reportList(c echo.Context) error {
	selection, zone, err := parseReportList(c)
	if err != nil {
		return err
	}
	list, err := s.Stats.List(c.Request().Context(), selection, c.QueryParam("after"))
	if err != nil {
		return asBadParameter(err)
	}
	scope, err := s.reportScope(c, zone)
	if err != nil {
		return err
	}
	page := ui.Page{Title: reportview.ListTitle(selection.Kind), Section: ui.SectionReports}
	return s.render(c, http.StatusOK, page, reportview.List(scope, list))
}

func (s *server) reportExport(c echo.Context) error {
	selection, zone, err := parseReportList(c)
	if err != nil {
		return err
	}
	lastDay := selection.Before.Add(-time.Microsecond).In(zone).Format(time.DateOnly)
	return sendCSV(c, string(selection.Kind)+"-"+lastDay, func(file io.Writer) error {
		return s.Stats.Export(c.Request().Context(), actor(c), selection, zone, file)
	})
}

func parseReportList(c echo.Context) (stats.Selection, *time.Location, error) {
	selection, err := stats.ParseSelection(c.QueryParams())
	if err != nil {
		return selection, nil, asBadParameter(err)
	}
	zone, err := stats.ParseZone(c.QueryParam("zone"), viewerZone(c))
	if err != nil {
		return selection, nil, badParameter("zone", "must be a time zone such as Europe/Berlin or UTC")
	}
	return selection, zone, nil
}

func asBadParameter(err error) error {
	if bad, ok := errors.AsType[*stats.InputError](err); ok {
		return badParameter(bad.Field, bad.Message)
	}
	return err
}

func (s *server) reportScope(c echo.Context, zone *time.Location) (reportview.Scope, error) {
	scope := reportview.Scope{Zone: zone, Owners: map[string]string{}, Providers: s.providers()}
	users, err := models.Users(s.db(c))
	for _, user := range models.NamedApart(users) {
		scope.Owners[fmt.Sprint(user.ID)] = user.Name
	}
	return scope, err
}
