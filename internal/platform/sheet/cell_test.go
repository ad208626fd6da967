package sheet_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet"
)

func TestAmountsInEverySpelling(t *testing.T) {
	t.Parallel()
	for _, cell := range []string{"1234.5", "1,234.50", "1.234,50", "1 234,5", "1'234.50", "€1,234.50", "1234,50 EUR", "1234.5000000000002", "1234.500", "1.2345E+03", "１２３４．５"} {
		amount, err := readAmount(new(sheet.Amounts), cell, "EUR")
		require.NoError(t, err, cell)
		require.EqualValues(t, 123450, amount.Minor, cell)
	}
	for _, cell := range []string{"1.234", "-5", "(5)", "1,23,4", "12.3456", "1.2E+3", "", "ten"} {
		_, err := readAmount(new(sheet.Amounts), cell, "EUR")
		require.ErrorAs(t, err, new(sheet.Error), cell)
	}
}

func TestAColumnSettlesItsAmbiguousAmounts(t *testing.T) {
	t.Parallel()
	for witness, want := range map[string]int64{"0,5": 1234000, "2.50": 1234, "1.000.000": 1234000} {
		var column sheet.Amounts
		column.Learn(sheet.Text(witness))
		amount, err := readAmount(&column, "1.234", "KWD")
		require.NoError(t, err)
		require.Equal(t, want, amount.Minor, witness)
		require.Contains(t, amount.Doubt, "could have decimals or thousands")
	}
	yen, err := readAmount(new(sheet.Amounts), "¥1,000", "JPY")
	require.NoError(t, err)
	require.EqualValues(t, 1000, yen.Minor)
	_, err = readAmount(new(sheet.Amounts), "412.125", "JPY")
	require.ErrorContains(t, err, "could have decimals or thousands")
}

func TestTimesInEverySpelling(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for _, cell := range []string{
		"2026-12-13T13:30:00Z", "2026-12-13 14:30", "2026-12-13T08:30:00.000-05:00", "2026/12/13 13:30 UTC", "13.12.2026 14:30:00",
		"13/12/26 14:30", "12/13/2026 2:30 pm", "Dec 13, 2026, 2:30 PM", "13th December 2026 at 14:30", "13-Dec-26 14:30",
		"Sun, 13 Dec 2026 13:30:00 GMT", "2026-12-13 15:30:00+02", "46369.604166666664", "1797168600", "1797168600000",
		"2026-12-13 05:30 PST", "2026-12-13 14:30 CET", "2026-12-13 22:30 Asia/Tokyo", "2026-12-13 19:00 GMT +5:30",
	} {
		moment, err := readTime(&sheet.Times{Zone: berlin}, cell)
		require.NoError(t, err, cell)
		require.Equal(t, time.Date(2026, 12, 13, 13, 30, 0, 0, time.UTC), moment, cell)
	}
	for _, cell := range []string{"01/02/2026", "2026-02-30", "yesterday", "2026-12-13 25:00", "2026-12-13 14:30 CST", "14:30"} {
		_, err := readTime(new(sheet.Times), cell)
		require.ErrorAs(t, err, new(sheet.Error), cell)
	}
}

func TestAColumnSettlesItsAmbiguousDates(t *testing.T) {
	t.Parallel()
	for witness, want := range map[string]time.Month{"25/02/2026": time.February, "02/25/2026 10:00": time.January} {
		var column sheet.Times
		column.Learn(sheet.Text(witness))
		moment, err := readTime(&column, "01/02/2026")
		require.NoError(t, err)
		require.Equal(t, want, moment.Month())
	}
}

func FuzzAnyCellIsReadOrRefused(f *testing.F) {
	f.Add("1.234,50")
	f.Add("13.12.2026 2:30 PM +01")
	f.Fuzz(func(t *testing.T, cell string) {
		if amount, err := readAmount(new(sheet.Amounts), cell, "EUR"); err == nil {
			require.GreaterOrEqual(t, amount.Minor, int64(0))
		}
		if _, err := readTime(new(sheet.Times), cell); err != nil {
			require.NotEmpty(t, err.Error())
		}
	})
}
