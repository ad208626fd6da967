// Package sheettest writes small xlsx workbooks, cell by cell, for tests of what reads them.
package sheettest

import (
	"archive/zip"
	"fmt"
	"html"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Cell is a cell as a workbook stores it.
type Cell struct {
	// Type is the XML's letter for it, and Inner what its tag holds.
	Type, Inner string
	// Format is a number format's code, and BuiltIn the number of one that has none.
	Format  string
	BuiltIn int
}

// Text is a cell of text.
func Text(text string) Cell {
	return Cell{Type: "inlineStr", Inner: "<is><t>" + html.EscapeString(text) + "</t></is>"}
}

// Texts is a row of text.
func Texts(texts ...string) (row []Cell) {
	for _, text := range texts {
		row = append(row, Text(text))
	}
	return row
}

// Number is a cell that stores these digits, and shows them in a format.
func Number(digits, format string) Cell { return Cell{Inner: "<v>" + digits + "</v>", Format: format} }

// Sheet is one of a workbook's sheets.
type Sheet struct {
	Name   string
	Hidden bool
	Rows   [][]Cell
	// HiddenRow counts from one. Before and After are XML on either side of the rows.
	HiddenRow     int
	Before, After string
}

// Part is XML that starts and ends as given, and repeats its middle.
type Part struct {
	Start, Middle, End string
	Times              int
}

// Workbook is an xlsx file.
type Workbook struct {
	Sheets   []Sheet
	From1904 bool
	// Parts are added, or take the place of those of the same name.
	Parts map[string]Part
}

// File returns the workbook's bytes.
func (w Workbook) File(t testing.TB) string {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, part := range w.parts() {
		to, err := archive.Create(name)
		require.NoError(t, err)
		write := func(text string) {
			_, err := io.WriteString(to, text)
			require.NoError(t, err)
		}
		write(part.Start)
		perWrite := 1 + (1<<16)/(len(part.Middle)+1)
		for left := part.Times; left > 0; left -= perWrite {
			write(strings.Repeat(part.Middle, min(left, perWrite)))
		}
		write(part.End)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

func (w Workbook) parts() map[string]Part {
	parts, styles := map[string]Part{}, &styles{count: 1}
	var sheets, links strings.Builder
	for index, sheet := range w.Sheets {
		state := map[bool]string{true: "hidden", false: "visible"}[sheet.Hidden]
		fmt.Fprintf(&sheets, `<sheet name="%s" state="%s" r:id="r%d"/>`, html.EscapeString(sheet.Name), state, index)
		fmt.Fprintf(&links, `<Relationship Id="r%d" Type="relationships/worksheet" Target="worksheets/sheet%d.xml"/>`, index, index+1)
		parts[fmt.Sprintf("xl/worksheets/sheet%d.xml", index+1)] = Part{Start: sheet.xml(styles)}
	}
	parts["xl/workbook.xml"] = Part{Start: fmt.Sprintf(`<workbook xmlns:r="r"><workbookPr date1904="%t"/><sheets>%s</sheets></workbook>`, w.From1904, &sheets)}
	parts["xl/_rels/workbook.xml.rels"] = Part{Start: "<Relationships>" + links.String() + "</Relationships>"}
	parts["xl/styles.xml"] = Part{Start: fmt.Sprintf(`<styleSheet><numFmts>%s</numFmts><cellXfs><xf/>%s</cellXfs></styleSheet>`, &styles.formats, &styles.list)}
	maps.Copy(parts, w.Parts)
	return parts
}

func (s Sheet) xml(styles *styles) string {
	var rows strings.Builder
	for index, row := range s.Rows {
		fmt.Fprintf(&rows, `<row hidden="%t">`, index+1 == s.HiddenRow)
		for _, cell := range row {
			fmt.Fprintf(&rows, `<c t="%s" s="%d">%s</c>`, cell.Type, styles.add(cell), cell.Inner)
		}
		rows.WriteString("</row>")
	}
	return "<worksheet>" + s.Before + "<sheetData>" + rows.String() + "</sheetData>" + s.After + "</worksheet>"
}

type styles struct {
	formats, list strings.Builder
	count         int
}

func (s *styles) add(cell Cell) (style int) {
	const firstCustom = 164
	id := cell.BuiltIn
	if cell.Format != "" {
		id = firstCustom + s.count
		fmt.Fprintf(&s.formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, id, html.EscapeString(cell.Format))
	} else if id == 0 {
		return 0
	}
	fmt.Fprintf(&s.list, `<xf numFmtId="%d"/>`, id)
	s.count++
	return s.count - 1
}
