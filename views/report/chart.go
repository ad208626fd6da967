package report

import (
	"fmt"
	"slices"

	"recovery-inbox/internal/report/stats"
	"recovery-inbox/views/ui"
)

const (
	// mostDateLabels and mostNarrowLabels are how many dates and counts fit a chart on a phone, and mostLabels how many counts fit a wide one.
	mostDateLabels   = 4
	mostNarrowLabels = 8
	mostLabels       = 31
)

// chart has one bar for each day, with its count above it. It is laid out in percentages
// and not scaled, so that its text keeps its size at every width.
type chart struct {
	id, title string
	days      []stats.Day
	counts    []stats.Count
	// peak is the column of the last of the highest bars.
	peak int
}

func newChart(id, title string, days []stats.Day, of func(stats.Day) stats.Count) chart {
	c := chart{id: id, title: title, days: days}
	for column, day := range days {
		if c.counts = append(c.counts, of(day)); of(day).N >= c.counts[c.peak].N {
			c.peak = column
		}
	}
	return c
}

func (c chart) isEmpty() bool {
	return !slices.ContainsFunc(c.counts, func(count stats.Count) bool { return count.N > 0 })
}

// x is the place of so many columns from the left.
func (c chart) x(columns float64) string { return percent(columns / float64(len(c.days))) }

// height is the part of the chart that a column's bar takes.
func (c chart) height(column int) float64 {
	return float64(c.counts[column].N) / float64(c.counts[c.peak].N)
}

func percent(part float64) string { return fmt.Sprintf("%.2f%%", 100*part) }

// dated counts back from the last day, which always has its date.
func (c chart) dated(column int) bool {
	return (len(c.days)-1-column)%((len(c.days)+mostDateLabels-1)/mostDateLabels) == 0
}

// alwaysLabelled reports whether a bar keeps its count where not all fit: the highest does, and the last if it is clear of that.
func (c chart) alwaysLabelled(column int) bool {
	last := len(c.days) - 1
	return len(c.days) <= mostNarrowLabels || column == c.peak || column == last && (last-c.peak)*mostNarrowLabels >= len(c.days)
}

// labelRoom is the class that hides the other counts in a chart that is too narrow for their digits.
func (c chart) labelRoom() string {
	if c.counts[c.peak].N < 100 {
		return "if-room"
	}
	return "if-wide"
}

// summary is what a screen reader hears in place of the picture.
func (c chart) summary() string {
	last := len(c.days) - 1
	return fmt.Sprintf("%s. The most was %s, on %s, and the last day had %s. The table below has each day.",
		c.title, ui.Thousands(c.counts[c.peak].N), dateText(c.days[c.peak].Date), ui.Thousands(c.counts[last].N))
}

// barText keeps large numbers narrow.
func barText(count int64) string {
	if count >= 10_000 {
		return fmt.Sprintf("%dk", (count+500)/1000)
	}
	return fmt.Sprint(count)
}
