package document

import (
	"errors"

	"github.com/cockroachdb/apd/v3"
	"github.com/tidwall/gjson"

	"recovery-inbox/internal/platform/money"
)

// Exact arithmetic costs time by the digit, and no amount or id comes near this many.
const maxDigits = 100

// MinorUnits reads a positive amount from a number or a string of digits. Decimals is zero
// for a value that is in minor units already. Its error completes a sentence about the field.
func MinorUnits(value gjson.Result, decimals int) (int64, error) {
	if IsBlank(value) {
		return 0, errors.New("is required")
	}
	text := Text(value)
	if number, ok := decimal(text); ok && value.Type == gjson.Number {
		text = number.Text('f')
	}
	minor, err := money.Parse(text, decimals)
	switch {
	case err == nil && minor > 0:
		return minor, nil
	case err == nil:
		return 0, errors.New("must be greater than zero")
	case decimals == 0:
		return 0, errors.New("must be a whole number of minor units")
	default:
		return 0, err
	}
}

func decimal(text string) (*apd.Decimal, bool) {
	if len(text) > maxDigits {
		return nil, false
	}
	number, _, err := apd.NewFromString(text)
	return number, err == nil && max(number.Exponent, -number.Exponent) <= maxDigits
}
