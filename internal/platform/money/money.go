// Package money converts between whole minor units and what people read.
// Decimals are always an argument, because they belong to the provider and not to ISO 4217.
package money

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
	"github.com/cockroachdb/apd/v3"
)

const usualDecimals = 2

var plainDecimal = regexp.MustCompile(`^(-?\d+)(?:\.(\d+))?$`)

// WithoutCurrency ends an amount whose currency is not known.
const WithoutCurrency = " cents or equivalent"

// Format writes an amount for people: "€30.00", "¥700", "KWD 12.340". It never rounds.
// Without a currency nobody knows where the point goes, and it says "3000 cents or equivalent".
func Format(minor int64, code string, decimals int) string {
	return FormatSum(strconv.FormatInt(minor, 10), code, decimals)
}

// FormatSum is Format for a whole number in digits, which can pass what an int64 holds.
func FormatSum(minor, code string, decimals int) string {
	number, _, err := apd.NewFromString(minor)
	if code == "" || err != nil {
		return minor + WithoutCurrency
	}
	number.Exponent -= int32(decimals)
	// An ordinary space can be searched for and survives a CSV export.
	return strings.ReplaceAll(format("en", number.Text('f'), code, decimals), "\u00a0", " ")
}

// FormatIn writes an amount of a known currency as a language does, with spaces that do not break: "49,90 €" for "de".
func FormatIn(language string, minor int64, code string, decimals int) string {
	return format(language, Decimal(minor, decimals), code, decimals)
}

func format(language, number, code string, decimals int) string {
	code = strings.ToUpper(code)
	amount, err := currency.NewAmount(number, code)
	if err != nil {
		return code + " " + number
	}
	formatter := currency.NewFormatter(currency.NewLocale(language))
	formatter.MaxDigits = uint8(decimals)
	// Stripe counts ISK and UGX in hundredths that the currencies do not have.
	formatter.MinDigits = uint8(min(decimals, ISODecimals(code)))
	return formatter.Format(amount)
}

// Decimal writes an amount as a spreadsheet can add it: "1234.50".
func Decimal(minor int64, decimals int) string {
	return apd.New(minor, -int32(decimals)).Text('f')
}

// Parse reads a plain decimal such as "500.00" as minor units. It refuses to round,
// and its errors complete a sentence about the field without repeating the text.
func Parse(text string, decimals int) (int64, error) {
	parts := plainDecimal.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, errors.New("must be a plain number, such as 500.00")
	}
	whole, fraction := parts[1], strings.TrimRight(parts[2], "0")
	if len(fraction) > decimals {
		return 0, fmt.Errorf("must have at most %d decimals", decimals)
	}
	minor, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", decimals-len(fraction)), 10, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	return minor, nil
}

// ISODecimals is the number of decimals that a currency has, or two for an unknown one.
func ISODecimals(code string) int {
	digits, known := currency.GetDigits(strings.ToUpper(code))
	if !known || code == "" {
		return usualDecimals
	}
	return int(digits)
}

// Known reports whether code is an ISO 4217 currency, in either case.
func Known(code string) bool {
	return code != "" && currency.IsValid(strings.ToUpper(code))
}
