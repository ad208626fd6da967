package fields

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/platform/money"
)

func (s Schema) isMoney(path []string) bool {
	return isAmong(path, s.layout.Amount) || isAmong(path, s.layout.OtherAmounts...)
}

// currencyPath is nil where payloads hold no currency. An amount other than the main one may have its own beside it.
func (s Schema) currencyPath(root gjson.Result, amount []string) []string {
	if s.layout.Currency == "" || !s.isMoney(amount) {
		return nil
	}
	main := strings.Split(s.layout.Currency, ".")
	own := append(slices.Clone(amount[:len(amount)-1]), main[len(main)-1])
	if !isAmong(amount, s.layout.Amount) && valueAt(root, own).Exists() {
		return own
	}
	return main
}

func (s Schema) currencyAt(root gjson.Result, amount []string) string {
	if path := s.currencyPath(root, amount); path != nil {
		return codeOr(textOf(valueAt(root, path)), s.currency)
	}
	return s.currency
}

// codeOr is empty for a text that is neither blank nor a currency.
func codeOr(text, ifBlank string) string {
	switch code := strings.ToUpper(strings.TrimSpace(text)); {
	case code == "":
		return ifBlank
	case money.Known(code):
		return code
	}
	return ""
}

// minorUnits reads an amount as the destination does.
func (s Schema) minorUnits(value gjson.Result, currency string) (minor int64, ok bool) {
	decimals := 0
	if s.layout.MainUnits {
		decimals = s.amounts.Decimals(currency)
	}
	minor, err := document.MinorUnits(value, decimals)
	return minor, err == nil
}

func (s Schema) moneyText(value gjson.Result, currency string) (text, note string) {
	minor, ok := s.minorUnits(value, currency)
	switch {
	case strings.Contains(value.Raw, "[hidden"), value.Raw == "0":
		return textOf(value), ""
	case !ok:
		return textOf(value), "not readable as money"
	case currency == "" && s.layout.MainUnits:
		return textOf(value), "currency not known"
	case currency == "":
		return textOf(value), "in the smallest unit, such as cents, of a currency that is not known"
	}
	return money.Format(minor, currency, s.amounts.Decimals(currency)), ""
}

// moneyToEdit is the saved text wherever that is in the main unit already, or cannot be put in it.
func (s Schema) moneyToEdit(value gjson.Result, currency string) string {
	if minor, ok := s.minorUnits(value, currency); ok && currency != "" && !s.layout.MainUnits {
		return money.Decimal(minor, s.amounts.Decimals(currency))
	}
	return textOf(value)
}

// writeMoney returns an amount's JSON in the currency that the form now names. Under a new currency the old figure
// could mean the old number of cents or the old number of euros, so the person has to say which.
func (s Schema) writeMoney(in Input, typed, currency string) (string, error) {
	touched := typed != in.Shown
	wasBare := in.currency == "" && !s.layout.MainUnits
	relabels := currency != in.currency && in.Shown != "" && (wasBare || in.currency != "" && !touched)
	hasSign := strings.ContainsFunc(typed, func(r rune) bool { return unicode.IsLetter(r) || unicode.Is(unicode.Sc, r) })
	switch {
	case !touched && !relabels:
		return in.value.Raw, nil
	case currency == "":
		return "", errors.New("needs a currency: give its three-letter code, such as EUR")
	case relabels && (!touched || !hasSign):
		return "", fmt.Errorf("is not converted when the currency changes. Type it anew with its currency, such as %s", s.sample(currency))
	}
	decimals := s.amounts.Decimals(currency)
	minor, err := money.ParseTyped(typed, currency, decimals)
	if errors.Is(err, money.ErrOtherSign) {
		return "", fmt.Errorf("%w. For another currency, change the Currency field too", err)
	}
	if err != nil {
		return "", err
	}
	if minor == 0 && isAmong(in.path, s.layout.Amount) {
		return "", errors.New("must be more than zero")
	}
	text := strconv.FormatInt(minor, 10)
	if s.layout.MainUnits {
		text = money.Decimal(minor, decimals)
	}
	if in.asString {
		return quoted(text), nil
	}
	return text, nil
}

func (s Schema) sample(currency string) string {
	return money.Decimal(4990, s.amounts.Decimals(currency)) + " " + currency
}
