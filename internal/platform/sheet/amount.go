package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"recovery-inbox/internal/platform/money"
)

var (
	// A currency's sign or code may stand on either side.
	amountShape = regexp.MustCompile(`^\+?([\p{Sc}\p{L}]{0,4}|\p{L}{2,3}\.)\+?([\d.,]*\d)([\p{Sc}\p{L}]{0,4}|\p{L}{1,3}\.)$`)
	grouped     = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(_\d{2,3})*_\d{3})$`)
	twoMeanings = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	scientific  = regexp.MustCompile(`^\d(?:[.,](\d+))?[Ee]([+-]?\d{1,2})$`)
	// floatNoise is how a program prints 19.99.
	floatNoise = regexp.MustCompile(`^\d{1,12}\.\d{4,20}$`)
	// strayGap is a space or an apostrophe that separates no group of three digits, and noCents the dash of 30,-.
	strayGap = regexp.MustCompile(`\d[ \x{a0}\x{202f}'’]+(\d{1,2}|\d{4,})(\D|$)`)
	noCents  = regexp.MustCompile(`(\d)[.,][-–—]{1,2}`)
	spacing  = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "\u200e", "", "\u200f", "", "'", "", "’", "")
)

// Amounts reads a column of money in major units. Show it every cell with Learn first:
// the text 1.234 means what the rest of its column shows it to mean.
type Amounts struct {
	// Default is the currency where neither the row, the cell nor the heading names one.
	Default string

	headingSign  string
	semicolons   bool
	point, comma bool
}

// Money is an amount as it was understood.
type Money struct {
	Minor    int64
	Currency string
	// ByDefault is set if nothing but the default gave the currency.
	ByDefault bool
	// Doubt is what a person should know of how it was read. It completes "the amount", and is usually empty.
	Doubt string
}

// Amounts returns a reader for the column at this position, which may be zero.
func (s *Sheet) Amounts(position int, defaultCurrency string) *Amounts {
	amounts := &Amounts{Default: defaultCurrency, semicolons: s.semicolons}
	if position > 0 {
		amounts.headingSign = ReadHeading(s.Header[position-1]).Currency
	}
	return amounts
}

// Learn notes which decimal mark a cell proves, if any.
func (a *Amounts) Learn(cell Cell) {
	if cell.kind != textCell {
		return
	}
	cell, _ = cell.Unsigned()
	if match := shapeOf(cell); match != nil {
		mark := provenMark(match[2])
		a.point, a.comma = a.point || mark == ".", a.comma || mark == ","
	}
}

