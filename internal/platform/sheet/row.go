package sheet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// linesPerSheet is more than a sheet can have, so that one number names a sheet and a row of it.
const linesPerSheet = 2_000_000

// Row is one row with something in it.
type Row struct {
	// Line rises through the whole table. In text and in the first sheet it is the row's own number.
	Line int
	// Problem says why the cells cannot be trusted, and completes "the row". It is usually empty.
	Problem string

	cells  []Cell
	origin origin
}

// origin is the sheet that a row is on. Text has the zero origin.
type origin struct {
	sheet string
	// columns holds, for each of the table's columns, this sheet's index of it.
	columns []int
	// currencies are those that the sheet's name and titles mention.
	currencies []string
}

// Currencies returns the codes that its sheet's name and the titles above its header mention.
func (r Row) Currencies() []string { return r.origin.currencies }

// Locate turns a Row's Line into its own number, and its sheet's name if several were read.
func (c Choice) Locate(line int) (sheet string, number int) {
	if index := line / linesPerSheet; len(c.Sheets) > 1 && index < len(c.Sheets) {
		return c.Sheets[index], line % linesPerSheet
	}
	return "", line
}

// Place is Locate in words that follow "row": "7", or "7 of December".
func (c Choice) Place(line int) string {
	sheet, number := c.Locate(line)
	if sheet == "" {
		return strconv.Itoa(number)
	}
	return fmt.Sprintf("%d of %s", number, sheet)
}

func (r Row) index(position int) int {
	if position >= 1 && position <= len(r.origin.columns) {
		return r.origin.columns[position-1]
	}
	return position - 1
}

// Cell is the row's cell under a heading, counting from one. At position zero it is empty.
func (r Row) Cell(position int) Cell {
	if index := r.index(position); index >= 0 && index < len(r.cells) {
		return r.cells[index]
	}
	return Cell{}
}

// Address names a workbook's cell, as in November!C7. It is empty in text, and for a column that the sheet lacks.
func (r Row) Address(position int) string {
	if r.origin.sheet == "" || r.index(position) < 0 {
		return ""
	}
	return address(r.origin.sheet, r.index(position), r.Line%linesPerSheet)
}

// Filled counts the cells that are not empty.
func (r Row) Filled() (count int) {
	for _, cell := range r.cells {
		if !cell.isEmpty() {
			count++
		}
	}
	return count
}

func (r Row) reads(texts []string) bool {
	return slices.EqualFunc(r.cells, texts, func(cell Cell, text string) bool { return strings.EqualFold(cell.Text, text) })
}

func address(sheet string, column, row int) string {
	var letters string
	for ; column >= 0; column = column/26 - 1 {
		letters = string(rune('A'+column%26)) + letters
	}
	return fmt.Sprintf("%s!%s%d", sheet, letters, row)
}

// locate is the reverse of address, for a name such as C7. Columns count from zero.
func locate(name string) (column, row int, ok bool) {
	digits := strings.TrimLeft(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	letters := name[:len(name)-len(digits)]
	for _, letter := range letters {
		column = column*26 + int(letter-'A') + 1
	}
	row, err := strconv.Atoi(digits)
	return column - 1, row, err == nil && row >= 0 && len(letters) >= 1 && len(letters) <= len("XFD")
}

func trim(text string) string { return strings.TrimSpace(strings.Trim(text, "\ufeff\u200b\x1a")) }
