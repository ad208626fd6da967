package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"regexp"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// textFormula is how an export keeps a spreadsheet from rounding a long id.
var textFormula = regexp.MustCompile(`^="(.*)"$`)

// openText takes the separator that gives the best header.
func openText(file *io.SectionReader, choice Choice, known func(string) bool) (*Sheet, error) {
	decoded, err := decode(file, choice.Encoding)
	if err != nil {
		return nil, err
	}
	table, best := &Sheet{Choice: Choice{Encoding: choice.Encoding}}, section{}
	var unreadable error
	for _, separator := range []byte(",;\t|") {
		all := func(yield func(Row, error) bool) { readSeparated(decoded, separator, yield) }
		found, err := findHeader(all, known)
		if unreadable = cmp.Or(unreadable, err); found.beats(best.header) {
			best, table.semicolons = section{all: all, header: found}, separator == ';'
		}
	}
	switch {
	case best.all == nil:
		return nil, cmp.Or[error](unreadable, errEmpty)
	case len(best.header.names) > mostColumns:
		return nil, Error("the file is over the limit of 1,000 columns; delete those that are not needed")
	}
	table.Header, table.sections = best.header.names, []section{best}
	return table, nil
}

// readSeparated reads leniently, so that a quote inside a value is kept. A strict reader
// runs beside it, because a lenient one lets an unclosed quote swallow the rows below.
func readSeparated(file text, separator byte, yield func(Row, error) bool) {
	limit := &rowLimit{from: withNewlines(file), separator: separator}
	lenient, strict := newReader(limit, separator), newReader(withNewlines(file), separator)
	lenient.LazyQuotes = true
	for line := 0; ; limit.spent = 0 {
		texts, err := lenient.Read()
		switch {
		case errors.Is(err, io.EOF):
			return
		case errors.Is(err, errOverLimit):
			yield(Row{}, errorf("the row after line %d is over the limit of 4 MB, or opens a quote that is never closed", line))
			return
		case err != nil:
			yield(Row{}, err)
			return
		}
		line, _ = lenient.FieldPos(0)
		for strict.InputOffset() < lenient.InputOffset() {
			_, err := strict.Read()
			if errors.Is(err, csv.ErrQuote) {
				yield(Row{}, errorf("line %d opens a quote that is not closed where the value ends", line))
				return
			} else if err != nil && !errors.Is(err, csv.ErrBareQuote) {
				break
			}
		}
		if cells := textCells(texts); len(cells) > 0 && !yield(Row{Line: line, cells: cells}, nil) {
			return
		}
	}
}

// textCells drops the empty cells at the end.
func textCells(texts []string) []Cell {
	for len(texts) > 0 && trim(texts[len(texts)-1]) == "" {
		texts = texts[:len(texts)-1]
	}
	cells := make([]Cell, len(texts))
	for index, text := range texts {
		if text = trim(text); text != "" && text[0] == '=' {
			text = textFormula.ReplaceAllString(text, "$1")
		}
		cells[index].Text = text
	}
	return cells
}

func newReader(from io.Reader, separator byte) *csv.Reader {
	reader := csv.NewReader(from)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace, reader.ReuseRecord = rune(separator), -1, separator != '\t', true
	return reader
}

// withNewlines mends Excel's "CSV (Macintosh)", which ends its lines with a carriage return alone.
func withNewlines(file text) io.Reader {
	const head = 64 << 10
	buffered := bufio.NewReaderSize(file.reader(), head)
	if start, _ := buffered.Peek(head); bytes.ContainsRune(start, '\n') || !bytes.ContainsRune(start, '\r') {
		return buffered
	}
	return transform.NewReader(buffered, runes.If(runes.Predicate(func(r rune) bool { return r == '\r' }),
		runes.Map(func(rune) rune { return '\n' }), nil))
}

var errOverLimit = errors.New("over the limit")

// rowLimit bounds the memory of one row, in which each cell costs more than its text.
type rowLimit struct {
	from      io.Reader
	separator byte
	spent     int
}

func (l *rowLimit) Read(into []byte) (int, error) {
	const mostBytes, bytesPerCell = 4_000_000, 64
	if l.spent > mostBytes {
		return 0, errOverLimit
	}
	n, err := l.from.Read(into)
	l.spent += n + bytesPerCell*bytes.Count(into[:n], []byte{l.separator})
	return n, err
}
