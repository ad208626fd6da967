package sheet

import (
	"encoding/csv"
	"io"
	"strings"
)

// Writer writes a CSV file whose cells a spreadsheet shows as text, and never runs as formulas.
type Writer struct{ csv *csv.Writer }

// NewWriter starts the file with a byte order mark, without which Excel misreads UTF-8.
func NewWriter(to io.Writer) (*Writer, error) {
	_, err := io.WriteString(to, "\ufeff")
	return &Writer{csv.NewWriter(to)}, err
}

// Write adds a row.
func (w *Writer) Write(cells ...string) error {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r\n") == 0 {
			cell = "'" + cell
		}
		safe[i] = cell
	}
	return w.csv.Write(safe)
}

// Flush ends the file.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}
