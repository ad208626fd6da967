package money

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

// Written is an amount as a person wrote it, where nothing else says which currency or decimal mark they meant.
type Written struct {
	// Readings are plain decimals. There are two for a text such as 1,234.
	Readings []string
	// Currency is empty unless the text leaves no doubt of it, as $ does.
	Currency string
	// Bare is set for digits alone, which may be any other number too.
	Bare bool
}

var (
	// A code must be in capitals, or "Bob 50" would be an amount in bolivianos.
	currencySign  = regexp.MustCompile(`^(?:[A-Z]{0,2}\p{Sc}|([A-Z]{3}|eur|usd|gbp))?$`)
	signsOfOneUse = map[string]string{"€": "EUR", "£": "GBP", "US$": "USD"}
	padded        = regexp.MustCompile(`^0\d`)
)

// ReadWritten is ParseTyped where the currency is not known. It reports false for what is no amount.
func ReadWritten(text string) (Written, bool) {
	parts := typedShape.FindStringSubmatch(width.Fold.String(text))
	if parts == nil || parts[1] != "" && parts[3] != "" || padded.MatchString(parts[2]) {
		return Written{}, false
	}
	sign, digits := currencySign.FindStringSubmatch(parts[1]+parts[3]), notDigits.ReplaceAllString(parts[2], "")
	if sign == nil || sign[1] != "" && !Known(sign[1]) {
		return Written{}, false
	}
	written := Written{Readings: readingsOf(parts[2]), Currency: cmp.Or(strings.ToUpper(sign[1]), signsOfOneUse[sign[0]]), Bare: text == digits}
	if len(written.Readings) > 1 && sign[0] != "" && ISODecimals(written.Currency) < 3 {
		written.Readings = []string{digits}
	}
	return written, len(written.Readings) > 0
}
