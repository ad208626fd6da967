package queue

import (
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/views/ui"
)

// typedParameters are the fields of the filters that people type into.
var typedParameters = []string{"min", "max", "since", "until"}

// readTyped returns the query with its days as the moments that bound them in the zone of now, so that its links
// list the same for anybody. What it cannot read it leaves out, and says why in the form.
func readTyped(query url.Values, now time.Time) (url.Values, ui.Form) {
	form, read := ui.Form{ID: "filter", Values: query}, maps.Clone(query)
	refuse := func(field, problem string) {
		form.Errors = append(form.Errors, input.FieldError{Field: field, Problem: problem})
		read.Del(field)
	}
	var amounts []*big.Rat
	var currency string
	for _, field := range []string{"min", "max"} {
		text := strings.TrimSpace(query.Get(field))
		switch amount, ok := money.ReadWritten(text); {
		case text == "":
			read.Del(field)
		case !ok:
			refuse(field, "Write an amount such as 49.90 or 49,90.")
		case len(amount.Readings) > 1:
			slices.SortFunc(amount.Readings, func(a, b string) int { return len(a) - len(b) })
			refuse(field, fmt.Sprintf("“%s” can be read in two ways. Write %s or %s0.", text, amount.Readings[0], amount.Readings[1]))
		case amount.Currency != "" && currency != "" && amount.Currency != currency:
			refuse(field, "Give both amounts in one currency.")
		default:
			read.Set(field, amount.Readings[0])
			number, _ := new(big.Rat).SetString(amount.Readings[0])
			if amounts = append(amounts, number); amount.Currency != "" {
				currency = amount.Currency
				read.Set("currency", currency)
			}
		}
	}
	if len(amounts) == 2 && amounts[1].Cmp(amounts[0]) < 0 {
		refuse("max", "The highest amount is below the lowest.")
	}

	var first time.Time
	for _, field := range []string{"since", "until"} {
		text := strings.TrimSpace(query.Get(field))
		switch days := readDay(text, now); {
		case text == "":
		case len(days) == 0:
			refuse(field, "Write a date such as "+now.Format("2 Jan, 2.1.2006 or 2006-01-02")+".")
		case len(days) > 1:
			refuse(field, fmt.Sprintf("“%s” can be read in two ways. Write %s or %s.", text, days[0].Format(ui.DayLayout), days[1].Format(ui.DayLayout)))
		case field == "since":
			first = days[0]
			read.Set("from", first.Format(time.RFC3339))
		case days[0].Before(first):
			refuse(field, "The last day is before the first.")
		default:
			read.Set("before", ui.StartOfDay(days[0], 1).Format(time.RFC3339))
		}
	}
	return read, form
}

// dayLayouts have the day first where there are dots, and either way round where there are slashes or dashes.
var dayLayouts = []string{
	"2006-1-2", "2006/1/2", "2.1.2006", "2.1.06", "2.1.", "2.1",
	"2/1/2006", "1/2/2006", "2/1/06", "1/2/06", "2/1", "1/2", "2-1-2006", "1-2-2006",
	"2 Jan 2006", "2 January 2006", "2 Jan", "2 January", "Jan 2 2006", "January 2 2006", "Jan 2", "January 2",
}

// readDay returns the start of each day that the text could mean. One without a year is the last that has come.
func readDay(text string, now time.Time) (days []time.Time) {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " ")
	if ago := slices.Index([]string{"today", "yesterday"}, strings.ToLower(text)); ago >= 0 {
		return []time.Time{ui.StartOfDay(now, -ago)}
	}
	for _, layout := range dayLayouts {
		date, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		in := func(year int) time.Time {
			return time.Date(year, date.Month(), date.Day(), 12, 0, 0, 0, now.Location())
		}
		noon := in(date.Year())
		if !strings.Contains(layout, "06") {
			if noon = in(now.Year()); ui.StartOfDay(noon, 0).After(now) {
				noon = in(now.Year() - 1)
			}
		}
		const firstYear, lastYear = 1970, 9000
		day := ui.StartOfDay(noon, 0)
		if noon.Day() == date.Day() && noon.Year() >= firstYear && noon.Year() <= lastYear && !slices.ContainsFunc(days, day.Equal) {
			days = append(days, day)
		}
	}
	return days
}
