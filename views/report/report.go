// Package report holds the reports, reconciliations, the recovery record and the demo's ledger.
package report

import (
	"net/url"
	"slices"
	"time"

	"recovery-inbox/internal/report/stats"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// The addresses of the reports.
const (
	OverviewPath   = "/reports"
	AgePath        = "/reports/age"
	ResolutionPath = "/reports/resolution"
	ListPath       = "/reports/operations"
	ExportPath     = "/reports/operations.csv"
)

// wideOnly is the class of a column that a phone leaves out.
const wideOnly = "wide-only"

var reportPaths = []string{OverviewPath, AgePath, ResolutionPath}

// Title names the report at a path. It is empty for any other address.
func Title(path string) string {
	return map[string]string{OverviewPath: "Overview", AgePath: "Queue age", ResolutionPath: "Resolution"}[path]
}

// Scope is what a report's links and labels need beside its counts.
type Scope struct {
	// Path, Period and Breakdown say which report is shown, or which one a list leads back to.
	Path      string
	Period    stats.Period
	Breakdown string
	// Owners holds each user's name by their id.
	Owners    map[string]string
	Providers ui.Providers
}

func (r Scope) reportURL(period stats.Period, breakdown string) string {
	query := period.Query()
	query.Set("show", breakdown)
	return ui.Address(r.Path, query)
}

func (r Scope) query(selection stats.Selection) url.Values {
	query := selection.Query()
	query.Set("zone", r.Period.Zone.String())
	return query
}

// pageURL keeps a condition whose value is empty, as ui.Address would not.
func (r Scope) pageURL(selection stats.Selection, after string) string {
	query := r.query(selection)
	query.Set("back", r.reportURL(r.Period, r.Breakdown))
	if after != "" {
		query.Set("after", after)
	}
	return ListPath + "?" + query.Encode()
}

func (r Scope) listURL(selection stats.Selection) string { return r.pageURL(selection, "") }

func (r Scope) exportURL(selection stats.Selection) string {
	return ExportPath + "?" + r.query(selection).Encode()
}

// tabURL keeps the period across the tabs.
func tabURL(path string, form ui.Form) string {
	if len(form.Errors) > 0 {
		return path
	}
	return ui.Address(path, form.Values)
}

func (r Scope) instant(t time.Time) string { return t.In(r.Period.Zone).Format(models.TimeLayout) }

// span says which time a selection covers.
func (r Scope) span(selection stats.Selection) string {
	if selection.Kind.AtAMoment() {
		return "As it stood at " + r.instant(selection.Before)
	}
	return "From " + r.instant(selection.From) + " until " + r.instant(selection.Before)
}

func (r Scope) periodText() string {
	text := daysText(r.Period)
	if r.Path == OverviewPath {
		text += ", against the " + ui.OnlyIf(r.Period.Days() > 1, ui.Thousands(r.Period.Days())+" days") + ui.OnlyIf(r.Period.Days() == 1, "day") + " before"
	}
	return ui.Joined(text, r.Period.Zone.String())
}

type preset struct {
	label  string
	period stats.Period
}

// presets returns the periods that take one click, and which of them is shown, or -1.
func (r Scope) presets() (all []preset, chosen int) {
	p := r.Period
	all = []preset{{"Last 7 days", p.LastDays(7)}, {"Last 30 days", p.LastDays(30)}, {"This month", p.ThisMonth()}, {"Last month", p.LastMonth()}}
	return all, slices.IndexFunc(all, func(one preset) bool { return one.period.First.Equal(p.First) && one.period.Last.Equal(p.Last) })
}
