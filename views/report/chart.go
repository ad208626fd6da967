package report

import (
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/report/stats"
	"recovery-inbox/views/ui"
)

// mostDateLabels is how many dates fit under a chart on a phone.
const mostDateLabels = 5

// chart has a column for each day. It is laid out in percentages and not scaled,
// so that its text keeps its size at every width.
type chart struct {
	id, title string
	days      []stats.Day
	// stacks are piled up from the first. The level, if there is one, is a dash across each column.
	stacks, levels []series
}

type series struct {
	label string
	look  look
	of    func(stats.Day) int64
}

// look is how a series is drawn, and its CSS class. No two differ by colour alone.
type look string

const (
	lookSolid   look = "chart-solid"
	lookHatched look = "chart-hatched"
	lookPale    look = "chart-pale"
	lookDash    look = "chart-dash"
)

func backlogChart(days []stats.Day) chart {
	return chart{id: "backlog", title: "Operations open at the end of each day", days: days, stacks: []series{
		{"Open at the end of the day", lookSolid, func(d stats.Day) int64 { return d.Backlog.N }},
	}}
}

func flowChart(days []stats.Day) chart {
	return chart{id: "flow", title: "Operations opened and closed on each day", days: days,
		stacks: []series{
			{"Recovered", lookSolid, func(d stats.Day) int64 { return d.Recovered.N }},
			{"Closed otherwise", lookHatched, func(d stats.Day) int64 { return d.Otherwise.N }},
			{"Worked the first time", lookPale, func(d stats.Day) int64 { return d.FirstTime.N }},
		},
		levels: []series{{"Opened or reopened", lookDash, func(d stats.Day) int64 { return d.Opened.N + d.Reopened.N }}},
	}
}

// top is the end of the axis: a round number with a whole half.
func (c chart) top() int64 {
	var highest int64
	for _, day := range c.days {
		highest = max(highest, c.pile(day, len(c.stacks)))
		for _, level := range c.levels {
			highest = max(highest, level.of(day))
		}
	}
	for scale := int64(1); ; scale *= 10 {
		for _, step := range []int64{2, 4, 6, 8, 10} {
			if step*scale >= highest {
				return step * scale
			}
		}
	}
}

// pile is the height of the lowest stacks.
func (c chart) pile(day stats.Day, stacks int) (height int64) {
	for _, stack := range c.stacks[:stacks] {
		height += stack.of(day)
	}
	return height
}

// x is the place of so many columns from the left.
func (c chart) x(columns float64) string { return percent(columns / float64(len(c.days))) }

func share(count, top int64) string { return percent(float64(count) / float64(top)) }

func percent(part float64) string { return fmt.Sprintf("%.2f%%", 100*part) }

// dated counts back from the last day, which always has its date.
func (c chart) dated(column int) bool {
	return (len(c.days)-1-column)%((len(c.days)+mostDateLabels-1)/mostDateLabels) == 0
}

func (c chart) describe(day stats.Day) string {
	lines := []string{dateText(day.Date)}
	for _, s := range c.series() {
		lines = append(lines, s.label+": "+ui.Thousands(s.of(day)))
	}
	return strings.Join(lines, "\n")
}

func (c chart) series() []series { return slices.Concat(c.levels, c.stacks) }

// axisText keeps large numbers narrow.
func axisText(count int64) string {
	if count >= 10_000 {
		return fmt.Sprintf("%dk", count/1000)
	}
	return ui.Thousands(count)
}
