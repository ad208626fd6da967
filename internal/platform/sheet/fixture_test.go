package sheet_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/platform/sheet"
)

func open(file string, choice sheet.Choice) (*sheet.Sheet, error) {
	return sheet.Open(strings.NewReader(file), int64(len(file)), choice, func(name string) bool { return name == "key" || name == "amount" })
}

// read returns the text of a file's rows, or the first thing that is wrong with it.
func read(file string, choice sheet.Choice) ([][]string, error) {
	table, err := open(file, choice)
	if err != nil {
		return nil, err
	}
	var all [][]string
	for row, err := range table.Rows() {
		if err != nil {
			return nil, err
		}
		if row.Problem != "" {
			return nil, sheet.Error(row.Problem)
		}
		var texts []string
		for index := range table.Header {
			texts = append(texts, row.Cell(index+1).Text)
		}
		all = append(all, texts)
	}
	return all, nil
}

func rowsOf(t *testing.T, file string) (rows []sheet.Row) {
	t.Helper()
	table, err := open(file, sheet.Choice{})
	require.NoError(t, err)
	for row, err := range table.Rows() {
		require.NoError(t, err)
		rows = append(rows, row)
	}
	return rows
}

func readAmount(column *sheet.Amounts, text, currency string) (sheet.Money, error) {
	return column.Read(sheet.Text(text), currency, money.ISODecimals)
}

func readTime(column *sheet.Times, text string) (time.Time, error) {
	return column.Read(sheet.Text(text), sheet.Cell{}, "")
}
