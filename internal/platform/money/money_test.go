package money_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/money"
)

func TestFormatUsesTheProvidersDecimalsAndNeverRounds(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "€30.00", money.Format(3000, "eur", 2))
	assert.Equal(t, "¥700", money.Format(700, "JPY", 0))
	assert.Equal(t, "KWD 12.340", money.Format(12340, "KWD", 3))
	assert.Equal(t, "ISK 500", money.Format(50000, "ISK", 2))
	assert.Equal(t, "UGX 5.5", money.Format(550, "UGX", 2))
	assert.Equal(t, "-$0.05", money.Format(-5, "USD", 2))
	assert.Equal(t, "€0.00", money.Format(0, "EUR", 2))
	assert.Equal(t, "€92,233,720,368,547,758.07", money.Format(math.MaxInt64, "EUR", 2))
	assert.Equal(t, "XYZ 30.00", money.Format(3000, "XYZ", 2))
	assert.Equal(t, "3000 cents or equivalent", money.Format(3000, "", 2))
}

func TestParseIsExact(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{"500": 50000, "0.29": 29, "1.5": 150, "1.500": 150, "-0.01": -1, "92233720368547758.07": math.MaxInt64} {
		got, err := money.Parse(text, 2)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "1.005", "1,000", "1e3", "NaN", ".5", "92233720368547758.08"} {
		_, err := money.Parse(text, 2)
		assert.Error(t, err, text)
	}
}

func TestCurrencies(t *testing.T) {
	t.Parallel()
	assert.True(t, money.Known("eur"))
	assert.False(t, money.Known(""))
	assert.False(t, money.Known("EURO"))
	for code, want := range map[string]int{"jpy": 0, "KWD": 3, "EUR": 2, "": 2, "XYZ": 2} {
		assert.Equal(t, want, money.ISODecimals(code), code)
	}
}
