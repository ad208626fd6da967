package sheet_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/platform/sheet/sheettest"
)

var number, texts = sheettest.Number, sheettest.Texts

func table(name string, rows ...[]sheettest.Cell) sheettest.Sheet {
	return sheettest.Sheet{Name: name, Rows: rows}
}

// stored reads one cell back from a workbook.
func stored(t *testing.T, cell sheettest.Cell, from1904 bool) sheet.Cell {
	t.Helper()
	book := sheettest.Workbook{From1904: from1904, Sheets: []sheettest.Sheet{table("S", texts("key", "amount"), append(texts("k"), cell))}}
	return rowsOf(t, book.File(t))[0].Cell(2)
}

func TestANumberCellIsReadAsItsSheetMeansIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cell                                   sheettest.Cell
		stated, fallback, want, doubt, refusal string
	}{
		{cell: number("19.989999999999998", ""), stated: "EUR", want: "€19.99"},
		{cell: number("3.00E+01", "0.00E+00"), stated: "EUR", want: "€30.00"},
		{cell: number("1.234", "0.000"), stated: "KWD", want: "KWD 1.234"},
		{cell: number("12.5", "0"), stated: "EUR", want: "€12.50", doubt: "shows rounded"},
		{cell: number("412.125", `"¥"#,##0`), stated: "JPY", refusal: "JPY has 0 decimals"},
		{cell: number("1.234", "0.00"), stated: "EUR", refusal: "ROUND"},
		{cell: number("1E+15", ""), stated: "EUR", refusal: "too large"},
		{cell: number("-5", "0.00;0.00"), stated: "EUR", refusal: "not a positive amount"},

		{cell: number("30", `#,##0.00\ [$€-407]`), want: "€30.00"},
		{cell: number("30", `_-* #,##0.00\ "€"_-;\-* #,##0.00\ "€"_-;_-* "-"??\ "€"_-;_-@_-`), want: "€30.00"},
		{cell: number("30", `_-* #,##0.00\ _€_-`), fallback: "USD", want: "$30.00"},
		{cell: number("30", `[$€-x-euro2]\ 0.00`), want: "€30.00"},
		{cell: number("45", `[$USD]\ 0.00`), fallback: "EUR", want: "$45.00", doubt: "not in the default currency"},
		{cell: number("45", `[$$-409]#,##0.00`), fallback: "CAD", want: "$45.00", doubt: "not in the default currency"},
		{cell: number("45", `[$$-en-CA]#,##0.00`), want: "CA$45.00"},
		{cell: number("45", `[$-409]0.00`), fallback: "EUR", want: "€45.00"},
		{cell: number("45", `[$$-409]0.00`), stated: "EUR", refusal: "is marked USD, but the currency is EUR"},
		{cell: number("300", `[$¥-804]0.00`), want: "CN¥300.00"},
		{cell: number("300", `#,##0"円"`), want: "¥300"},
		{cell: number("300", `0 "kr."`), stated: "DKK", want: "DKK 300.00"},
		{cell: number("300", `"¥"#,##0`), fallback: "JPY", want: "¥300"},
		{cell: number("300", `"¥"#,##0`), fallback: "EUR", refusal: "is marked ¥"},
		{cell: number("300", `"¥"#,##0`), refusal: "does not say which currency"},
		{cell: sheettest.Cell{Inner: "<v>45</v>", BuiltIn: 44}, fallback: "EUR", refusal: "is marked $"},
		{cell: number("300", `[>=100000]"₹"##\,##\,##0;"₹"##,##0`), want: "₹300.00"},

		{cell: number("0.15", "0%"), stated: "EUR", refusal: "as a percentage"},
		{cell: sheettest.Cell{Inner: "<v>0.15</v>", BuiltIn: 10}, stated: "EUR", refusal: "as a percentage"},
		{cell: number("30000", "#,##0,"), stated: "EUR", refusal: "as another number"},
		{cell: number("30000", `[<1000]0;0.0,"K"`), stated: "EUR", refusal: "as another number"},
		{cell: number("3000", `0\.00`), stated: "EUR", refusal: "as another number"},
		{cell: number("3000", `0" cents"`), stated: "EUR", refusal: "is marked cents"},
		{cell: number("45789", "d-mmm"), stated: "EUR", refusal: "is the date or time 2025-05-12"},
		{cell: sheettest.Cell{Type: "b", Inner: "<v>1</v>"}, stated: "EUR", refusal: `"TRUE" is not a positive amount`},
		{cell: sheettest.Cell{Type: "e", Inner: "<f>1/0</f><v>#N/A</v>"}, stated: "EUR", refusal: "holds the error #N/A"},
		{cell: sheettest.Cell{Inner: "<f>A1*2</f><v></v>"}, stated: "EUR", refusal: "never worked out"},
		{cell: number("NaN", ""), stated: "EUR", refusal: "no usable number"},
	} {
		read, err := (&sheet.Amounts{Default: c.fallback}).Read(stored(t, c.cell, false), c.stated, money.ISODecimals)
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal, c.cell)
			continue
		}
		require.NoError(t, err, c.cell)
		assert.Equal(t, c.want, money.Format(read.Minor, read.Currency, money.ISODecimals(read.Currency)), c.cell)
		assert.Contains(t, read.Doubt, c.doubt, c.cell)
		assert.Equal(t, c.doubt == "", read.Doubt == "", read.Doubt)
	}
}

