package report

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/models"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

const pausesOffered = 50

func (h *Reconciliations) Upload(c echo.Context) error {
	var uploaded models.Reconciliation
	name, content, err := web.ReadUpload(c)
	if err == nil {
		uploaded, err = h.Reconciler.Upload(c.Request().Context(), web.Actor(c), name, content)
	}
	if form, refused := web.RefusedFile(c, "file", err); refused {
		return h.renderList(c, form)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, uploaded.Path())
}

// choicesPage offers last month or the earlier choices, and the columns that the header suggests.
func (h *Reconciliations) choicesPage(c echo.Context, uploaded models.Reconciliation) error {
	table, err := h.Reconciler.Table(c.Request().Context(), uploaded, web.AskedChoice(c, uploaded.Scope.Choice))
	if err != nil {
		return h.askAboutList(c, uploaded, err)
	}
	form := periodForm(h.lastMonth(c))
	if uploaded.PreviousID != nil {
		form = periodForm(uploaded.Scope)
	}
	web.GuessColumns(&form, importer.ListFields, table, uploaded.Scope.ImportSettings)
	return h.renderChoices(c, http.StatusOK, uploaded, table, form)
}

func (h *Reconciliations) lastMonth(c echo.Context) models.ReconciliationScope {
	zone := web.ViewerZone(c)
	year, month, _ := h.Now().In(zone).Date()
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

func (h *Reconciliations) Start(c echo.Context, uploaded models.Reconciliation) error {
	settings := web.PostedReading(c, importer.ListFields)
	err := h.Reconciler.Start(c.Request().Context(), uploaded, web.Actor(c), postedChoice(c, settings))
	if err == nil {
		return c.Redirect(http.StatusSeeOther, uploaded.Path())
	}
	form, refused := web.RefusedColumns(c, err)
	if !refused {
		return h.askAboutList(c, uploaded, err)
	}
	table, err := h.Reconciler.Table(c.Request().Context(), uploaded, settings.Choice)
	if err != nil {
		return h.askAboutList(c, uploaded, err)
	}
	return h.renderChoices(c, web.FormStatus(form), uploaded, table, form)
}

func (h *Reconciliations) renderChoices(c echo.Context, status int, uploaded models.Reconciliation, table *sheet.Sheet, form ui.Form) error {
	columns, err := web.ColumnsOf(listFile(uploaded), importer.ListFields, table)
	if err != nil {
		return err
	}
	pauses, err := models.EndedPauses(h.DB(c), pausesOffered)
	if err != nil {
		return err
	}
	return h.Render(c, status, reconciliationFrame("Reconcile "+uploaded.Name),
		views.ReconciliationChoices(uploaded, columns, h.Providers(), pauses, form))
}

func (h *Reconciliations) askAboutList(c echo.Context, uploaded models.Reconciliation, err error) error {
	return h.AskAboutFile(c, reconciliationFrame("Reconcile "+uploaded.Name), listFile(uploaded), err)
}

func listFile(uploaded models.Reconciliation) ui.File {
	return ui.File{Name: uploaded.Name, Path: uploaded.Path(), Discard: uploaded.Path() + "/discard"}
}
