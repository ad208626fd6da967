package money

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/bojanz/currency"
	"golang.org/x/text/width"
)

var (
	// A currency's sign or code may stand on either side.
	typedShape = regexp.MustCompile(`^\pZ*([\p{Sc}\pL]*)\pZ*(\d(?:[\d.,'’\pZ]*\d)?)\pZ*([\p{Sc}\pL]*)\pZ*$`)
	// typedNumber has a whole part, with or without groups, and then a decimal mark and a fraction.
	typedNumber = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:[.,'’\pZ]\d{3})+)(?:([.,])(\d+))?$`)
	twoMeanings = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	notDigits   = regexp.MustCompile(`\D`)
)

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
		return 0, fmt.Errorf("must be in %s, and have no other sign or word beside it", code)
	}
	if twoMeanings.MatchString(digits) {
		// Only the spelling that Format itself uses is plain: ¥1,840 and KWD 1.840.
		switch comma := strings.Contains(digits, ","); {
		case comma && decimals == 0:
			digits = notDigits.ReplaceAllString(digits, "")
		case comma || decimals != 3:
			return 0, fmt.Errorf("could have decimals or thousands: type it with no mark for thousands, and at most %d decimals after a point", decimals)
		}
	}
	number := typedNumber.FindStringSubmatch(digits)
	if number == nil {
		return 0, malformed
	}
	whole, mark, fraction := number[1], number[2], number[3]
	// In 1,234.567 the last group has another mark, and so is the fraction.
	if gaps := notDigits.FindAllString(whole, -1); len(gaps) > 1 && gaps[len(gaps)-1] != gaps[0] && mark == "" {
		cut := strings.LastIndex(whole, gaps[len(gaps)-1])
		whole, mark, fraction = whole[:cut], gaps[len(gaps)-1], whole[len(whole)-3:]
	}
	for _, gap := range notDigits.FindAllString(whole, -1) {
		if gap == mark || gap != notDigits.FindString(whole) || !strings.Contains(".,", mark) {
			return 0, malformed
		}
	}
	return Parse(strings.TrimSuffix(notDigits.ReplaceAllString(whole, "")+"."+fraction, "."), decimals)
}

// isSignOf takes $ for the CA$ of Canadian dollars.
func isSignOf(sign, code string) bool {
	symbol, _ := currency.GetSymbol(code, currency.NewLocale("en"))
	return sign == "" || strings.EqualFold(sign, code) || sign == symbol || sign == strings.TrimLeft(symbol, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
}