// Read returns a cell's amount, in the currency that its row states if it states one.
func (a *Amounts) Read(cell Cell, stated string, decimals func(code string) int) (read Money, err error) {
	digits, marked, err := splitAmount(cell)
	if err != nil {
		return read, err
	}
	if marked.sign == "" {
		marked.sign = a.headingSign
	} else if stated == "" && a.headingSign != "" {
		stated = mark{sign: a.headingSign}.currency()
	}
	if read.Currency, err = marked.settle(cell, stated, a.Default); err != nil {
		return read, err
	}
	read.ByDefault = stated == "" && marked.currency() == ""
	if stated == "" && a.Default != "" && read.Currency != a.Default {
		read.Doubt = fmt.Sprintf("is in %s, as it is marked, and not in the default currency", read.Currency)
	}
	places := decimals(read.Currency)
	var doubt string
	if cell.kind == textCell {
		if digits, doubt, err = a.plainDigits(cell.Text, digits, places == 0 && (marked.sign != "" || !a.semicolons)); err != nil {
			return read, err
		}
	} else if _, fraction, _ := strings.Cut(digits, "."); cell.format.decimals != anyDecimals && len(fraction) > cell.format.decimals {
		doubt = fmt.Sprintf("is %s, which the sheet shows rounded", digits)
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	switch {
	case len(strings.TrimRight(fraction, "0")) > places:
		return read, errorf("is %s, and %s has %d decimals; enter what is to be paid, or put ROUND(…, %d) around its formula", digits, read.Currency, places, places)
	case len(strings.TrimLeft(whole, "0"))+places > significantDigits:
		return read, errorf("%q is too large", cell.Text)
	}
	read.Doubt = cmp.Or(doubt, read.Doubt)
	read.Minor, err = money.Parse(digits, places)
	return read, err
}

// shapeOf matches amountShape, also in the wide digits of a Japanese keyboard.
func shapeOf(cell Cell) []string {
	text := width.Fold.String(cell.Text)
	if strayGap.MatchString(text) {
		return nil
	}
	return amountShape.FindStringSubmatch(spacing.Replace(noCents.ReplaceAllString(text, "$1")))
}

// splitAmount parts the digits from the currency that the text or the format shows.
func splitAmount(cell Cell) (digits string, _ mark, _ error) {
	_, negative := cell.Unsigned()
	switch {
	case cell.flaw != "":
		return "", mark{}, cell.flaw
	case cell.kind == dateCell:
		return "", mark{}, errorf("is the date or time %s, which a spreadsheet may have made of it; format the cell as a number and enter it again", cell.Text)
	case negative:
		return "", mark{}, errorf("%q is not a positive amount; enter what is to be paid, without a sign", cell.Text)
	case cell.kind == numberCell && cell.format.distorts != "":
		return "", mark{}, errorf("holds %s, which is shown %s; format the cell as a plain number, and check it", cell.number, cell.format.distorts)
	case cell.kind == numberCell:
		return cell.number, mark{cell.format.sign, cell.format.locale}, nil
	case scientific.MatchString(cell.Text):
		return cell.Text, mark{}, nil
	}
	match := shapeOf(cell)
	if match == nil {
		return "", mark{}, errorf("%q is not a positive amount; enter one such as 30.00", cell.Text)
	}
	return match[2], mark{sign: match[1] + match[3]}, nil
}

// plainDigits rewrites an amount that was given as text with a decimal point and no separators.
// commaGroups says that a lone comma before three digits can only separate thousands.
func (a *Amounts) plainDigits(text, digits string, commaGroups bool) (plain, doubt string, _ error) {
	if match := scientific.FindStringSubmatch(digits); match != nil {
		if number(match[2]) > len(match[1]) {
			return "", "", errorf("%q was rounded by a spreadsheet and may have lost digits; export it again as a plain number", text)
		}
		exact, _ := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
		return plainNumber(exact), fmt.Sprintf("is written %s, which may be rounded", text), nil
	}
	if floatNoise.MatchString(digits) {
		exact, _ := strconv.ParseFloat(digits, 64)
		return plainNumber(exact), "", nil
	}
	mark := provenMark(digits)
	switch {
	case mark != "":
	case !twoMeanings.MatchString(digits), a.point && !a.comma, commaGroups && !a.comma && strings.Contains(digits, ","):
		mark = "."
	case a.comma && !a.point:
		mark = ","
	default:
		return "", "", errorf("%q could have decimals or thousands, and its column does not show which; write it with more or fewer than three decimals, and no separator for thousands", text)
	}
	whole, fraction, _ := strings.Cut(digits, mark)
	if !grouped.MatchString(strings.ReplaceAll(whole, otherMark(mark), "_")) {
		return "", "", errorf("%q is not an amount; enter one such as 30.00", text)
	}
	if plain = cmp.Or(strings.ReplaceAll(whole, otherMark(mark), ""), "0"); fraction != "" {
		plain += "." + fraction
	}
	if twoMeanings.MatchString(digits) {
		doubt = fmt.Sprintf("is written %s, which could have decimals or thousands", text)
	}
	return plain, doubt, nil
}

// provenMark is the decimal mark under which alone the digits make sense, or empty.
func provenMark(digits string) string {
	last := strings.LastIndexAny(digits, ".,")
	switch {
	case last < 0 || twoMeanings.MatchString(digits):
		return ""
	case strings.Count(digits, digits[last:last+1]) > 1:
		return otherMark(digits[last : last+1])
	}
	return digits[last : last+1]
}

func otherMark(mark string) string {
	if mark == "." {
		return ","
	}
	return "."
}
