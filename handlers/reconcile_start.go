package handlers

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

const pausesOffered = 50

func (s *server) uploadList(c echo.Context) error {
	var uploaded models.Reconciliation
	name, content, err := readUpload(c)
	if err == nil {
		uploaded, err = s.Reconciler.Upload(c.Request().Context(), actor(c), name, content)
	}
	if form, refused := refusedFile(c, "file", err); refused {
		return s.renderReconciliations(c, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, uploaded.Path())
}

// reconciliationChoices offers last month or the earlier choices, and the columns that the header suggests.
func (s *server) reconciliationChoices(c echo.Context, uploaded models.Reconciliation) error {
	table, err := s.Reconciler.Table(c.Request().Context(), uploaded, askedChoice(c, uploaded.Scope.Choice))
	if err != nil {
		return s.askAboutList(c, uploaded, err)
	}
	form := periodForm(s.lastMonth(c))
	if uploaded.PreviousID != nil {
		form = periodForm(uploaded.Scope)
	}
	guessColumns(&form, importer.ListFields, table, uploaded.Scope.ImportSettings)
	return s.renderReconciliationChoices(c, http.StatusOK, uploaded, table, form)
}

func (s *server) lastMonth(c echo.Context) models.ReconciliationScope {
	zone := viewerZone(c)
	year, month, _ := s.Now().In(zone).Date()
	return models.ReconciliationScope{
		From: time.Date(year, month-1, 1, 0, 0, 0, 0, zone), To: time.Date(year, month, 1, 0, 0, 0, 0, zone),
		ImportSettings: models.ImportSettings{Zone: zone.String()},
	}
}

func periodForm(scope models.ReconciliationScope) ui.Form {
	zone := models.Reconciliation{Scope: scope}.Zone()
	form := ui.Form{Values: url.Values{
		"start": {scope.From.In(zone).Format(reconcile.ClockLayout)}, "end": {cmp.Or(scope.End, scope.To).In(zone).Format(reconcile.ClockLayout)},
		"time_zone": {scope.Zone}, "workflow_name": {scope.Workflow}, "default_currency": {scope.Currency},
	}}
	if scope.Destination != "" {
		form.Values.Set("provider", scope.Destination)
	}
	return form
}

func postedChoice(c echo.Context, settings models.ImportSettings) reconcile.Choice {
	value := func(name string) string { return strings.TrimSpace(c.FormValue(name)) }
	pause, err := strconv.ParseInt(cmp.Or(value("pause"), "0"), 10, 64)
	if err != nil {
		pause = -1
	}
	settings.Destination, settings.Workflow = value("provider"), value("workflow_name")
	settings.Currency, settings.Zone = strings.ToUpper(value("default_currency")), value("time_zone")
	return reconcile.Choice{From: value("start"), To: value("end"), Pause: pause, ImportSettings: settings}
}

func (s *server) startReconciliation(c echo.Context, uploaded models.Reconciliation) error {
	settings := postedReading(c, importer.ListFields)
	err := s.Reconciler.Start(c.Request().Context(), uploaded, actor(c), postedChoice(c, settings))
	if err == nil {
		return c.Redirect(http.StatusSeeOther, uploaded.Path())
	}
	form, refused := refusedColumns(c, err)
	if !refused {
		return s.askAboutList(c, uploaded, err)
	}
	table, err := s.Reconciler.Table(c.Request().Context(), uploaded, settings.Choice)
	if err != nil {
		return s.askAboutList(c, uploaded, err)
	}
	return s.renderReconciliationChoices(c, formStatus(form), uploaded, table, form)
}

func (s *server) renderReconciliationChoices(c echo.Context, status int, uploaded models.Reconciliation, table *sheet.Sheet, form ui.Form) error {
	columns, err := columnsOf(listFile(uploaded), importer.ListFields, table)
	if err != nil {
		return err
	}
	pauses, err := models.EndedPauses(s.db(c), pausesOffered)
	if err != nil {
		return err
	}
	return s.render(c, status, reconciliationFrame("Reconcile "+uploaded.Name),
		reportview.ReconciliationChoices(uploaded, columns, s.providers(), pauses, form))
}

func (s *server) askAboutList(c echo.Context, uploaded models.Reconciliation, err error) error {
	return s.askAboutFile(c, reconciliationFrame("Reconcile "+uploaded.Name), listFile(uploaded), err)
}

func listFile(uploaded models.Reconciliation) ui.File {
	return ui.File{Name: uploaded.Name, Path: uploaded.Path(), Discard: uploaded.Path() + "/discard"}
}