func TestANumberCellTeachesItsColumnNothingAboutText(t *testing.T) {
	t.Parallel()
	var column sheet.Amounts
	column.Learn(stored(t, number("12.5", ""), false))
	_, err := readAmount(&column, "1.234", "KWD")
	require.ErrorContains(t, err, "could have decimals or thousands")
}

func TestAnIDIsReadAsShownUnlessItsSheetHasSpoiledIt(t *testing.T) {
	t.Parallel()
	for want, cell := range map[string]sheettest.Cell{
		"1042": number("1042", "#,##0.00"), "00042": number("42", "00000"), "T-0042": number("42", `"T-"0000`),
		"123-456": number("123456", `000\-000`), "1234567": number("1234567", "000"), "123456789012345": number("1.23456789012345E+14", ""),
		"a\tb": sheettest.Text("a_x0009_b"), "12345678901234567": sheettest.Text("12345678901234567"),
		"東京": {Type: "inlineStr", Inner: "<is><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></is>"},
	} {
		read := stored(t, cell, false)
		require.NoError(t, read.CheckID(), want)
		require.Equal(t, want, read.Text)
	}
	for refusal, cell := range map[string]sheettest.Cell{
		"has lost digits": number("1234567890123450", "0"), "formatted as a number": number("1042.1", ""),
		"turned into 2025-01-02": number("45659", "d-mmm"), "turned into TRUE": {Type: "b", Inner: "<v>1</v>"},
	} {
		require.ErrorContains(t, stored(t, cell, false).CheckID(), refusal)
	}
}

func TestADateCellIsReadInItsWorkbooksCalendar(t *testing.T) {
	t.Parallel()
	want := time.Date(2025, time.November, 3, 14, 30, 0, 0, time.UTC)
	for name, cell := range map[string]sheet.Cell{
		"1900":           stored(t, number("45964.604166666664", "dd/mm/yyyy"), false),
		"1904":           stored(t, sheettest.Cell{Inner: "<v>44502.6041666667</v>", BuiltIn: 22}, true),
		"1904, as count": stored(t, number("44502.6041666667", ""), true),
		"ISO":            stored(t, sheettest.Cell{Type: "d", Inner: "<v>2025-11-03T14:30:00</v>"}, true),
	} {
		moment, err := new(sheet.Times).Read(cell, sheet.Cell{}, "")
		require.NoError(t, err, name)
		require.Equal(t, want, moment, name)
	}
	moment, err := new(sheet.Times).Read(stored(t, number("45964", "m/d/yy"), false), stored(t, number("0.270833333333333", "h:mm"), false), "PST")
	require.NoError(t, err)
	require.Equal(t, want, moment)
	require.Equal(t, "2025-11-30 23:59:59", stored(t, number("45991.9999999", "m/d/yy"), false).Text, "it stays in November")
	_, err = new(sheet.Times).Read(stored(t, number("30", "m/d/yy"), false), sheet.Cell{}, "")
	require.ErrorContains(t, err, "not a date or a time")
}

