package sheet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Field is something that a column can hold.
type Field struct {
	Name, Label, Hint string
	// Synonyms are its other headings, as Name spells them, with spaces between.
	Synonyms string
}

// Fields are all that one kind of table can hold.
type Fields []Field

// Mapping holds, by a field's name, its column's position in the header, counting from one.
type Mapping map[string]int

// Doubt says that more than one column fits a field.
type Doubt struct{ Field, Cause string }

func (f Field) goesBy(name string) bool {
	return name == Name(f.Name) || name == Name(f.Label) || slices.Contains(strings.Fields(f.Synonyms), name)
}

// Known is what Open needs to find the header.
func (f Fields) Known(name string) bool {
	return slices.ContainsFunc(f, func(field Field) bool { return field.goesBy(name) })
}

// Guess completes the chosen mapping from the headings. A field that several columns fit gets none of them.
// Choosing position zero leaves a field out.
func (f Fields) Guess(header []string, chosen Mapping) (Mapping, []Doubt) {
	mapping := Mapping{}
	var doubts []Doubt
	var clocks []int
	for index := range header {
		clocks = append(clocks, ClockColumn(header, index+1))
	}
	for _, field := range f {
		if position, ok := chosen[field.Name]; ok {
			mapping[field.Name] = position
			continue
		}
		var fitting []string
		for index, heading := range header {
			if field.goesBy(ReadHeading(heading).Name) && !chosen.Uses(index+1) && !slices.Contains(clocks, index+1) {
				mapping[field.Name] = index + 1
				fitting = append(fitting, fmt.Sprintf("%d (%q)", index+1, heading))
			}
		}
		if len(fitting) > 1 {
			delete(mapping, field.Name)
			doubts = append(doubts, Doubt{field.Name, fmt.Sprintf("columns %s could each be the %s", strings.Join(fitting, " and "), strings.ToLower(field.Label))})
		}
	}
	return mapping, doubts
}

// Uses reports whether any field is read from the column.
func (m Mapping) Uses(position int) bool {
	for _, used := range m {
		if used == position {
			return true
		}
	}
	return false
}

// Position finds the column that a person names by its heading or its number.
func (s *Sheet) Position(column string) (int, error) {
	matches := func(heading string) bool { return Name(heading) == Name(column) }
	if index := slices.IndexFunc(s.Header, matches); index >= 0 {
		if slices.ContainsFunc(s.Header[index+1:], matches) {
			return 0, errorf("more than one column is called %q; give its number", column)
		}
		return index + 1, nil
	}
	if position, err := strconv.Atoi(column); err == nil && position >= 1 && position <= len(s.Header) {
		return position, nil
	}
	return 0, errorf("no column is called %q; the header has %q", column, s.Header)
}

// ClockColumn is the position of the "Time" that completes a column called "Date", or zero.
func ClockColumn(header []string, position int) int {
	before, after, isDate := strings.Cut(ReadHeading(header[position-1]).Name, "date")
	if !isDate {
		return 0
	}
	return Find(header, before+"time"+after)
}

// ZoneColumn is the position of the "Time zone" that follows a column of times or goes with its ClockColumn, or zero.
// One that stands apart may be a customer's.
func ZoneColumn(header []string, position int) int {
	if zone := Find(header, "timezone", "tz"); zone == position+1 || ClockColumn(header, position) > 0 {
		return zone
	}
	return 0
}

// Find returns the position of the first of these names that the header has, with or without its zone, or zero.
func Find(header []string, names ...string) int {
	for _, name := range names {
		matches := func(heading string) bool {
			spelled := Name(heading)
			return spelled == name || strings.HasPrefix(spelled, name) && ReadHeading(heading).Name == name
		}
		if index := slices.IndexFunc(header, matches); index >= 0 {
			return index + 1
		}
	}
	return 0
}
