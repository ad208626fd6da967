package sheet

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([./-]) ?(\d{1,2})[./-] ?(\d{4}|\d{2})\b`)
	clockAtEnd  = regexp.MustCompile(`(?:T| |^)(\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?)(?: ?([AP]M))? ?(?:Z|UTC|GMT)?([+-]\d\d:?(?:\d\d)?)?$`)
	namesUTC    = regexp.MustCompile(`(Z|UTC|GMT)$`)
	decoration  = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? |,| AT\b`)
	ordinal     = regexp.MustCompile(`(\d)(ST|ND|RD|TH)\b`)
	countOfDays = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	unixTime    = regexp.MustCompile(`^\d{10}(\d{3})?$`)
	dateBreaks  = strings.NewReplacer("/", " ", "-", " ", ".", " ", "SEPT ", "SEP ", "年", " ", "月", " ", "日", " ")
	// halfDay is the 2 p.m. that clockAtEnd knows as 2:00 PM, and zoneInWords what JavaScript puts after an offset.
	halfDay     = regexp.MustCompile(`( \d{1,2})(:\d\d)?((?::\d\d)?) ?([AP])\.?M\b\.?`)
	zoneInWords = regexp.MustCompile(`(GMT[+-]\d{4}) \(.*\)$`)

	dateLayouts = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06"}
)

// DateOrder says how to read 01/02/2026.
type DateOrder string

// The orders. Without one, the column must show which it has.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// Times reads a table's dates and times. Show it every cell with Learn first:
// 01/02/2026 means what the rest of its column shows it to mean.
type Times struct {
	// Zone is that of the times that name none. Nil is UTC.
	Zone *time.Location
	// Order applies where the column shows none.
	Order DateOrder
	// Now tells whether 26/11/03 is likelier to start with its year.
	Now time.Time

	dayFirst, monthFirst bool
	zones                map[string]*time.Location
}

// Learn notes which order of day and month a cell proves, if any.
func (t *Times) Learn(cell Cell) {
	if match := numericDate.FindStringSubmatch(cell.Text); match != nil {
		t.dayFirst, t.monthFirst = t.dayFirst || number(match[1]) > 12, t.monthFirst || number(match[3]) > 12
	}
}

// Read returns the moment that a cell names, at the time of day in clock if that is not empty. A date alone is its midnight.
// The cell's own zone outranks the one named, which comes from its row or its heading and outranks the Zone.
func (t *Times) Read(cell, clock Cell, named string) (time.Time, error) {
	const earliestYear = 1970
	if err := cmp.Or(cell.Check(), clock.Check()); err != nil {
		return time.Time{}, err
	}
	if unixTime.MatchString(cell.Text) {
		return time.UnixMilli(int64(number((cell.Text + "000")[:13]))).UTC(), nil
	}
	if countOfDays.MatchString(cell.JSON()) {
		days, _ := strconv.ParseFloat(strings.Replace(cell.JSON(), ",", ".", 1), 64)
		cell = serialDate(days, cell.format != nil && cell.format.from1904)
	}
	words := strings.Fields(zoneInWords.ReplaceAllString(cell.Text, "$1"))
	if clock.Text != "" && !strings.Contains(cell.Text, ":") {
		words = append(words, strings.Fields(clock.Text)...)
	}
	written := strings.Join(words, " ")
	if last := len(words) - 1; last > 0 && isZone(words[last]) {
		if words, named = words[:last], words[last]; isZone(words[last-1]) {
			words, named = words[:last-1], words[last-1]+named
		}
	}
	zone, err := t.zone(named)
	if err != nil {
		return time.Time{}, err
	}
	moment, err := t.readText(strings.ToUpper(strings.Join(words, " ")), written, zone)
	if err == nil && moment.Year() < earliestYear {
		return moment, notATime(written)
	}
	return moment, err
}

