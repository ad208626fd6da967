package sheet

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// storedKind is the type that a workbook's XML gives a cell.
type storedKind uint8

const (
	storedNumber storedKind = iota
	storedShared
	storedText
	storedBoolean
	storedError
	storedDate
	// storedFormula has no result saved with it.
	storedFormula
)

var storedKinds = map[string]storedKind{
	"s": storedShared, "str": storedText, "inlineStr": storedText, "b": storedBoolean, "e": storedError, "d": storedDate,
}

type storedCell struct {
	column, style int
	holds         storedKind
}

// cell gives a stored value the meaning that its type and its format give it.
func (b *workbook) cell(stored storedCell, value string) Cell {
	switch value = trim(value); stored.holds {
	case storedShared:
		return Cell{Text: b.texts[number(value)]}
	case storedText:
		return Cell{Text: unescape(value)}
	case storedBoolean:
		return Cell{kind: booleanCell, Text: strings.ToUpper(strconv.FormatBool(value == "1" || value == "true"))}
	case storedError:
		return Cell{Text: value, flaw: Error("holds the error " + clip(value) + "; mend its formula, or enter the value")}
	case storedFormula:
		return Cell{flaw: "is a formula that was never worked out; open the workbook in a spreadsheet program, and save it again"}
	case storedDate:
		return Cell{kind: dateCell, Text: strings.TrimSpace(strings.Replace(strings.TrimSuffix(value, "T00:00:00"), "T", " ", 1))}
	case storedNumber:
	}
	shownAs := b.general
	if stored.style < len(b.styles) {
		shownAs = b.styles[stored.style]
	}
	return numberAs(value, shownAs)
}

func numberAs(value string, shownAs *format) Cell {
	// Past these, a number is no amount, id or time, and its digits would fill a page.
	const smallest, largest = 1e-30, 1e40
	exact, err := strconv.ParseFloat(value, 64)
	switch size := math.Abs(exact); {
	case value == "":
		return Cell{}
	case err != nil || !(size < largest) || size != 0 && size < smallest:
		return Cell{Text: value, flaw: Error("holds " + clip(value) + ", which is no usable number; format the column as text and enter it again")}
	case shownAs.isDate:
		return serialDate(exact, shownAs.from1904)
	}
	cell := Cell{kind: numberCell, number: plainNumber(exact), format: shownAs}
	if cell.Text = shownAs.spell(cell.number); shownAs.distorts == asPercentage {
		cell.Text = plainNumber(100*exact) + "%"
	}
	return cell
}

// serialDate reads a count of days. Less than one is a time of day.
func serialDate(days float64, from1904 bool) Cell {
	const secondsPerDay, lastDay = 24 * 60 * 60, 2_950_000
	if days < 0 || days > lastDay {
		return Cell{Text: plainNumber(days), flaw: "is formatted as a date, but holds none; format it as a number or as text"}
	}
	// Starting on the 30th makes up for the 29 February 1900 that spreadsheets count.
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	// Rounding to the second would move the last moment of a month into the next.
	seconds, layout := int64(math.Round(days*secondsPerDay*1000))/1000, time.DateTime
	if days < 1 {
		layout = time.TimeOnly
	} else if seconds%secondsPerDay == 0 {
		layout = time.DateOnly
	}
	return Cell{kind: dateCell, Text: time.Unix(epoch.Unix()+seconds, 0).UTC().Format(layout)}
}

func clip(text string) string {
	const longest = 40
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
