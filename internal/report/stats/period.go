package stats

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"recovery-inbox/internal/platform/input"
)

const (
	day         = 24 * time.Hour
	quarterHour = 15 * time.Minute
	defaultDays = 30
	// mostDays is a year, which is as many bars as a chart can show.
	mostDays = 366
	// firstYear is well after the last zone moved its midnight to a quarter of an hour.
	firstYear = 2000
)

// Period is a run of whole days in a time zone.
type Period struct {
	// First and Last are dates, held as midnight in UTC.
	First, Last time.Time
	Zone        *time.Location
	// now is just after the moment of asking, so that what happened in that very moment counts.
	now time.Time
}

// Period reads from, to and zone. The default is the 30 days up to today in the viewer's zone,
// and a period that runs past today ends today.
func (s *Service) Period(query url.Values, viewer *time.Location) (Period, error) {
	now := s.now().Truncate(time.Microsecond)
	p := Period{now: now.Add(time.Microsecond)}
	var err error
	if p.Zone, err = ParseZone(query.Get("zone"), viewer); err != nil {
		return p, err
	}
	today := dateOf(now.In(p.Zone))
	last, err := parseDate(query, "to", "last day", today)
	if err != nil {
		return p, err
	}
	if p.Last = last; last.After(today) {
		p.Last = today
	}
	if p.First, err = parseDate(query, "from", "first day", p.Last.AddDate(0, 0, 1-defaultDays)); err != nil {
		return p, err
	}
	switch days := p.Days(); {
	case p.First.After(last) && !last.Equal(today):
		return p, &input.FieldError{Field: "from", Problem: fmt.Sprintf("The first day, %s, is after the last day, %s.", p.First.Format(time.DateOnly), last.Format(time.DateOnly))}
	case p.First.After(today):
		return p, &input.FieldError{Field: "from", Problem: fmt.Sprintf("The first day has not come yet: today is %s in %s.", today.Format(time.DateOnly), p.Zone)}
	case days > mostDays:
		return p, &input.FieldError{Field: "from", Problem: fmt.Sprintf("The period has %d days, and a report covers at most %d.", days, mostDays)}
	}
	return p, nil
}

// ParseZone finds a time zone by its name, or returns the fallback for none.
func ParseZone(name string, fallback *time.Location) (*time.Location, error) {
	if name = strings.TrimSpace(name); name == "" {
		return fallback, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, &input.FieldError{Field: "zone", Problem: "No time zone has that name. Use one such as Europe/Berlin or UTC."}
	}
	return zone, nil
}

func parseDate(query url.Values, field, label string, fallback time.Time) (time.Time, error) {
	text := strings.TrimSpace(query.Get(field))
	if text == "" {
		return fallback, nil
	}
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return date, &input.FieldError{Field: field, Problem: "The " + label + " is not a date in the calendar. Write it as 2026-12-01."}
	}
	if date.Year() < firstYear {
		return date, &input.FieldError{Field: field, Problem: fmt.Sprintf("The %s must be in %d or later.", label, firstYear)}
	}
	return date, nil
}

// Query is the period as Service.Period reads it.
func (p Period) Query() url.Values {
	return url.Values{"from": {p.First.Format(time.DateOnly)}, "to": {p.Last.Format(time.DateOnly)}, "zone": {p.Zone.String()}}
}

// Days is how many days it has.
func (p Period) Days() int { return int(p.Last.Sub(p.First)/day) + 1 }

// Previous is the period of as many days that ends as this one begins.
func (p Period) Previous() Period {
	return p.between(p.First.AddDate(0, 0, -p.Days()), p.First.AddDate(0, 0, -1))
}

// LastDays is the period of so many days up to today, in the same zone.
func (p Period) LastDays(days int) Period {
	return p.between(p.today().AddDate(0, 0, 1-days), p.today())
}

// ThisMonth runs up to today.
func (p Period) ThisMonth() Period { return p.LastDays(p.today().Day()) }

// LastMonth is the whole calendar month before this one.
func (p Period) LastMonth() Period {
	next := p.ThisMonth().First
	return p.between(next.AddDate(0, -1, 0), next.AddDate(0, 0, -1))
}

func (p Period) between(first, last time.Time) Period {
	p.First, p.Last = first, last
	return p
}

func (p Period) today() time.Time { return dateOf(p.now.Add(-time.Microsecond).In(p.Zone)) }

// span is from the start of the first day until the end of the last or, while that lasts, the present.
func (p Period) span() (from, before time.Time) {
	bounds := p.bounds()
	return bounds[0], bounds[len(bounds)-1]
}

// Running reports whether its last day is today.
func (p Period) Running() bool { return !p.startOf(p.Last.AddDate(0, 0, 1)).Before(p.now) }

// bounds holds the start of each day, and then the end of the last or, while that lasts, the present.
func (p Period) bounds() []time.Time {
	var bounds []time.Time
	for date := p.First; !date.After(p.Last.AddDate(0, 0, 1)); date = date.AddDate(0, 0, 1) {
		bounds = append(bounds, p.startOf(date))
	}
	if p.Running() {
		bounds[len(bounds)-1] = p.now
	}
	return bounds
}

// startOf searches, because where the clocks change at midnight a day has no 00:00, or two.
func (p Period) startOf(date time.Time) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, p.Zone)
	for dateOf(start).Before(date) {
		start = start.Add(quarterHour)
	}
	for !dateOf(start.Add(-quarterHour)).Before(date) {
		start = start.Add(-quarterHour)
	}
	return start
}

func dateOf(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}
