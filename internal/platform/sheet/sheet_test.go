package sheet_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/platform/sheet/sheettest"
)

func TestAFileAsPeopleSaveItGivesTheCleanFilesRows(t *testing.T) {
	t.Parallel()
	clean := "key,amount,note\na,1,Ü\nb,2,\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	for name, file := range map[string]string{
		"clean":           clean,
		"semicolons":      "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":          utf16,
		"title":           "Failed runs, by day, as of Monday, 1 December\n,,\n\n" + clean,
		"case and spaces": " KEY , Amount ,Note,\n a , \"1\",Ü,\n,,,\nb,2",
		"header again":    "key,amount,note\na,1,Ü\nkey,amount,note\n=\"b\",2,\n",
		"workbook": sheettest.Workbook{Sheets: []sheettest.Sheet{
			{Name: "Cover", Rows: [][]sheettest.Cell{sheettest.Texts("A cover sheet")}},
			{Name: "Runs", Rows: [][]sheettest.Cell{
				sheettest.Texts("Failed runs"), {}, sheettest.Texts("key", "amount", "note"), sheettest.Texts("a", "1", "Ü"), sheettest.Texts("b", "2", "", "a remark"),
			}},
		}}.File(t),
	} {
		rows, err := read(file, sheet.Choice{})
		require.NoError(t, err, name)
		require.Equal(t, [][]string{{"a", "1", "Ü"}, {"b", "2", ""}}, rows, name)
	}
}

func TestValuesSurviveAsTheyAre(t *testing.T) {
	t.Parallel()
	rows, err := read("key,amount\n5\" disk,1\nb,\"two\nlines, \"\"quoted\"\"\"\n", sheet.Choice{})
	require.NoError(t, err)
	require.Equal(t, [][]string{{`5" disk`, "1"}, {"b", "two\nlines, \"quoted\""}}, rows)
}

func TestAFileThatCannotBeTrustedNamesTheCause(t *testing.T) {
	t.Parallel()
	for file, cause := range map[string]string{
		"\n\n":                                            "empty",
		"key,amount\na,\"1\nb,2\n":                        "line 2 opens a quote",
		"key,amount\na,1,50\n":                            "has 3 cells",
		"key,amount\na,1\n\xdcber,2\n":                    "line 3 is not UTF-8",
		"\ufeffkey\n\xdcber\n":                            "though the file is marked so",
		"%PDF\xdc\n\x00":                                  "line 2 is not text",
		"key\na\n" + strings.Repeat(",", 1<<20):           "the row after line 2 is over the limit",
		"PK\x03\x04" + strings.Repeat("x", 20_000_000):    "over the limit of 20 MB",
		"PK\x03\x04broken":                                "not a readable xlsx",
		"\xd0\xcf\x11\xe0old":                             "old xls",
		"key\n" + strings.Repeat("a\n", sheet.MostRows+1): "1,000,000 rows",
	} {
		_, err := read(file, sheet.Choice{})
		require.ErrorContains(t, err, cause)
	}
	_, err := sheet.Open(strings.NewReader(""), sheet.MostBytes+1, sheet.Choice{}, nil)
	require.ErrorIs(t, err, sheet.ErrTooLarge)
}

func FuzzAnyFileIsReadOrRefused(f *testing.F) {
	f.Add("key;amount\r\n\"a\";1,50\r\n")
	f.Add("Title\n\nkey,amount\na\"b,\"1\n")
	f.Fuzz(func(t *testing.T, file string) {
		rows, err := read(file, sheet.Choice{})
		if err != nil {
			require.True(t, sheet.IsRefusal(err), err)
		}
		for _, row := range rows {
			require.Len(t, row, len(rows[0]))
		}
	})
}
