package refund

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

var plainNumber = regexp.MustCompile(`^\d+(?:\.(\d+))?$`)

// Spelling is how a provider takes an amount.
type Spelling int

// The spellings.
const (
	// MinorUnits is a whole number: 4990.
	MinorUnits Spelling = iota
	// ExactDecimal is a string with all the currency's decimals: "49.90".
	ExactDecimal
	// ShortDecimal may also have fewer: "49.9".
	ShortDecimal
	// AnyDecimal may also be a number, or have further zeros.
	AnyDecimal
)

// Parse reads a payload's amount as the provider would. Its error completes a sentence about the field.
func (s Spelling) Parse(value gjson.Result, decimals int) (int64, error) {
	parts := plainNumber.FindStringSubmatch(document.Text(value))
	if s == MinorUnits {
		if value.Type != gjson.Number || parts == nil || parts[1] != "" {
			return 0, errors.New("must be a whole number of minor units above zero, without quotes")
		}
		return document.MinorUnits(value, 0)
	}
	minor, err := document.MinorUnits(value, decimals)
	spelled := parts != nil && (s == AnyDecimal || value.Type == gjson.String && (len(parts[1]) == decimals || s == ShortDecimal && len(parts[1]) < decimals))
	if err != nil || !spelled {
		return 0, fmt.Errorf("must be above zero, in quotes and with %d decimals, such as %s", decimals, s.format(4990, decimals))
	}
	return minor, nil
}

// format returns JSON.
func (s Spelling) format(minor int64, decimals int) string {
	if s == MinorUnits {
		return strconv.FormatInt(minor, 10)
	}
	return strconv.Quote(money.Decimal(minor, decimals))
}

// Sum is Money for a total in the payment's currency, which is zero if it is missing.
func (p *Provider) Sum(value, currency gjson.Result) int64 {
	if amount := p.Money(value, currency); amount != nil {
		return amount.Minor
	}
	return 0
}

// Money reads an amount in what the provider says. It is nil unless both parts are readable.
func (p *Provider) Money(value, currency gjson.Result) *rules.Amount {
	code, decimals := destination.Currency(currency), 0
	if p.Shape.Spelling != MinorUnits {
		decimals = p.Amounts().Decimals(code)
	}
	minor, err := document.MinorUnits(value, decimals)
	if err != nil || code == "" {
		return nil
	}
	return &rules.Amount{Minor: minor, Currency: code}
}
