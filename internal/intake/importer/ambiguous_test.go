package importer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/platform/sheet/sheettest"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

func inEuros(t *testing.T, app *apptest.App, content string) *importer.Row {
	t.Helper()
	return foresee(t, app, content, importer.Settings{Destination: "stripe", Currency: "EUR"})[0]
}

func TestTwoTablesOnOneSheetAreRefusedByTheirHeaders(t *testing.T) {
	t.Parallel()
	for _, second := range []string{"key,payment,amount,fee,customer", "key,payment,Amount (USD),fee", "key,payment,fee,amount"} {
		content := "key,payment,amount,fee\na,ch_a,30.00,1.00\n\n" + second + "\nb,ch_b,2.00,45.00\n"
		_, err := importer.Open(strings.NewReader(content), int64(len(content)), sheet.Choice{})
		require.ErrorContains(t, err, "rows 1 and 4 are different headers", second)
	}
	content := "ticket,charge,refund\na,ch_a,30.00\n\nkey,payment,amount,customer\nb,ch_b,2.00,Bo\n"
	_, err := importer.Open(strings.NewReader(content), int64(len(content)), sheet.Choice{})
	require.ErrorContains(t, err, "rows 1 and 4 are different headers")
}

func TestAnAmountIsReadAsItIsWrittenOrRefused(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	dollars := sheettest.Workbook{Sheets: []sheettest.Sheet{
		{Name: "USD", Rows: [][]sheettest.Cell{sheettest.Texts("key", "payment", "amount"), sheettest.Texts("a", "ch_a", "30")}},
	}}.File(t)

	for content, money := range map[string]string{
		"key;payment;amount\na;ch_a;30,-":                     "€30.00",
		"key;payment;amount\na;ch_a;30 Euro":                  "€30.00",
		"key;payment;amount\na;ch_a;1 230,50":                 "€1,230.50",
		"key,payment,amount_usd\na,ch_a,30":                   "$30.00",
		"key,payment,USD Amount\na,ch_a,30":                   "$30.00",
		"key,payment,Refund,Refund currency\na,ch_a,30,usd":   "$30.00",
		"ALL REFUNDS IN EUR\nkey,payment,amount\na,ch_a,30":   "€30.00",
		"key,payment,amount,balance\na,ch_a,30,150.00":        "€30.00",
		"key,payment,amount\nKey,Payment,Amount\na,ch_a,30.0": "€30.00",
	} {
		row := inEuros(t, app, content)
		require.Empty(t, row.Problem, content)
		require.Equal(t, money, row.Money, content)
	}
	for content, cause := range map[string]string{
		"key,payment,amount\na,ch_a,30 50":                  "is not a positive amount",
		"key,payment,Amount (kr)\na,ch_a,30":                "is marked kr",
		"key,payment,amount,Order currency\na,ch_a,30,usd":  "mentions USD",
		"All amounts in USD\nkey,payment,amount\na,ch_a,30": "mentions USD",
		dollars: "mentions USD",
		"key,payment,amount,customer\na,ch_a,1,234.50": "may be the rest of it",
	} {
		require.Contains(t, inEuros(t, app, content).Problem, cause, content)
	}
}

func TestAnAmountBesideARefundIsForAPersonToChoose(t *testing.T) {
	t.Parallel()
	_, doubts := importer.Fields.Guess([]string{"key", "Amount", "Refunded"}, nil)
	require.Len(t, doubts, 1)
}

func TestATimeIsReadAsItIsWrittenOrRefused(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	read := func(heading, cell string) *importer.Row {
		content := "key;payment;amount;" + heading + "\na;ch_a;30;" + cell
		table, err := importer.Open(strings.NewReader(content), int64(len(content)), sheet.Choice{})
		require.NoError(t, err)
		var rows []*importer.Row
		pass := &importer.Pass{Table: table, Settings: importer.Settings{
			Destination: "stripe", Currency: "EUR", Columns: sheet.Mapping{"key": 1, "payment": 2, "amount": 3, "received": 4},
		}}
		pass.ID, pass.DryRun = models.NewID(), true
		require.NoError(t, app.Importer.Run(t.Context(), pass, func(chunk []*importer.Row) error { rows = chunk; return nil }))
		return rows[0]
	}

	for _, test := range []struct{ heading, cell, want string }{
		{"Created (Pacific Time)", "2026-11-03 10:00", "2026-11-03 18:00:00"},
		{"Created (Berlin)", "2026-11-03 10:00", "2026-11-03 09:00:00"},
		{"Created (local time)", "2026-11-03 2 PM", "2026-11-03 14:00:00"},
		{"Created", "2026-11-03 2:30 p.m.", "2026-11-03 14:30:00"},
		{"Created", "2026年11月3日", "2026-11-03 00:00:00"},
		{"Created", "Tue Nov 03 2026 14:30:00 GMT+0100 (Central European Standard Time)", "2026-11-03 13:30:00"},
		{"Created", "26/11/25", "2025-11-26 00:00:00"},
	} {
		row := read(test.heading, test.cell)
		require.Empty(t, row.Problem, test)
		require.Equal(t, test.want, row.Request.ReceivedAt.Format(time.DateTime), test)
	}
	require.Contains(t, read("Created", "25/11/03").Problem, "year first or last")
	require.Contains(t, read("Created (Warehouse time)", "2026-11-03").Problem, "Warehouse time")
}
