package money_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/money"
)

func TestMoneyIsReadAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	for code, typed := range map[string]map[string]int64{
		"EUR": {
			"89": 8900, "89.00": 8900, "89,00": 8900, "89,5": 8950, "€89": 8900, " 89 € ": 8900, "eur 89": 8900, "８９": 8900, "0.07": 7,
			"1,840.00": 184000, "1.840,00 EUR": 184000, "1 840": 184000, "1'840.50": 184050, "1,840,000": 184000000,
		},
		"JPY": {"¥9,800": 9800, "9800": 9800},
		"KWD": {"12.340": 12340, "1,234.567": 1234567, "12,34": 12340},
		"CAD": {"$5": 500, "CA$5": 500},
	} {
		for text, want := range typed {
			got, err := money.ParseTyped(text, code, money.ISODecimals(code))
			assert.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
	}
}

func TestTypedMoneyIsNeverRoundedOrGuessed(t *testing.T) {
	t.Parallel()
	for code, typed := range map[string]map[string]string{
		"EUR": {
			"1,840": "decimals or thousands", "1.840": "decimals or thousands", "89.0001": "at most 2 decimals", "1,234.567": "at most 2 decimals",
			"$89": "must be in EUR", "89 USD": "must be in EUR", "2k": "must be in EUR", "99999999999999999999": "too large",
			"": "sum", "-5": "sum", "1e3": "sum", "8 9": "sum", "1,84,0": "sum", "1.840.00": "sum", "1,840 000": "sum",
		},
		"JPY": {"30.5": "at most 0 decimals", "9.800": "decimals or thousands"},
		"KWD": {"12,340": "decimals or thousands"},
	} {
		for text, want := range typed {
			_, err := money.ParseTyped(text, code, money.ISODecimals(code))
			assert.ErrorContains(t, err, want, text)
		}
	}
}
