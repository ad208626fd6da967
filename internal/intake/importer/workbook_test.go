package importer_test

import (
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet/sheettest"
	"recovery-inbox/internal/testing/apptest"
)

// libreOffice returns a workbook that make.sh in its folder had LibreOffice write.
func libreOffice(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/libreoffice/" + name + ".xlsx")
	require.NoError(t, err)
	return string(content)
}

func TestAWorkbookMeansTheSameInEveryLocale(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for locale, want := range map[string][2]string{
		"en-US": {"$19.99", "$1,234.00"}, "en-GB": {"£19.99", "£1,234.00"}, "de-DE": {"€19.99", "€1,234.00"}, "fr-FR": {"€19.99", "€1,234.00"},
		"de-CH": {"CHF 19.99", "CHF 1,234.00"}, "pt-BR": {"R$19.99", "R$1,234.00"}, "sv-SE": {"SEK 19.99", "SEK 1,234.00"}, "ja-JP": {"¥1,999", "¥1,234"},
	} {
		rows := foresee(t, app, libreOffice(t, locale), importer.Settings{Destination: "stripe", Currency: "EUR"})

		require.True(t, rows[0].Added && rows[1].Added, locale)
		require.Equal(t, want, [2]string{rows[0].Money, rows[1].Money}, locale)
		require.Equal(t, []any{"Zoë 王", "1042", time.Date(2025, time.November, 3, 14, 30, 0, 0, time.UTC)},
			[]any{rows[0].Customer.Name, rows[0].Request.ID, rows[0].Attempt.StartedAt}, locale)
		require.Regexp(t, `has lost digits.*\(cell `+locale+`!F4\)`, rows[2].Problem)
		require.Regexp(t, `as a percentage.*!C5\)`, rows[3].Problem)
		require.Regexp(t, `is the date or time.*!C6\)`, rows[4].Problem)
	}
}

func TestAWorkbookThatWasWorkedOnIsPreviewedAndThenAdded(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	_, _, chooser := upload(t, app, support, libreOffice(t, "worked-on"))
	require.Contains(t, chooser, "4. Failed at: 2025-11-03 14:30:00")

	page := preview(t, app, support, libreOffice(t, "worked-on"), url.Values{"default_currency": {"USD"}})

	require.Equal(t, "Preview: 3 of 8 rows can be added", page.Text("#import-standing"))
	require.Regexp(t, "Notes: not read.*November: 7 rows.*December: 1 row.*Old: hidden, and not read", page.Text("#import-sheets"))
	require.Regexp(t, `€46.13.*3 rows.*rounded.*€33.33.*later row 2 of December.*€12.50.*noise.*€0.30`, page.Text("#import-totals"))
	require.Regexp(t, `33.3333333333333.*November!C3.*#DIV/0!.*November!C5.*is hidden.*is merged.*November!C7.*is merged.*November!C8`, page.Text("#import-refused"))
	require.Regexp(t, `€0.30 on ch_noise.*is in EUR, as it is marked`, page.Text("#import-doubtful"))
	require.Zero(t, count(t, app, "operations"))

	start(support, page)
	app.Advance(time.Hour)

	require.Equal(t, 3, count(t, app, "operations"))
	later := app.Operation("later").Row()
	require.Equal(t, []any{"€12.50", "00042", "2025-11-03 14:30:00"}, []any{later.Money(), later.RequestID, later.ReceivedAt.UTC().Format(time.DateTime)})
	require.Contains(t, support.Get(page.Path+"/errors.csv").Body, "3 of November,third,")
	require.Contains(t, support.Get(page.Path+"/errors.csv?kind=doubtful").Body, "2 of December,later,")
}

func TestAFileThatRaisesAQuestionAsksItOnce(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support, texts := app.As(app.Support), sheettest.Texts
	sheets := sheettest.Workbook{Sheets: []sheettest.Sheet{
		{Name: "Jobs", Rows: [][]sheettest.Cell{texts("key", "payload"), texts("job", "{}")}},
		{Name: "Refunds", Rows: [][]sheettest.Cell{texts("key", "payment", "amount", "customer"), texts("from a sheet", "ch_2", "30", "Jörg")}},
	}}.File(t)

	for key, c := range map[string]struct{ file, offered string }{
		"from text":    {"key;payment;amount;customer\r\nfrom text;ch_1;30,00 \x80;J\xf6rg\r\n", `\(Windows-1252\) ?from text;ch_1;30,00 €;Jörg`},
		"from a sheet": {sheets, "Jobs ?key · payload ?Refunds"},
	} {
		_, path, _ := upload(t, app, support, c.file)
		question := support.Get(path)
		require.Regexp(t, c.offered, question.Text("#file-question"))

		chooser := support.Get(path + "/columns?" + submitted(question, "#file-question").Encode())
		values := submitted(chooser, "form:has(#preview)")
		values.Set("default_destination", "stripe")
		values.Set("default_currency", "EUR")
		page := support.Post(path+"/columns", values)
		require.Empty(t, support.Get(path+"/columns").Text("#file-question"))
		start(support, page)
		app.Advance(time.Hour)

		added := app.Operation(key).Row()
		require.Equal(t, []string{"€30.00", "Jörg"}, []string{added.Money(), added.CustomerName})
	}
}

func TestARefusedRowNeverBlocksItsCorrectedVersion(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support := app.As(app.Support)
	const header = "Key;Payment;Amount;Currency;Customer\n"
	page := preview(t, app, support, header+"a;ch_1;3,00E+01;EUR;Zoë\nb;;;EUR;Sam\nc;ch_3;-20,00;EUR;Kim\nSumme;;50,00;;\nGesamt: 2 Zeilen;;;;erstellt von Sam", nil)
	require.Regexp(t, "b ?amount is empty.*not a positive amount.*a note or a total.*a note or a total", page.Text("#import-refused"))
	start(support, page)
	app.Advance(time.Hour)
	require.Equal(t, 1, count(t, app, "operations"))

	page = preview(t, app, support, header+"a;ch_1;30,00;EUR;Zoë\nb;ch_2;5,00;EUR;Sam\nc;ch_3;20,00;EUR;Kim", nil)

	require.Regexp(t, "To add ?2 ?Already in the inbox ?1 ?Refused ?0", page.Text("#import-tally"))
}
