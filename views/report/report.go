// Package report holds the reports, reconciliations, the recovery record and the demo's ledger.
package report

import (
	"cmp"
	"net/url"
	"strconv"
	"time"

	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// The addresses of the reports.
const (
	AgePath        = "/reports"
	ResolutionPath = "/reports/resolution"
	ListPath       = "/reports/operations"
	ExportPath     = "/reports/operations.csv"
)

// Scope is what a report's links and labels need beside its counts.
type Scope struct {
	Zone *time.Location
	// Owners holds each user's name by their id.
	Owners    map[string]string
	Providers ui.Providers
}

func (r Scope) address(path string, selection stats.Selection, after string) string {
	query := selection.Query()
	query.Set("zone", r.Zone.String())
	if after != "" {
		query.Set("after", after)
	}
	return path + "?" + query.Encode()
}

func (r Scope) listURL(selection stats.Selection) string {
	return r.address(ListPath, selection, "")
}

func (r Scope) exportURL(selection stats.Selection) string {
	return r.address(ExportPath, selection, "")
}

func (r Scope) instant(t time.Time) string { return t.In(r.Zone).Format(models.TimeLayout) }

// span says which time a selection covers.
func (r Scope) span(selection stats.Selection) string {
	if selection.Kind == stats.Backlog {
		return "As it stood at " + r.instant(selection.Before)
	}
	return "From " + r.instant(selection.From) + " until " + r.instant(selection.Before)
}

var kindTitles = map[stats.Kind]string{
	stats.Backlog: "Open operations", stats.Opened: "Opened", stats.Reopened: "Reopened", stats.Closed: "Closed",
	stats.Approved: "Approved proposals", stats.Failed: "Failed calls and first checks", stats.Spared: "Retries that a check made unnecessary",
	stats.BesideTwin: "Sent beside an equal one",
}

// ListTitle names what a list holds.
func ListTitle(kind stats.Kind) string { return kindTitles[kind] }

var valueLabels = map[stats.Condition]string{
	{Facet: stats.ByOwner, Value: "0"}:            "Unowned",
	{Facet: stats.ByWorkflow}:                     "No workflow",
	{Facet: stats.ByDestination}:                  "No provider",
	{Facet: stats.ByCause}:                        "No failed call",
	{Facet: stats.ByCause, Value: "unchecked"}:    "Could not check before sending",
	{Facet: stats.ByCurrency}:                     "No amount or currency",
	{Facet: stats.ByResult, Value: "first_time"}:  "Worked the first time",
	{Facet: stats.ByResult, Value: "otherwise"}:   "Closed otherwise",
	{Facet: stats.ByEnding, Value: "first_time"}:  "Worked the first time",
	{Facet: stats.ByEnding, Value: "found"}:       "Found by a check",
	{Facet: stats.ByEnding, Value: "waited"}:      "Sent after a wait",
	{Facet: stats.ByEnding, Value: "by_hand"}:     "Found by a person",
	{Facet: stats.ByEnding, Value: "upheld"}:      "Reopened, and stood",
	{Facet: stats.ByEnding, Value: "task"}:        "Follow-up task done",
	{Facet: stats.ByAgent, Value: "itself"}:       "By itself",
	{Facet: stats.ByAgent, Value: "person"}:       "By a person",
	{Facet: stats.ByStrategy, Value: "correct"}:   "Corrected",
	{Facet: stats.ByStrategy, Value: "apologise"}: "Apologised for",
	{Facet: stats.ByStrategy, Value: "accept"}:    "Accepted",
}

// label is a facet's value in words.
func (r Scope) label(facet stats.Facet, value string) string {
	if label, ok := valueLabels[stats.Condition{Facet: facet, Value: value}]; ok {
		return label
	}
	switch facet {
	case stats.ByAge:
		return ageLabel(value)
	case stats.ByOwner:
		return cmp.Or(r.Owners[value], value)
	case stats.ByCause:
		return ui.SentenceCase(cmp.Or(wording.Cause(rules.Cause(value)), value))
	case stats.ByOutcome:
		return cmp.Or(ui.OutcomeLabel(rules.Outcome(value)), value)
	case stats.ByDestination:
		return r.Providers.Title(value)
	case stats.ByWorkflow, stats.ByCurrency:
		return value
	default:
		return ui.SentenceCase(value)
	}
}

func facetLabel(facet stats.Facet) string {
	if facet == stats.ByDestination {
		return "Provider"
	}
	return ui.SentenceCase(facet)
}

func ageLabel(value string) string {
	limits := stats.AgeLimits()
	switch reached, err := strconv.Atoi(value); {
	case err != nil || reached < 0 || reached > len(limits):
		return value
	case reached == 0:
		return "Under " + ui.DurationText(limits[0])
	case reached == len(limits):
		return ui.DurationText(limits[reached-1]) + " or more"
	default:
		return ui.DurationText(limits[reached-1]) + " to " + ui.DurationText(limits[reached])
	}
}

// ageBuckets includes the empty ones, youngest first.
func ageBuckets(backlog stats.Tally) []stats.Tally {
	buckets := make([]stats.Tally, len(stats.AgeLimits())+1)
	for i := range buckets {
		buckets[i] = backlog.Only(stats.ByAge, strconv.Itoa(i))
	}
	return buckets
}

// endings has the usual ones always, and the rare ones where they occur.
func endings(closed stats.Tally) []stats.Tally {
	var shown []stats.Tally
	for _, ending := range []string{"found", "waited", "retried", "repaired", "by_hand", "upheld", "task", "compensated", "excluded", "declined"} {
		rare := ending == "by_hand" || ending == "upheld" || ending == "task"
		if part := closed.Only(stats.ByEnding, ending); part.N > 0 || !rare {
			shown = append(shown, part)
		}
	}
	return shown
}

func lengthText(spread stats.Spread, length time.Duration) string {
	if spread.Measured == 0 {
		return "–"
	}
	return ui.DurationText(length)
}

func dateText(date time.Time) string { return date.Format("Mon 2 Jan 2006") }

// dayReportURL is the age report as of the end of a day, with the days that led up to it.
func dayReportURL(period stats.Period, date time.Time) string {
	period.Last = date
	return AgePath + "?" + period.Query().Encode()
}

// tabURL keeps the period across the tabs.
func tabURL(path string, form ui.Form) string {
	if len(form.Errors) > 0 {
		return path
	}
	return (&url.URL{Path: path, RawQuery: form.Values.Encode()}).String()
}
