package handlers

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (s *server) importColumnsPage(c echo.Context, upload models.Import) error {
	if upload.Status == models.ImportRunning {
		return importer.ErrChanged
	}
	table, err := s.Importer.Table(c.Request().Context(), upload, askedChoice(c, upload.Choice()))
	if err != nil {
		return s.askAboutFile(c, columnsFrame(upload), importFile(upload), err)
	}
	settings := models.ImportSettings{Zone: viewerZone(c).String()}
	if upload.Settings != nil {
		settings = *upload.Settings
	}
	form := ui.Form{Values: url.Values{
		"default_destination": {settings.Destination}, "default_workflow": {settings.Workflow},
		"default_currency": {settings.Currency}, "time_zone": {settings.Zone},
	}}
	guessColumns(&form, importer.Fields, table, settings)
	return s.renderImportColumns(c, http.StatusOK, upload, table, form)
}

func (s *server) previewImport(c echo.Context, upload models.Import) error {
	value := func(name string) string { return strings.TrimSpace(strings.ReplaceAll(c.FormValue(name), "\x00", "")) }
	settings := postedReading(c, importer.Fields)
	settings.Destination, settings.Workflow = value("default_destination"), value("default_workflow")
	settings.Currency, settings.Zone = value("default_currency"), value("time_zone")
	err := s.Importer.Preview(c.Request().Context(), upload, settings)
	if err == nil {
		return c.Redirect(http.StatusSeeOther, upload.Path())
	}
	form, refused := refusedColumns(c, err)
	if !refused {
		return s.askAboutFile(c, columnsFrame(upload), importFile(upload), err)
	}
	table, err := s.Importer.Table(c.Request().Context(), upload, settings.Choice)
	if err != nil {
		return s.askAboutFile(c, columnsFrame(upload), importFile(upload), err)
	}
	return s.renderImportColumns(c, formStatus(form), upload, table, form)
}

func (s *server) renderImportColumns(c echo.Context, status int, upload models.Import, table *sheet.Sheet, form ui.Form) error {
	columns, err := columnsOf(importFile(upload), importer.Fields, table)
	if err != nil {
		return err
	}
	return s.render(c, status, columnsFrame(upload), queueview.ImportColumns(upload, columns, s.providers(), form))
}

func columnsFrame(upload models.Import) ui.Page {
	return ui.Page{Title: "Columns of " + upload.Name, Section: ui.SectionQueue}
}

func importFile(upload models.Import) ui.File {
	return ui.File{Name: upload.Name, Path: upload.Path() + "/columns", Discard: upload.Path() + "/cancel"}
}
