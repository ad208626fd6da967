package sheet

import (
	"errors"
	"fmt"
	"strings"

	"recovery-inbox/internal/platform/money"
)

// TypedAmount reads one amount as a person types it: 49.90, 49,90, €49.90 or 1 234,50 EUR. It has no column to
// learn from, so it refuses what could mean two amounts. Its errors complete a sentence about the field.
func TypedAmount(text, code string, decimals int) (int64, error) {
	// Stripe counts ISK and UGX in hundredths that cannot be paid.
	places, cell := min(decimals, money.ISODecimals(code)), Text(text)
	notAmount := errors.New("must be a number above zero, such as " + money.Decimal(4990, places))
	match := shapeOf(cell)
	if match == nil {
		return 0, notAmount
	}
	if _, err := (mark{sign: match[1] + match[3]}).settle(cell, code, ""); err != nil {
		return 0, fmt.Errorf("must be in %s, the payment's currency", code)
	}
	// Pages write KWD 12.340, so that must read back as it is.
	reader := Amounts{point: places == 3 && strings.Contains(match[2], ".")}
	digits, _, err := reader.plainDigits(text, match[2], places == 0)
	switch {
	case err != nil && twoMeanings.MatchString(match[2]):
		whole := match[2][:len(match[2])-4] + match[2][len(match[2])-3:]
		return 0, fmt.Errorf("could have decimals or thousands. Write %s if you mean that, and otherwise use a point and at most %d decimals", whole, places)
	case err != nil:
		return 0, notAmount
	}
	if _, err := money.Parse(digits, places); err != nil {
		return 0, err
	}
	minor, err := money.Parse(digits, decimals)
	if err == nil && minor == 0 {
		err = notAmount
	}
	return minor, err
}
