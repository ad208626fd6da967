package sheet

import (
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"slices"
	"strconv"
	"strings"
)

// lastRow is the last that a sheet can have.
const lastRow = 1 << 20

// worksheet keeps a sheet's cells packed, so that the XML is read once however often the rows are.
type worksheet struct {
	book          *workbook
	name          string
	rows          []packedRow
	merged        []cellRange
	hiddenColumns [mostColumns]bool
}

// packedRow holds, for each cell that is not empty, the fields of a storedCell.
type packedRow struct {
	number, width int32
	hidden        bool
	cells         []byte
}

type cellRange struct{ left, top, right, bottom int }

// sheetReader is a worksheet while its XML goes by.
type sheetReader struct {
	*worksheet
	mostRows int
	row      packedRow
	cell     storedCell
	value    gatherer
}

// readSheet stops after so many rows that are not empty.
func (b *workbook) readSheet(entry sheetEntry, mostRows int) (*worksheet, error) {
	reader := &sheetReader{worksheet: &worksheet{book: b, name: entry.name}, mostRows: mostRows}
	if err := b.walk(entry.part, reader.take); err != nil {
		return nil, err
	}
	for _, merged := range reader.merged {
		// Each row that it covers is widened to it.
		if err := b.spend(workPerTag*(merged.right+1)*min(max(merged.bottom-merged.top+1, 1), len(reader.rows)), 0); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(reader.merged, func(a, b cellRange) int { return cmp.Compare(a.top, b.top) })
	return reader.worksheet, nil
}

func (r *sheetReader) take(token xml.Token) error {
	switch tag := token.(type) {
	case xml.StartElement:
		switch tag.Name.Local {
		case "col":
			return r.takeColumns(tag)
		case "row":
			return r.startRow(tag)
		case "c":
			return r.startCell(tag)
		case "mergeCell":
			return r.takeMerge(tag)
		}
	case xml.EndElement:
		switch tag.Name.Local {
		case "row":
			return r.endRow()
		case "c":
			return r.endCell()
		}
	}
	return r.value.take(token)
}

func (r *sheetReader) takeColumns(tag xml.StartElement) error {
	if !isSet(tag, "hidden") {
		return nil
	}
	for column := max(number(attribute(tag, "min")), 1); column <= min(number(attribute(tag, "max")), mostColumns); column++ {
		r.hiddenColumns[column-1] = true
	}
	return r.book.spend(mostColumns, 0)
}

func (r *sheetReader) startRow(tag xml.StartElement) error {
	next := cmp.Or(number(attribute(tag, "r")), int(r.row.number)+1)
	if next <= int(r.row.number) {
		return errUnreadableWorkbook
	} else if next > lastRow {
		return ErrTooManyRows
	}
	r.row, r.cell.column = packedRow{number: int32(next), hidden: isSet(tag, "hidden"), cells: r.row.cells[:0]}, -1
	return nil
}

func (r *sheetReader) endRow() error {
	if r.row.width == 0 {
		return nil
	}
	row := r.row
	row.cells, r.row.width = slices.Clone(row.cells), 0
	if r.rows = append(r.rows, row); len(r.rows) >= r.mostRows {
		return errEnough
	}
	return r.book.spend(workPerTag*int(row.width), 2*keptPerItem)
}

func (r *sheetReader) startCell(tag xml.StartElement) error {
	r.value.reset()
	r.cell = storedCell{column: r.cell.column + 1, style: max(number(attribute(tag, "s")), 0), holds: storedKinds[attribute(tag, "t")]}
	if name := attribute(tag, "r"); name != "" {
		var ok bool
		if r.cell.column, _, ok = locate(name); !ok {
			return errUnreadableWorkbook
		}
	}
	return nil
}

func (r *sheetReader) endCell() error {
	cell, value, work := r.cell, r.value.text, 0
	switch {
	case len(value) == 0 && r.value.hasFormula && (!r.value.hasValue || cell.holds != storedText):
		cell.holds = storedFormula
	case len(value) == 0:
		return nil
	case cell.holds == storedShared:
		index, err := strconv.Atoi(strings.TrimSpace(string(value)))
		if err != nil || index < 0 || index >= len(r.book.texts) {
			return errUnreadableWorkbook
		}
		// One long text in every cell is as much work as if each had its own.
		work = len(r.book.texts[index])
	}
	if cell.column < 0 || cell.column >= mostColumns {
		return errorf("cell %s is past the limit of 1,000 columns; delete it", address(r.name, cell.column, int(r.row.number)))
	}
	before := len(r.row.cells)
	for _, field := range [...]int{cell.column, cell.style, int(cell.holds), len(value)} {
		r.row.cells = binary.AppendUvarint(r.row.cells, uint64(field))
	}
	r.row.cells, r.row.width = append(r.row.cells, value...), max(r.row.width, int32(cell.column)+1)
	r.value.reset()
	if len(r.row.cells) > 4*longestText {
		return errHeavyWorkbook
	}
	return r.book.spend(work, len(r.row.cells)-before)
}

func (r *sheetReader) takeMerge(tag xml.StartElement) error {
	from, to, _ := strings.Cut(attribute(tag, "ref"), ":")
	left, top, starts := locate(from)
	right, bottom, ends := locate(cmp.Or(to, from))
	if !starts || !ends {
		return errUnreadableWorkbook
	}
	r.merged = append(r.merged, cellRange{left, top, min(right, mostColumns-1), bottom})
	return r.book.spend(0, 4*keptPerItem)
}

func (w *worksheet) all(yield func(Row, error) bool) {
	var covering []cellRange
	waiting := w.merged
	for _, packed := range w.rows {
		row := Row{Line: int(packed.number), cells: w.unpack(packed)}
		if len(row.cells) == 0 {
			continue
		}
		if packed.hidden {
			row.Problem = "is hidden or filtered out in its sheet; show it if it counts, and delete it if not"
		}
		for ; len(waiting) > 0 && waiting[0].top <= row.Line; waiting = waiting[1:] {
			covering = append(covering, waiting[0])
		}
		covering = slices.DeleteFunc(covering, func(merged cellRange) bool { return merged.bottom < row.Line })
		for _, merged := range covering {
			row.markMerged(merged)
		}
		if !yield(row, nil) {
			return
		}
	}
}

// unpack drops the empty cells at the end.
func (w *worksheet) unpack(packed packedRow) []Cell {
	cells, last := make([]Cell, packed.width), -1
	rest := packed.cells
	next := func() int {
		value, size := binary.Uvarint(rest)
		rest = rest[size:]
		return int(value)
	}
	for len(rest) > 0 {
		stored, size := storedCell{column: next(), style: next(), holds: storedKind(next())}, next()
		if cell := w.book.cell(stored, string(rest[:size])); !cell.isEmpty() {
			cell.Hidden = w.hiddenColumns[stored.column]
			cells[stored.column], last = cell, max(last, stored.column)
		}
		rest = rest[size:]
	}
	return cells[:last+1]
}

// markMerged spares the first cell of a range within one row. Across rows, one amount could be each row's or their sum.
func (r *Row) markMerged(merged cellRange) {
	if merged.top == merged.bottom {
		merged.left++
	}
	r.cells = append(r.cells, make([]Cell, max(merged.right+1-len(r.cells), 0))...)
	for column := merged.left; column <= merged.right; column++ {
		r.cells[column].flaw = "is merged with other cells; unmerge them, and give each its own value"
	}
}
