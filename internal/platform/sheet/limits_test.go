package sheet_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/platform/sheet/sheettest"
)

const (
	firstSheet = "xl/worksheets/sheet1.xml"
	sheetStart = `<worksheet><sheetData><row><c t="str"><v>key</v></c></row><row><c t="str"><v>a</v></c></row>`
	sheetEnd   = `</sheetData></worksheet>`
	megabyte   = 1_000_000
)

func withParts(t *testing.T, parts map[string]sheettest.Part) string {
	t.Helper()
	return sheettest.Workbook{Sheets: []sheettest.Sheet{table("S", texts("key"), texts("a"))}, Parts: parts}.File(t)
}

func inSheet(start, middle, end string, times int) map[string]sheettest.Part {
	return map[string]sheettest.Part{firstSheet: {Start: sheetStart + start, Middle: middle, End: end + sheetEnd, Times: times}}
}

// allocated counts all that was allocated, garbage included, so it is more than was ever held at once.
func allocated(do func()) uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	runtime.GC()
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	do()
	metrics.Read(sample)
	return sample[0].Value.Uint64() - before
}

//nolint:paralleltest // It counts what the whole process allocates.
func TestAWorkbookCostsLittleWhateverItUnpacksTo(t *testing.T) {
	if testing.Short() {
		t.Skip("it unpacks very large workbooks")
	}
	longText := inSheet("", `<row><c t="s"><v>0</v></c></row>`, "", 100_000)
	longText["xl/sharedStrings.xml"] = sheettest.Part{Start: "<sst><si><t>", Middle: "x", End: "</t></si></sst>", Times: 900_000}
	for name, c := range map[string]struct {
		parts   map[string]sheettest.Part
		refusal string
	}{
		"10 MB of styles":            {parts: map[string]sheettest.Part{"xl/styles.xml": {Start: "<s><cellXfs>", Middle: `<xf numFmtId="0" fontId="0"/>`, End: "</cellXfs></s>", Times: 350_000}}},
		"a pivot cache":              {parts: map[string]sheettest.Part{"xl/pivotCache/records.xml": {Middle: `<x v="1"/>`, Times: 10 * megabyte}}},
		"shared texts":               {map[string]sheettest.Part{"xl/sharedStrings.xml": {Middle: "<si><t>" + strings.Repeat("x", 30_000) + "</t></si>", Times: 4000}}, "unpacks to more"},
		"one long text in every row": {longText, "unpacks to more"},
		"a huge cell":                {inSheet(`<row><c t="str"><v>`, "x", "</v></c></row>", 100*megabyte), "over 1 MB"},
		"a huge cell in pieces":      {inSheet(`<row><c t="inlineStr">`, "<t>"+strings.Repeat("x", 1000)+"</t>", "</c></row>", 100_000), "over 1 MB"},
		"a huge attribute":           {inSheet(`<row x="`, "x", `"/>`, 100*megabyte), "over 1 MB"},
		"many attributes":            {inSheet("", "<a "+strings.Repeat(`b="" `, 100_000)+"/>", "", 100), "not a readable"},
		"deep nesting":               {inSheet("", "<a>", "", 30*megabyte), "not a readable"},
		"the last cell":              {inSheet(`<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>`, "", "", 0), "S!XFD1048576"},
		"the last row":               {parts: inSheet(`<row r="1048576"><c><v>1</v></c></row>`, "", "", 0)},
		"wide and empty rows":        {inSheet("", `<row><c r="ALL1"><v>1</v></c></row>`, "", 900_000), "unpacks to more"},
		"merges upon merges":         {inSheet("", `<mergeCell ref="A1:XFD1048576"/>`, "", 100_000), "unpacks to more"},
		"many sheets":                {map[string]sheettest.Part{"xl/workbook.xml": {Middle: `<sheet name="S" id="r0"/>`, Times: megabyte}}, "250 sheets"},
	} {
		file := withParts(t, c.parts)
		var err error

		cost := allocated(func() { _, err = open(file, sheet.Choice{}) })

		require.Less(t, cost, uint64(200*megabyte), name)
		if c.refusal == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, c.refusal, name)
		}
	}
}

func TestAnArchiveOfCountlessPartsIsRefused(t *testing.T) {
	t.Parallel()
	parts := map[string]sheettest.Part{}
	for n := range 1000 {
		parts[fmt.Sprint(strings.Repeat("x", 3000), n)] = sheettest.Part{}
	}
	_, err := open(withParts(t, parts), sheet.Choice{})
	require.ErrorContains(t, err, "unpacks to more")
}

//nolint:paralleltest // It counts what the whole process allocates.
func TestTheCostOfAWorkbookGrowsNoFasterThanItsRows(t *testing.T) {
	if testing.Short() {
		t.Skip("it unpacks very large workbooks")
	}
	cost := func(rows int) uint64 {
		file := withParts(t, inSheet("", `<row><c t="str"><v>request-1042:refund</v></c><c><v>19.99</v></c></row>`, "", rows-1))
		return allocated(func() {
			opened, err := open(file, sheet.Choice{})
			require.NoError(t, err)
			require.Equal(t, rows, opened.Count)
		})
	}
	require.Less(t, cost(100_000), 11*cost(10_000))
}
