package sheet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// significantDigits are all that a spreadsheet keeps of a number.
const significantDigits = 15

var (
	roundedID    = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$`)
	decimalID    = regexp.MustCompile(`^\d+[.,]0$`)
	groupedID    = regexp.MustCompile(`^[1-9]\d{0,2}([,. \x{a0}\x{202f}]\d{3})+$`)
	formulaError = regexp.MustCompile(`^#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#+)$`)
	negativeText = regexp.MustCompile(`^(?:\((.*\d.*)\)|(\D{0,5})[-−–](.*\d.*)|(.*\d)[-−])$`)
	wordsForNone = []string{"null", `\n`, "-", "–", "—"}
	// wordsForUnknown are also what a failed sum or lookup leaves.
	wordsForUnknown = []string{"n/a", "#n/a", "nan", "undefined"}
)

type kind uint8

const (
	textCell kind = iota
	numberCell
	dateCell
	booleanCell
)

// Cell is a value with the type that its workbook gave it. In a text file every cell is text.
type Cell struct {
	// Text is trimmed. A number has a point and no separators, and a date reads 2026-12-31 14:30:00.
	Text string
	// Hidden is set in a column that the sheet does not show.
	Hidden bool

	kind kind
	// number is a number cell's value at 15 digits, whatever its format adds to the Text.
	number string
	format *format
	// flaw says why the cell has no value to trust, and how to mend it.
	flaw Error
}

// Text is a cell that holds text.
func Text(text string) Cell { return Cell{Text: trim(text)} }

func (c Cell) isEmpty() bool { return c.Text == "" && c.flaw == "" }

// Shown is the Text with the currency that the cell's format shows.
func (c Cell) Shown() string {
	if c.kind == numberCell && c.Text == c.number && c.format.sign != "" {
		return c.format.sign + " " + c.Text
	}
	return c.Text
}

// JSON spells a number or a truth value as JSON does, and leaves any other cell as it is.
func (c Cell) JSON() string {
	switch c.kind {
	case numberCell:
		return c.number
	case booleanCell:
		return strings.ToLower(c.Text)
	case textCell, dateCell:
	}
	return c.Text
}

// Value is the cell, or an empty one where an export wrote a word for "no value".
func (c Cell) Value() Cell {
	if c.flaw == "" && slices.Contains(wordsForUnknown, strings.ToLower(c.Text)) {
		return Cell{}
	}
	return c.MoneyValue()
}

// MoneyValue is Value for an amount or a currency. It leaves NaN and the like to be refused, since they may hide one.
func (c Cell) MoneyValue() Cell {
	if c.flaw == "" && slices.Contains(wordsForNone, strings.ToLower(c.Text)) {
		return Cell{}
	}
	return c
}

// Unsigned is an amount without its minus sign or its brackets, and whether it had them.
func (c Cell) Unsigned() (_ Cell, negative bool) {
	if c.kind == numberCell {
		c.Text = strings.TrimPrefix(c.Text, "-")
		c.number, negative = strings.CutPrefix(c.number, "-")
	} else if match := negativeText.FindStringSubmatch(c.Text); match != nil && c.kind == textCell && !scientific.MatchString(c.Text) {
		c.Text, negative = strings.Join(match[1:], ""), true
	}
	return c, negative
}

// Check refuses a cell that holds an error, is merged, or was never worked out.
func (c Cell) Check() error {
	if c.flaw != "" {
		return c.flaw
	}
	return nil
}

// CheckIntact is Check, and also refuses a value that a spreadsheet has lost.
func (c Cell) CheckIntact() error {
	whole, _, _ := strings.Cut(strings.TrimPrefix(c.number, "-"), ".")
	switch {
	case c.flaw != "":
		return c.flaw
	case len(whole) > significantDigits, roundedID.MatchString(c.Text):
		return errorf("%q was rounded by a spreadsheet and has lost digits; export it again, with the column as text", c.Text)
	case formulaError.MatchString(c.Text):
		return errorf("%q is a spreadsheet's error, not a value; mend its formula", c.Text)
	}
	return nil
}

// CheckID is CheckIntact, and also refuses an id that was taken for a number or a date.
func (c Cell) CheckID() error {
	if err := c.CheckIntact(); err != nil {
		return err
	}
	switch {
	case c.kind == dateCell || c.kind == booleanCell:
		return errorf("was turned into %s by a spreadsheet; format the column as text and enter it again", c.Text)
	case c.kind == numberCell && (strings.Contains(c.number, ".") || c.format.distorts != ""),
		c.kind == textCell && (decimalID.MatchString(c.Text) || groupedID.MatchString(c.Text)):
		return errorf("%q was formatted as a number; export it again, with the column as text", c.Text)
	}
	return nil
}

// plainNumber writes a number as a spreadsheet knows it, so that 19.989999999999998 is 19.99.
func plainNumber(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', significantDigits-1, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
