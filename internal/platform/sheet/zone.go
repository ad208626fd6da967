package sheet

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	offsetZone = regexp.MustCompile(`^(?:Z|UTC|GMT)?(?: ?([+-])([01]?\d)(?::?([0-5]\d))?)?$`)
	regionZone = regexp.MustCompile(`^(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)/[A-Za-z_/+\d-]+$`)

	// abbreviations holds the hours by which each is ahead of UTC.
	abbreviations = map[string]float64{
		"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "BRT": -3,
		"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "SAST": 2, "MSK": 3,
		"SGT": 8, "HKT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	}
	// sharedAbbreviations mean one thing in Chicago, Dublin or Halifax, and another in Shanghai, Delhi or Riyadh.
	sharedAbbreviations = []string{"CST", "IST", "AST"}
	// regions keep summer time.
	regions = map[string]string{"PT": "America/Los_Angeles", "MT": "America/Denver", "CT": "America/Chicago", "ET": "America/New_York"}
)

// ZoneOfHeading is the zone that a heading of times names, also in words: "Created (Pacific Time)", "Created (Berlin)".
func ZoneOfHeading(heading string) string {
	match := remark.FindStringSubmatch(heading)
	if zone := ReadHeading(heading).Zone; zone != "" || match == nil || match[2] == "" {
		return zone
	}
	place := strings.TrimSuffix(strings.TrimSuffix(match[2], " Time"), " time")
	if slices.Contains([]string{"Pacific", "Mountain", "Central", "Eastern"}, place) {
		return place[:1] + "T"
	}
	for _, area := range []string{"Europe/", "America/", "Asia/", "Australia/", "Africa/", "Pacific/"} {
		if name := area + strings.ReplaceAll(place, " ", "_"); regionZone.MatchString(name) {
			if _, err := time.LoadLocation(name); err == nil {
				return name
			}
		}
	}
	// Any other zone is refused by name when a cell is read.
	if place != match[2] && !strings.EqualFold(place, "local") && !strings.Contains(strings.ToLower(place), "date") {
		return match[2]
	}
	return ""
}

func isZone(name string) bool {
	upper := strings.ToUpper(name)
	_, abbreviated := abbreviations[upper]
	return abbreviated || regions[upper] != "" || slices.Contains(sharedAbbreviations, upper) ||
		name != "" && offsetZone.MatchString(upper) || regionZone.MatchString(name)
}

// zoneNamed reads an offset, an abbreviation or a region. An abbreviation that the chosen zone uses is that zone's.
func zoneNamed(name string, chosen *time.Location) (*time.Location, error) {
	const secondsPerHour, recentYear = 3600, 2025
	upper := strings.ToUpper(name)
	if match := offsetZone.FindStringSubmatch(upper); match != nil {
		return time.FixedZone("", number(match[1]+"1")*(number(match[2])*secondsPerHour+number(match[3])*60)), nil
	}
	for _, month := range []time.Month{time.January, time.July} {
		if abbreviation, offset := time.Date(recentYear, month, 1, 0, 0, 0, 0, chosen).Zone(); abbreviation == upper {
			return time.FixedZone("", offset), nil
		}
	}
	if hours, known := abbreviations[upper]; known {
		return time.FixedZone("", int(hours*secondsPerHour)), nil
	}
	if region, known := regions[upper]; known {
		name = region
	}
	if regionZone.MatchString(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, errorf("is in the time zone %q, which does not name one place; choose a time zone that uses it, or write an offset such as +01:00", name)
}
