package queue

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (h *Imports) ColumnsPage(c echo.Context, upload models.Import) error {
	if upload.Status == models.ImportRunning {
		return jobs.ErrChanged
	}
	table, err := h.Importer.Table(c.Request().Context(), upload, web.AskedChoice(c, upload.Choice()))
	if err != nil {
		return h.AskAboutFile(c, columnsFrame(upload), importFile(upload), err)
	}
	settings := models.ImportSettings{Zone: web.ViewerZone(c).String()}
	if upload.Settings != nil {
		settings = *upload.Settings
	}
	form := ui.Form{Values: url.Values{
		"default_destination": {settings.Destination}, "default_workflow": {settings.Workflow},
		"default_currency": {settings.Currency}, "time_zone": {settings.Zone},
	}}
	web.GuessColumns(&form, importer.Fields, table, settings)
	return h.renderColumns(c, http.StatusOK, upload, table, form)
}

func (h *Imports) Preview(c echo.Context, upload models.Import) error {
	value := func(name string) string { return strings.TrimSpace(strings.ReplaceAll(c.FormValue(name), "\x00", "")) }
	settings := web.PostedReading(c, importer.Fields)
	settings.Destination, settings.Workflow = value("default_destination"), value("default_workflow")
	settings.Currency, settings.Zone = value("default_currency"), value("time_zone")
	err := h.Importer.Preview(c.Request().Context(), upload, settings)
	if err == nil {
		return c.Redirect(http.StatusSeeOther, upload.Path())
	}
	form, refused := web.RefusedColumns(c, err)
	if !refused {
		return h.AskAboutFile(c, columnsFrame(upload), importFile(upload), err)
	}
	table, err := h.Importer.Table(c.Request().Context(), upload, settings.Choice)
	if err != nil {
		return h.AskAboutFile(c, columnsFrame(upload), importFile(upload), err)
	}
	return h.renderColumns(c, web.FormStatus(form), upload, table, form)
}

func (h *Imports) renderColumns(c echo.Context, status int, upload models.Import, table *sheet.Sheet, form ui.Form) error {
	columns, err := web.ColumnsOf(importFile(upload), importer.Fields, table)
	if err != nil {
		return err
	}
	return h.Render(c, status, columnsFrame(upload), views.ImportColumns(upload, columns, h.Providers(), form))
}

func columnsFrame(upload models.Import) ui.Page {
	return ui.Page{Title: "Columns of " + upload.Name, Section: ui.SectionQueue}
}

func importFile(upload models.Import) ui.File {
	return ui.File{Name: upload.Name, Path: upload.Path() + "/columns", Discard: upload.Path() + "/cancel"}
}
