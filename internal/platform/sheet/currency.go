package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/width"

	"recovery-inbox/internal/platform/money"
)

var (
	currencySign = regexp.MustCompile(`^[A-Z]{0,2}\p{Sc}$`)
	threeLetters = regexp.MustCompile(`\b[A-Z]{3}\b`)
)

// isCurrencyWord passes over the codes that are likelier to be English.
func isCurrencyWord(word string) bool {
	return money.Known(word) && !slices.Contains([]string{"ALL", "TOP", "TRY"}, word)
}

func currenciesIn(text string) []string {
	return slices.DeleteFunc(threeLetters.FindAllString(text, -1), func(word string) bool { return !isCurrencyWord(word) })
}

// ownSigns belong to one currency each. $, £, ¥ and kr do not.
var ownSigns = map[string]string{
	"€": "EUR", "EURO": "EUR", "US$": "USD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD", "MX$": "MXN", "R$": "BRL",
	"₹": "INR", "₪": "ILS", "₺": "TRY", "₴": "UAH", "₫": "VND", "฿": "THB", "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "円": "JPY",
}

// windowsRegions are those of the locales, by Windows' numbers, whose currency shares its sign.
var windowsRegions = map[string]string{
	"409": "US", "540A": "US", "1009": "CA", "C0C": "CA", "C09": "AU", "1409": "NZ", "80A": "MX", "2C0A": "AR", "340A": "CL", "240A": "CO",
	"1004": "SG", "4809": "SG", "C04": "HK", "3C09": "HK", "404": "TW", "809": "GB", "452": "GB", "411": "JP", "804": "CN", "412": "KR",
	"406": "DK", "414": "NO", "814": "NO", "41D": "SE", "40F": "IS", "1C09": "ZA", "418": "RO", "419": "RU", "3409": "PH",
}

// mark is the currency that a cell shows: a sign or a code, and in a number format perhaps its locale.
type mark struct{ sign, locale string }

func (m mark) spelled() string {
	return strings.ToUpper(width.Fold.String(strings.TrimSuffix(m.sign, ".")))
}

// CurrencyCode is the code for a currency column's text, which may be a sign that only one currency has.
func CurrencyCode(text string) string {
	return cmp.Or(mark{sign: text}.currency(), strings.ToUpper(text))
}

// currency is the only one that the mark can mean, or empty.
func (m mark) currency() string {
	if sign := m.spelled(); money.Known(sign) {
		return sign
	} else if code, own := ownSigns[sign]; own {
		return code
	}
	// Newer workbooks name the locale, as in en-US.
	region, err := language.ParseRegion(cmp.Or(windowsRegions[m.locale], m.locale[strings.LastIndex(m.locale, "-")+1:]))
	if unit, found := currency.FromRegion(region); err == nil && found && (strings.Contains(m.locale, "-") || windowsRegions[m.locale] != "") && m.fits(unit.String()) {
		return unit.String()
	}
	return ""
}

// fits reports whether the sign is one of those in which a currency is written.
func (m mark) fits(code string) bool {
	unit, err := currency.ParseISO(code)
	if err != nil {
		return false
	}
	sign, narrow := m.spelled(), strings.ToUpper(fmt.Sprint(currency.NarrowSymbol(unit)))
	return sign == narrow || sign == code[:1]+narrow || sign == code[:2]+narrow || sign == narrow+code || sign == "FR" && code == "CHF"
}

// settle returns the currency of a cell with this mark. The row's must agree with it, and the default yields to it.
func (m mark) settle(cell Cell, stated, fallback string) (string, error) {
	if m.sign == "" && stated+fallback != "" {
		return cmp.Or(stated, fallback), nil
	}
	own := m.currency()
	switch code := cmp.Or(stated, own, fallback); {
	case code == "":
		return "", errorf("%q does not say which currency it is in; add a currency column or choose a default", cell.Shown())
	case own == code, own == "" && m.fits(code):
		return code, nil
	default:
		return "", errorf("%q is marked %s, but the currency is %s; make the mark agree with a currency column", cell.Shown(), cmp.Or(own, m.sign), code)
	}
}