// zone remembers the names that it has read, since a region's rules come from a file.
func (t *Times) zone(name string) (zone *time.Location, err error) {
	if zone = cmp.Or(t.Zone, time.UTC); name == "" {
		return zone, nil
	} else if t.zones[name] != nil {
		return t.zones[name], nil
	}
	if zone, err = zoneNamed(name, zone); err != nil {
		return nil, err
	}
	if t.zones == nil {
		t.zones = map[string]*time.Location{}
	}
	t.zones[name] = zone
	return zone, nil
}

func (t *Times) readText(text, cell string, zone *time.Location) (time.Time, error) {
	if match := halfDay.FindStringSubmatch(text); match != nil {
		text = strings.Replace(text, match[0], match[1]+cmp.Or(match[2], ":00")+match[3]+" "+match[4]+"M", 1)
	}
	clock := clockAtEnd.FindStringSubmatch(text)
	var sinceMidnight time.Duration
	if clock != nil {
		var err error
		if sinceMidnight, zone, err = readClock(clock, zone); err != nil {
			return time.Time{}, notATime(cell)
		}
		text = strings.TrimSuffix(text, clock[0])
	}
	date, err := t.readDate(strings.TrimSpace(ordinal.ReplaceAllString(decoration.ReplaceAllString(text, " "), "$1")), cell)
	return onClock(date, sinceMidnight, zone), err
}

func (t *Times) readDate(text, cell string) (time.Time, error) {
	layouts := dateLayouts
	if match := numericDate.FindStringSubmatch(text); match != nil {
		first, second := number(match[1]), number(match[3])
		if year, present := number(match[4]), t.Now.Year()%100; t.Order == "" && second <= 12 && year < present-2 && year < first && first <= present {
			return time.Time{}, errorf("%q could have the year first or last; write the year with four digits, or choose the order of dates if it is last", cell)
		}
		switch t.orderOf(first, second, match[2]) {
		case DayFirst:
			layouts = []string{"2 1 2006", "2 1 06"}
		case MonthFirst:
			layouts = []string{"1 2 2006", "1 2 06"}
		default:
			return time.Time{}, errorf("%q could have the day or the month first, and its column does not show which; choose the order of dates, or write them as 2026-12-31", cell)
		}
	}
	for _, layout := range layouts {
		if date, err := time.Parse(layout, strings.Join(strings.Fields(dateBreaks.Replace(text)), " ")); err == nil {
			return date, nil
		}
	}
	return time.Time{}, notATime(cell)
}

// orderOf is empty where nothing shows the order.
func (t *Times) orderOf(first, second int, separator string) DateOrder {
	switch {
	case first > 12 || first == second, second <= 12 && t.dayFirst && !t.monthFirst:
		return DayFirst
	case second > 12, t.monthFirst && !t.dayFirst:
		return MonthFirst
	case separator == "." && !t.monthFirst:
		return cmp.Or(t.Order, DayFirst)
	}
	return t.Order
}

// readClock takes the parts of clockAtEnd.
func readClock(parts []string, zone *time.Location) (time.Duration, *time.Location, error) {
	text, half, offset := parts[1], parts[2], strings.ReplaceAll(parts[3], ":", "")
	if strings.Count(text, ":") == 1 {
		text += ":00"
	}
	layout := "15:04:05"
	if half != "" {
		layout = "3:04:05PM"
	}
	if offset != "" {
		layout, offset = layout+"-0700", (offset + "00")[:len("-0700")]
	} else if namesUTC.MatchString(parts[0]) {
		zone = time.UTC
	}
	clock, err := time.Parse(layout, text+half+offset)
	if _, seconds := clock.Zone(); offset != "" {
		zone = time.FixedZone("", seconds)
	}
	return clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, clock.Location())), zone, err
}

// onClock reads the time from the zone's wall clock, which on some days is not the time since midnight.
func onClock(date time.Time, clock time.Duration, zone *time.Location) time.Time {
	return time.Date(date.Year(), date.Month(), date.Day(), 0, 0, int(clock/time.Second), int(clock%time.Second), zone).UTC()
}

func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}

func notATime(cell string) error {
	return errorf("%q is not a date or a time that can be read; write it as 2026-12-31 14:30, with an offset such as +01:00 if it needs one", cell)
}
