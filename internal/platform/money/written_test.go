package money_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
)

func TestAWrittenAmountHasEachReadingThatItCouldMean(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"49.90": "49.90", "49,90": "49.90", "49": "49", "0,125": "0.125", "1.2340": "1.2340",
		"€49.90": "49.90 EUR", "49,90\u00a0€": "49.90 EUR", "49.9 eur": "49.9 EUR", "CHF 1’840.50": "1840.50 CHF", "CA$19": "19",
		"1,840.00": "1840.00", "1.840,00": "1840.00", "1 840,00": "1840.00", "1.000.000": "1000000",
		"1,234": "1234 1.234", "1.234": "1.234 1234", "€1.234": "1234 EUR", "$1,234": "1234", "KWD 1.234": "1.234 1234 KWD",
		"": "", "Bob 50": "", "ABC 50": "", "007": "", "1,23,4": "", "4242 4242": "", "-5": "", "€5 USD": "", "31.12.2026": "",
	} {
		written, ok := money.ReadWritten(text)
		assert.Equal(t, want != "", ok, text)
		assert.Equal(t, want, strings.TrimSpace(strings.Join(written.Readings, " ")+" "+written.Currency), text)
	}
}
