package sheet_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet"
)

func FuzzAnAmountIsReadAsItWasWritten(f *testing.F) {
	f.Add(uint32(1234), uint8(50), uint8(0))
	f.Add(uint32(100000000), uint8(0), uint8(1))
	f.Fuzz(func(t *testing.T, whole uint32, cents, style uint8) {
		marks := [][2]string{{",", "."}, {".", ","}, {" ", ","}, {"'", "."}, {"", "."}}[style%5]
		digits := fmt.Sprint(whole)
		for i := len(digits) - 3; i > 0; i -= 3 {
			digits = digits[:i] + marks[0] + digits[i:]
		}
		cell := fmt.Sprintf("%s%s%02d", digits, marks[1], cents%100)
		amount, err := readAmount(new(sheet.Amounts), cell, "EUR")
		require.NoError(t, err)
		require.Equal(t, int64(whole)*100+int64(cents%100), amount.Minor, cell)
	})
}

func FuzzATimeIsReadAsItWasWritten(f *testing.F) {
	f.Add(uint32(1796119200), int8(4), uint8(0))
	f.Add(uint32(1790000000), int8(-14), uint8(2))
	f.Fuzz(func(t *testing.T, seconds uint32, quarters int8, style uint8) {
		layout := []string{time.RFC3339, time.RFC1123Z, "January 2, 2006 3:04:05 PM -07:00", "02.01.2006 15:04:05 -0700"}[style%4]
		moment := time.Unix(int64(seconds), 0).In(time.FixedZone("", int(quarters%49)*15*60))
		got, err := readTime(new(sheet.Times), moment.Format(layout))
		require.NoError(t, err)
		require.True(t, moment.Equal(got), "%s was read as %s", moment.Format(layout), got)
	})
}

func FuzzAWrittenCellIsNeverAFormula(f *testing.F) {
	for _, seed := range []string{"=1+1", "  @SUM(A1)", "a\",=1", "\n=1", "plain"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		var file bytes.Buffer
		writer, err := sheet.NewWriter(&file)
		require.NoError(t, err)
		require.NoError(t, writer.Write("first", cell))
		require.NoError(t, writer.Flush())
		rows, err := csv.NewReader(&file).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 1)
		require.Len(t, rows[0], 2)
		require.NotRegexp(t, `^\s*[=+@-]`, strings.ReplaceAll(rows[0][1], "\f", "x"))
	})
}