func TestWhatASheetHidesOrMergesIsNotTakenAtFaceValue(t *testing.T) {
	t.Parallel()
	rows := rowsOf(t, sheettest.Workbook{Sheets: []sheettest.Sheet{{
		Name: "S", HiddenRow: 2, Rows: [][]sheettest.Cell{texts("key", "amount", "currency"), texts("a", "1"), texts("b", "2", "USD"), texts("c", "3"), texts("d", "4")},
		Before: `<cols><col min="2" max="2" hidden="1"/></cols>`, After: `<mergeCells><mergeCell ref="C3:C4"/></mergeCells>`,
	}}}.File(t))

	require.Contains(t, rows[0].Problem, "is hidden")
	require.ErrorContains(t, rows[1].Cell(3).Check(), "is merged")
	require.ErrorContains(t, rows[2].Cell(3).Check(), "is merged", "or its row would take the default currency")
	require.NoError(t, rows[3].Cell(3).Check())
	require.True(t, rows[3].Cell(2).Hidden)
}

func TestSheetsWithTheSameHeadingsAreOneTable(t *testing.T) {
	t.Parallel()
	old := table("Old", texts("key", "amount"), texts("z", "9"))
	old.Hidden = true
	file := sheettest.Workbook{Sheets: []sheettest.Sheet{
		table("November", texts("key", "amount"), texts("a", "1")), old, table("Empty"),
		table("December", texts("A title"), texts("Amount", "Key", "Remark"), texts("2", "b", "late")),
	}}.File(t)

	all, err := read(file, sheet.Choice{})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"1", "a", ""}, {"2", "b", "late"}}, all)
	opened, err := open(file, sheet.Choice{})
	require.NoError(t, err)
	last := rowsOf(t, file)[1]
	require.Equal(t, []string{"3 of December", "December!A3"}, []string{opened.Choice.Place(last.Line), last.Address(1)})

	all, err = read(file, sheet.Choice{Sheets: []string{"old"}})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"z", "9"}}, all)
}

func TestSheetsWithOtherHeadingsAreAskedAbout(t *testing.T) {
	t.Parallel()
	file := sheettest.Workbook{Sheets: []sheettest.Sheet{
		table("Cards", texts("key", "amount", "Card"), texts("a", "1")), table("Transfers", texts("key", "amount", "IBAN"), texts("b", "2", "DE1")),
	}}.File(t)

	for cause, sheets := range map[string][]string{"both hold a table": nil, "cannot be read together": {"Cards", "Transfers"}, "no sheet called": {"Cash"}} {
		_, err := open(file, sheet.Choice{Sheets: sheets})
		question, asks := errors.AsType[*sheet.Question](err)
		require.True(t, asks, err)
		require.Contains(t, question.Cause, cause)
		require.Len(t, question.Tabs, 2)
	}
	all, err := read(file, sheet.Choice{Sheets: []string{"Cards"}})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"a", "1", ""}}, all)
}

func FuzzAnyWorkbookIsReadOrRefused(f *testing.F) {
	f.Add(`<row r="3"><c r="B3" s="1"><v>42</v></c><c t="s"><v>0</v></c></row>`, `"T-"0000`, "A2:B9")
	f.Add(`<row><c s="1"><f>1</f><v>4.5E+4</v></c></row>`, `[>5][$€-407]0.0,;d/m`, "B3:A1")
	f.Fuzz(func(t *testing.T, rows, format, merged string) {
		book := sheettest.Workbook{Sheets: []sheettest.Sheet{table("S", []sheettest.Cell{number("1", format)})}, Parts: map[string]sheettest.Part{
			"xl/sharedStrings.xml":     {Start: "<sst><si><t>key</t></si><si><t>amount</t></si></sst>"},
			"xl/worksheets/sheet1.xml": {Start: `<w><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>` + rows + `<mergeCell ref="` + merged + `"/></w>`},
		}}
		opened, err := open(book.File(t), sheet.Choice{})
		if err != nil {
			require.True(t, sheet.IsRefusal(err), err)
			return
		}
		for row := range opened.Rows() {
			for index := range opened.Header {
				if amount, err := new(sheet.Amounts).Read(row.Cell(index+1), "EUR", money.ISODecimals); err == nil {
					require.GreaterOrEqual(t, amount.Minor, int64(0))
					require.NoError(t, row.Cell(index+1).Check())
				}
			}
		}
	})
}
