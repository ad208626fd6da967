package sheet

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Tab is one of a workbook's sheets.
type Tab struct {
	Name         string
	Header       []string
	Hidden, Read bool
	// Rows counts those below the header, if it is read.
	Rows int
}

// candidate is a sheet of which only the top has been read.
type candidate struct {
	sheetEntry
	header header
}

func openWorkbook(file *io.SectionReader, choice Choice, known func(string) bool) (*Sheet, error) {
	if file.Size() > mostPacked {
		return nil, Error("the workbook is over the limit of 20 MB; copy the table to a new workbook, or save it as CSV")
	}
	parts, err := openArchive(file)
	if err != nil {
		return nil, err
	}
	// The rows are kept, and must not keep the file with them.
	defer clear(parts.parts)
	book, err := readWorkbook(parts)
	if err != nil {
		return nil, err
	}
	candidates, err := book.candidates(known)
	if err != nil {
		return nil, err
	}
	chosen, cause := chooseSheets(candidates, choice.Sheets)
	table := &Sheet{}
	for index, found := range candidates {
		table.Tabs = append(table.Tabs, Tab{Name: found.name, Header: found.header.names, Hidden: found.hidden, Read: slices.Contains(chosen, index)})
	}
	if cause != "" {
		return nil, &Question{Cause: cause, Tabs: table.Tabs}
	}
	best := bestOf(candidates, chosen).header
	table.Header = best.names
	for _, index := range chosen {
		found := candidates[index]
		loaded, err := book.readSheet(found.sheetEntry, lastRow)
		if err != nil {
			return nil, err
		}
		columns, _ := align(best, found.header)
		table.sections = append(table.sections, section{loaded.all, found.header, origin{sheet: found.name, columns: columns}})
		table.Choice.Sheets = append(table.Choice.Sheets, found.name)
	}
	return table, nil
}

// candidates are the sheets that hold anything.
func (b *workbook) candidates(known func(string) bool) (found []candidate, _ error) {
	for _, entry := range b.sheets {
		top, err := b.readSheet(entry, headRows)
		if err != nil {
			return nil, err
		}
		best, err := findHeader(top.all, known)
		if err != nil {
			return nil, err
		}
		// Looking for a header costs many times what reading a cell does.
		for _, row := range top.rows {
			if err := b.spend(100*int(row.width), 0); err != nil {
				return nil, err
			}
		}
		if best.filled > 0 {
			found = append(found, candidate{entry, best})
		}
	}
	if len(found) == 0 {
		return nil, errEmpty
	}
	return found, nil
}

// chooseSheets returns the indexes of those to read, or why a person must choose, with the likeliest.
func chooseSheets(all []candidate, names []string) (chosen []int, cause string) {
	if len(names) == 0 {
		return sheetsOfTheTable(all)
	}
	for _, name := range names {
		index := slices.IndexFunc(all, func(found candidate) bool { return strings.EqualFold(trim(found.name), trim(name)) })
		if index < 0 {
			return nil, fmt.Sprintf("no sheet called %q holds anything", name)
		}
		chosen = append(chosen, index)
	}
	slices.Sort(chosen)
	best := bestOf(all, chosen)
	for _, index := range chosen {
		if _, same := align(best.header, all[index].header); !same {
			return chosen, fmt.Sprintf("the sheets %q and %q have different headings, so they cannot be read together", best.name, all[index].name)
		}
	}
	return slices.Compact(chosen), ""
}

// sheetsOfTheTable are the visible ones with the best header. No other may look like a table of the same kind.
func sheetsOfTheTable(all []candidate) (chosen []int, cause string) {
	var visible []int
	for index, found := range all {
		if !found.hidden {
			visible = append(visible, index)
		}
	}
	best := bestOf(all, visible)
	if best.name == "" {
		return nil, "only hidden sheets hold anything"
	}
	for index, found := range all {
		switch _, same := align(best.header, found.header); {
		case found.hidden:
		case same:
			chosen = append(chosen, index)
		case found.header.hasRows && found.header.known >= min(best.header.known, 2) && found.header.filled >= min(best.header.filled, 2):
			cause = fmt.Sprintf("the sheets %q and %q both hold a table, with different headings", best.name, found.name)
		}
	}
	return chosen, cause
}

func bestOf(all []candidate, among []int) (best candidate) {
	for _, index := range among {
		if all[index].header.beats(best.header) {
			best = all[index]
		}
	}
	return best
}

// align finds each of the table's columns in a sheet, and reports whether that has the same headings,
// in any order. It may lack some that the caller does not know, such as a column of remarks.
func align(table, sheet header) (columns []int, same bool) {
	places := map[string][]int{}
	for index, heading := range sheet.names {
		name := spacing.Replace(strings.ToLower(heading))
		places[name] = append(places[name], index)
	}
	var shared int
	for _, heading := range table.names {
		name, column := spacing.Replace(strings.ToLower(heading)), -1
		if found := places[name]; len(found) > 0 {
			if column, places[name] = found[0], found[1:]; name != "" {
				shared++
			}
		}
		columns = append(columns, column)
	}
	return columns, shared == sheet.filled && sheet.known == table.known && (table.known > 0 || shared == table.filled)
}
