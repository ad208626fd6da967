package ui

import (
	"context"
	"fmt"
	"time"
)

const (
	CalendarDay = 24 * time.Hour
	// namedDays is how far back a weekday's name is unambiguous.
	namedDays = 6
)

// DurationText rounds a length of time down to one unit: "47 min", "22 h", "3 d".
// It ignores the sign.
func DurationText(d time.Duration) string {
	switch d = d.Abs(); {
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*CalendarDay:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d d", d/CalendarDay)
	}
}

// RelativeText says how far t is from the page's now: "22 h ago", "in 47 min".
func RelativeText(ctx context.Context, t time.Time) string {
	switch until := t.Sub(Now(ctx)); {
	case until >= time.Minute:
		return "in " + DurationText(until)
	case until > 0:
		return "in under a minute"
	case until > -time.Minute:
		return "just now"
	default:
		return DurationText(until) + " ago"
	}
}

// ClockText says when t is, as briefly as is unambiguous in the viewer's zone:
// "10:03", "08:51 tomorrow", "Monday 10:03", "3 Dec, 10:03". UTC is labelled, because
// it stands in for a zone that is not known.
func ClockText(ctx context.Context, t time.Time) string {
	now := Now(ctx)
	t = t.In(Zone(ctx))
	clock := t.Format("15:04")
	if Zone(ctx) == time.UTC {
		clock += " UTC"
	}
	switch days := dayNumber(t) - dayNumber(now); {
	case days == 0:
		return clock
	case days == 1:
		return clock + " tomorrow"
	case days == -1:
		return clock + " yesterday"
	case days < 0 && days >= -namedDays:
		return t.Format("Monday ") + clock
	case days > 0 && days <= namedDays:
		return t.Format("Mon 2 Jan, ") + clock
	case t.Year() == now.Year():
		return t.Format("2 Jan, ") + clock
	default:
		return t.Format("2 Jan 2006, ") + clock
	}
}

func ExactTimeText(ctx context.Context, t time.Time) string {
	return t.In(Zone(ctx)).Format("Mon 2 Jan 2006, 15:04:05 MST")
}

// dayNumber counts calendar days, which are not all 24 hours long.
func dayNumber(t time.Time) int64 {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / int64(CalendarDay.Seconds())
}

// DayLayout is a date that cannot be misread.
const DayLayout = "2 Jan 2006"

// StartOfDay is the first moment, in t's zone, of the day that is so many days after t's.
func StartOfDay(t time.Time, days int) time.Time {
	start := time.Date(t.Year(), t.Month(), t.Day()+days, 0, 0, 0, 0, t.Location())
	// Where the clocks skip midnight, Go may answer with the hour before it.
	if start.Hour() == 23 {
		return start.Add(time.Hour)
	}
	return start
}
