package money

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bojanz/currency"
	"golang.org/x/text/width"
)

var (
	// A currency's sign or code may stand on either side.
	typedShape = regexp.MustCompile(`^\pZ*([\p{Sc}\pL]*)\pZ*(\d(?:[\d.,'’\pZ]*\d)?)\pZ*([\p{Sc}\pL]*)\pZ*$`)
	// notations have a decimal point and a decimal comma. Each gives the whole part, with or without groups, and the fraction.
	notations = []*regexp.Regexp{
		regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:['’\pZ]\d{3})+))(?:\.(\d+))?$`),
		regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:['’\pZ]\d{3})+))(?:,(\d+))?$`),
	}
	notDigits = regexp.MustCompile(`\D`)
)

// ErrOtherSign is the end of ParseTyped's error for an amount that may be meant in another currency.
var ErrOtherSign = errors.New("have no other sign or word beside it")

// readingsOf gives each plain decimal that the number could mean, that with a decimal point first.
func readingsOf(number string) (readings []string) {
	for _, notation := range notations {
		if found := notation.FindStringSubmatch(number); found != nil {
			readings = append(readings, strings.TrimSuffix(notDigits.ReplaceAllString(found[1], "")+"."+found[2], "."))
		}
	}
	return slices.Compact(readings)
}

// ParseTyped reads an amount as people type it: 89, 89.00, 89,00, €89, 1,840.00 or 1.840,00 EUR. The code is in capitals.
// It never rounds or guesses, and its errors complete a sentence about the field.
func ParseTyped(text, code string, decimals int) (int64, error) {
	malformed := errors.New("must be a sum of money, such as " + Decimal(4990, decimals))
	parts := typedShape.FindStringSubmatch(width.Fold.String(text))
	if parts == nil {
		return 0, malformed
	}
	digits := parts[2]
	if !isSignOf(parts[1], code) || !isSignOf(parts[3], code) {
		return 0, fmt.Errorf("must be in %s, and %w", code, ErrOtherSign)
	}
	readings := readingsOf(digits)
	if len(readings) == 0 {
		return 0, malformed
	}
	// Only the spelling that Format itself uses is plain: ¥1,840 and KWD 1.840.
	comma := strings.Contains(digits, ",")
	if plain := comma && decimals == 0 || !comma && decimals == 3; len(readings) > 1 && !plain {
		return 0, fmt.Errorf("could have decimals or thousands: type it with no mark for thousands, and at most %d decimals after a point", decimals)
	}
	return Parse(readings[0], decimals)
}

// isSignOf takes $ for the CA$ of Canadian dollars.
func isSignOf(sign, code string) bool {
	symbol, _ := currency.GetSymbol(code, currency.NewLocale("en"))
	return sign == "" || strings.EqualFold(sign, code) || sign == symbol || sign == strings.TrimLeft(symbol, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
}
