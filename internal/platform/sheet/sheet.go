// Package sheet reads a table from CSV or xlsx as people save it, a row at a time.
// Where a file could mean two things, it says so instead of guessing.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// The limits of a file.
const (
	MostBytes   = 50_000_000
	MostRows    = 1_000_000
	mostColumns = 1000
	// headRows is how far down the header may stand, below a title.
	headRows = 50
)

// codeFence ends a table that was copied from a chat.
var codeFence = []string{"```"}

// Error says what is wrong with a file, in words for the person who saved it.
type Error string

func (e Error) Error() string { return string(e) }

func errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// The errors of a file past a limit.
const (
	ErrTooLarge    Error = "the file is over the limit of 50 MB; split it"
	ErrTooManyRows Error = "the file is over the limit of 1,000,000 rows; split it"

	errEmpty Error = "the file is empty"
)

// Choice holds the answers to a file's questions. The zero Choice reads a file that raises none.
type Choice struct {
	// Encoding is that of text without a byte order mark, by its name on the web. Empty is UTF-8.
	Encoding string `json:",omitzero"`
	// Sheets are read as one table. Empty is every visible sheet that has the table's headings.
	Sheets []string `json:",omitzero"`
}

// Question is the error of a file that needs another Choice. It offers either encodings or sheets.
type Question struct {
	Cause     string
	Encodings []Encoding
	Tabs      []Tab
}

func (q *Question) Error() string { return q.Cause }

// IsRefusal reports whether an error is about the file, so that reading it again would not help.
func IsRefusal(err error) bool { return errors.As(err, new(Error)) || errors.As(err, new(*Question)) }

// rows starts from the top at each call.
type rows = iter.Seq2[Row, error]

// Sheet is a table whose header has been found and whose size has been checked.
type Sheet struct {
	Header []string
	// Count is the number of rows below the header.
	Count int
	// Choice reads the same rows again, and names each sheet that was read.
	Choice Choice
	// Tabs are all of a workbook's sheets that hold anything. Text has none.
	Tabs []Tab

	sections []section
	// semicolons separate the cells where commas mark decimals.
	semicolons bool
}

// section is the part of a table that one sheet, or the whole of a text file, holds.
type section struct {
	all    rows
	header header
	origin origin
}

// Open finds the table. The header is the row with the most names that the caller knows; known
// is given each Heading's Name. What is wrong with the file is an Error or a *Question.
func Open(file io.ReaderAt, size int64, choice Choice, known func(name string) bool) (*Sheet, error) {
	if size > MostBytes {
		return nil, ErrTooLarge
	}
	start := make([]byte, 4)
	if _, err := file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	open := openText
	switch {
	case bytes.Equal(start, []byte("PK\x03\x04")):
		open = openWorkbook
	case bytes.Equal(start, []byte("\xd0\xcf\x11\xe0")):
		return nil, Error("the file is in the old xls format or has a password; save it as xlsx or CSV, without one")
	}
	table, err := open(io.NewSectionReader(file, 0, size), choice, known)
	if err != nil {
		return nil, err
	}
	return table, table.count()
}

func (s *Sheet) count() error {
	counts := map[string]int{}
	for row, err := range s.Rows() {
		if s.Count++; err != nil {
			return err
		} else if s.Count > MostRows {
			return ErrTooManyRows
		}
		counts[row.origin.sheet]++
	}
	for index := range s.Tabs {
		s.Tabs[index].Rows = counts[s.Tabs[index].Name]
	}
	return nil
}

// Rows yields the rows below the header, without empty ones and repeats of the header. Another header is an error.
func (s *Sheet) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for index, part := range s.sections {
			isHeader := part.header.echoes()
			part.origin.currencies = append(currenciesIn(part.origin.sheet), part.header.currencies...)
			for row, err := range part.all {
				if err == nil && !row.reads(part.header.names) && row.Line != part.header.line && (row.Line == part.header.rival || isHeader(row)) {
					err = errorf("rows %s and %s are different headers, so there are two tables; give them the same headings, or a sheet or a file each",
						s.Choice.Place(index*linesPerSheet+min(row.Line, part.header.line)), s.Choice.Place(index*linesPerSheet+max(row.Line, part.header.line)))
				}
				if err == nil && (row.Line <= part.header.line || row.reads(part.header.names) || row.reads(codeFence)) {
					continue
				}
				if part.origin.sheet == "" && len(row.cells) > len(s.Header) {
					row.Problem = fmt.Sprintf("has %d cells, but the header has %d; a separator inside a value needs quotes", len(row.cells), len(s.Header))
				}
				row.Line, row.origin = index*linesPerSheet+row.Line, part.origin
				if !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}

// Samples returns each column's first few different values.
func (s *Sheet) Samples() ([][]string, error) {
	const each = 3
	samples, seen := make([][]string, len(s.Header)), 0
	for row, err := range s.Rows() {
		if seen++; err != nil || seen > headRows {
			return samples, err
		}
		for index := range samples {
			if text := row.Cell(index + 1).Shown(); text != "" && len(samples[index]) < each && !slices.Contains(samples[index], text) {
				samples[index] = append(samples[index], text)
			}
		}
	}
	return samples, nil
}
