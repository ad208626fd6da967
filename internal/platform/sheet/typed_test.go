package sheet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/sheet"
)

func TestATypedAmountIsExactOrRefused(t *testing.T) {
	t.Parallel()
	decimals := map[string]int{"EUR": 2, "USD": 2, "JPY": 0, "KWD": 3, "ISK": 2}
	for currency, amounts := range map[string]map[string]int64{
		"EUR": {
			"49.90": 4990, "49,90": 4990, " €49.90 ": 4990, "49,9 €": 4990, "eur 49": 4900, "30,-": 3000, ".5": 50,
			"1,234.50": 123450, "1.234,50": 123450, "1 234,50": 123450, "1'234.50": 123450,
		},
		"USD": {"$19": 1900, "US$ 19.00": 1900},
		"JPY": {"¥1,000": 1000, "７００": 700},
		"KWD": {"12.345": 12345, "12,34": 12340},
		"ISK": {"500": 50000},
	} {
		for text, want := range amounts {
			got, err := sheet.TypedAmount(text, currency, decimals[currency])
			assert.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
	for currency, problems := range map[string]map[string]string{
		"EUR": {
			"": "above zero", "0": "above zero", "0,00": "above zero", "-5": "above zero", "1e3": "above zero", "49 90": "above zero",
			"1,2,3": "above zero", "all": "above zero", "1.234": "Write 1234", "1,234": "Write 1234", "0.999": "at most 2 decimals",
			"$49.90": "in EUR", "49.90 GBP": "in EUR", "10k": "in EUR", "99999999999999999999": "too large",
		},
		"JPY": {"7.5": "at most 0 decimals", "1.000": "Write 1000"},
		"KWD": {"12,345": "Write 12345"},
		"ISK": {"500.50": "at most 0 decimals"},
	} {
		for text, want := range problems {
			_, err := sheet.TypedAmount(text, currency, decimals[currency])
			assert.ErrorContains(t, err, want, text)
		}
	}
}
