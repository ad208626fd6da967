package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
)

// howToAnswer names the flag that settles a file's question, with each of its values.
func howToAnswer(question *sheet.Question) string {
	lines := []string{"choose with --sheet NAME:"}
	if len(question.Encodings) > 0 {
		lines[0] = "name its encoding with --encoding NAME, the one that reads correctly:"
	}
	for _, encoding := range question.Encodings {
		lines = append(lines, fmt.Sprintf("  --encoding %-13s %q", encoding.Name, encoding.Preview))
	}
	for _, tab := range question.Tabs {
		lines = append(lines, fmt.Sprintf("  --sheet %q has the headings %.100q", tab.Name, strings.Join(tab.Header, ", ")))
	}
	return strings.Join(lines, "\n")
}

func describeTable(to io.Writer, table *sheet.Sheet, columns sheet.Mapping) {
	if name := importer.ExportName(table); name != "" {
		fmt.Fprintf(to, "The file is %s. %s\n", name, importer.ExportEffect(name))
	}
	for _, tab := range table.Tabs {
		if tab.Read {
			fmt.Fprintf(to, "Sheet %q is read. Rows: %d.\n", tab.Name, tab.Rows)
		} else {
			fmt.Fprintf(to, "Sheet %q is not read; --sheet chooses it.\n", tab.Name)
		}
	}
	for _, position := range importer.Unread(table, columns) {
		fmt.Fprintf(to, "Column %d (%q) is not read.\n", position, table.Header[position-1])
	}
}

func describeNote(note importer.ImportProblem, choice sheet.Choice) string {
	switch place := choice.Place(note.Line); note.Kind {
	case importer.ProblemSkipped:
		return fmt.Sprintf("row %s is skipped: %s", place, note.Problem)
	case importer.ProblemDoubtful:
		return fmt.Sprintf("row %s is read as %s, but %s", place, cmp.Or(note.Understood, note.Key), note.Problem)
	case importer.ProblemRefused:
	}
	return fmt.Sprintf("row %s: %s", choice.Place(note.Line), note.Problem)
}

func describeTotals(to io.Writer, pass *importer.Pass) {
	for _, total := range pass.Summary.Totals {
		var largest []string
		for _, row := range total.Largest {
			largest = append(largest, fmt.Sprintf("%s (row %s)", row.Money, pass.Table.Choice.Place(row.Line)))
		}
		fmt.Fprintf(to, "Total: %s. Rows: %d. Largest: %s.\n", importer.TotalMoney(total), total.Rows, strings.Join(largest, ", "))
	}
}
