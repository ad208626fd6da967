package report

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/views/ui"
)

var kindTitles = map[stats.Kind]string{
	stats.Backlog: "Open operations", stats.Stuck: "Still stuck", stats.Opened: "Arrived", stats.Reopened: "Reopened", stats.Closed: "Closed",
	stats.Approved: "Approved proposals", stats.Failed: "Failed calls and first checks", stats.Spared: "Settled by a check alone",
	stats.BesideTwin: "Sent beside an equal one", stats.Prevented: "Double payments prevented",
}

// ListTitle names what a list holds.
func ListTitle(selection stats.Selection) string {
	return cmp.Or(Scope{}.label(stats.ByResult, selection.Value(stats.ByResult)), kindTitles[selection.Kind])
}

var valueLabels = map[stats.Condition]string{
	{Facet: stats.ByOwner, Value: "0"}:              "Unowned",
	{Facet: stats.ByWorkflow}:                       "No workflow",
	{Facet: stats.ByDestination}:                    "No provider",
	{Facet: stats.ByCause}:                          "No error: waiting for a person, its turn or the provider",
	{Facet: stats.ByCause, Value: "unchecked"}:      "Could not check before sending",
	{Facet: stats.ByCurrency}:                       "No amount or currency",
	{Facet: stats.ByMoney, Value: stats.Priced}:     "With an amount",
	{Facet: stats.ByMoney, Value: stats.Unpriced}:   "With no amount or currency",
	{Facet: stats.ByState, Value: "resolved"}:       "Refunded or done",
	{Facet: stats.ByState, Value: "compensated"}:    "Undone",
	{Facet: stats.ByResult, Value: "first_time"}:    "Worked the first time",
	{Facet: stats.ByResult, Value: "otherwise"}:     "Closed another way",
	{Facet: stats.ByEnding, Value: "first_time"}:    "Worked the first time",
	{Facet: stats.ByEnding, Value: "found"}:         "Found by a check",
	{Facet: stats.ByEnding, Value: "waited"}:        "Sent after a wait",
	{Facet: stats.ByEnding, Value: "by_hand"}:       "Found by a person",
	{Facet: stats.ByEnding, Value: "already_there"}: "Already there, so never sent",
	{Facet: stats.ByEnding, Value: "upheld"}:        "Reopened, and stood",
	{Facet: stats.ByEnding, Value: "task"}:          "Follow-up done",
	{Facet: stats.ByEnding, Value: "compensated"}:   "Undone",
	{Facet: stats.ByEnding, Value: "stopped"}:       "A check stopped the send",
	{Facet: stats.ByEnding, Value: "same"}:          "Held, and the same refund",
	{Facet: stats.ByAgent, Value: "itself"}:         "By itself",
	{Facet: stats.ByAgent, Value: "person"}:         "By a person",
	{Facet: stats.ByStrategy, Value: "correct"}:     "Corrected",
	{Facet: stats.ByStrategy, Value: "apologise"}:   "Apologised for",
	{Facet: stats.ByStrategy, Value: "accept"}:      "Accepted",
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
		return ui.SentenceCase(cmp.Or(wording.OutcomeOfMany(rules.Outcome(value)), value))
	case stats.ByDestination:
		return r.Providers.Title(value)
	case stats.ByWorkflow, stats.ByCurrency:
		return value
	default:
		return ui.SentenceCase(value)
	}
}

func facetLabel(facet stats.Facet) string {
	named := map[stats.Facet]string{
		stats.ByDestination: "Provider", stats.ByOutcome: "Status", stats.ByState: "Closed as", stats.ByCategory: "Reason", stats.ByStrategy: "What was done",
	}
	return cmp.Or(named[facet], ui.SentenceCase(facet))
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

func lengthText(spread stats.Spread, length time.Duration) string {
	if spread.Measured == 0 {
		return "–"
	}
	return spanOfTime(length)
}

// spanOfTime has two units, as in "2 h 36 min", since one alone can be out by half.
func spanOfTime(length time.Duration) string {
	large, small, name := ui.CalendarDay, time.Hour, "h"
	switch {
	case length < time.Minute, length >= 10*time.Minute && length < time.Hour:
		return ui.DurationText(length)
	case length < time.Hour:
		large, small, name = time.Minute, time.Second, "s"
	case length < 2*ui.CalendarDay:
		large, small, name = time.Hour, time.Minute, "min"
	}
	rest := length % large / small
	return ui.DurationText(length) + ui.OnlyIf(rest > 0, fmt.Sprintf(" %d %s", rest, name))
}

// moneyText is a tally's sum in each currency.
func moneyText(tally stats.Tally) (text string) {
	for _, stake := range tally.Stakes() {
		text = ui.JoinedBy(" and ", text, stake.Sum.Money())
	}
	return text
}

// figureText is a figure's present sum in each currency, in the order of the other figures.
func figureText(figure stats.Figure) (text string) {
	for _, change := range figure.Changes() {
		text = ui.JoinedBy(" and ", text, ui.OnlyIf(change.Now.N > 0, change.Now.Sum.Money()))
	}
	return text
}

func dateText(date time.Time) string { return date.Format("Mon 2 Jan 2006") }

func daysText(period stats.Period) string {
	const layout = "2 Jan 2006"
	return ui.OnlyIf(period.Days() > 1, period.First.Format(layout)+" to ") + period.Last.Format(layout)
}
