package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

var (
	// remark is what ends a heading such as "Created (UTC)", "amount_usd" or "Amount in EUR".
	remark    = regexp.MustCompile(`^(.+?)(?: *[(\[]([^()\[\]]+)[)\]]|(?i: in)?[ _]((?i:utc|gmt)|[A-Z]{3,4}|\p{Sc})|_([a-z]{3}))$`)
	codeFirst = regexp.MustCompile(`^([A-Z]{3})[ _](.+)$`)
)

// Heading is what a column's heading says of its cells.
type Heading struct {
	// Name is the rest of it, as Name spells it.
	Name string
	// Zone is the time zone that it names, and Currency the code or the sign.
	Zone, Currency string
}

// ReadHeading takes a heading apart.
func ReadHeading(text string) Heading {
	if match := codeFirst.FindStringSubmatch(text); match != nil && isCurrencyWord(match[1]) {
		return Heading{Name: Name(match[2]), Currency: match[1]}
	}
	match := remark.FindStringSubmatch(width.Fold.String(text))
	if match == nil {
		return Heading{Name: Name(text)}
	}
	switch name, said := Name(match[1]), strings.TrimPrefix(match[2]+match[3]+match[4], "in "); {
	case isZone(said):
		return Heading{Name: name, Zone: said}
	case mark{sign: said}.currency() != "", currencySign.MatchString(said), mark{sign: said}.spelled() == "KR":
		return Heading{Name: name, Currency: said}
	case slices.Contains([]string{"txt", "dec", "int", "list", "metadata"}, Name(said)):
		// Zendesk and Stripe mark an account's own fields so.
		return Heading{Name: name}
	}
	return Heading{Name: Name(text)}
}

// Name spells a column's name without case, spaces or punctuation, so that "Payment ID" and "payment_id" are one.
func Name(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, width.Fold.String(heading))
}

// header is a row that may be the header, with how much it looks like one.
type header struct {
	line          int
	names         []string
	known, filled int
	hasRows       bool
	// rival is the line of another table's header above it, and currencies are the codes in its titles.
	rival      int
	currencies []string
}

// echoes returns a test for a row that has two of the headings, and so is a header itself.
func (h header) echoes() func(Row) bool {
	headings := map[string]bool{}
	for _, name := range h.names {
		headings[strings.ToLower(name)] = name != ""
	}
	return func(row Row) bool {
		var first string
		return slices.ContainsFunc(row.cells, func(cell Cell) bool {
			if text := strings.ToLower(cell.Text); headings[text] {
				first = cmp.Or(first, text)
				return text != first
			}
			return false
		})
	}
}

func (h header) beats(other header) bool {
	return cmp.Or(cmp.Compare(h.known, other.known), cmp.Compare(h.filled, other.filled)) > 0
}

// findHeader passes over titles and notes, which know fewer names or fill fewer cells.
// It stops at an error, and returns that with the best row above it.
func findHeader(all rows, known func(string) bool) (best header, _ error) {
	const longestHeading, namesOfATable = 500, 3
	var seen int
	var titles []string
	for row, err := range all {
		if seen++; err != nil || seen > headRows {
			return best, err
		}
		rated := header{line: row.Line, filled: row.Filled()}
		for _, cell := range row.cells {
			if len(cell.Text) > longestHeading {
				cell.Text = strings.ToValidUTF8(cell.Text[:longestHeading], "")
			}
			if rated.names = append(rated.names, cell.Text); cell.Text != "" && known(ReadHeading(cell.Text).Name) {
				rated.known++
			}
		}
		// A row of data may fill more cells than a header with a blank name, but is no better for that.
		asWide := rated.known == best.known && best.filled > 1 && len(rated.names) <= len(best.names)
		if best.hasRows = true; rated.beats(best) && !asWide {
			if rated.rival, rated.currencies = best.rival, titles; best.known >= namesOfATable {
				rated.rival = best.line
			}
			best = rated
		}
		if rated.filled <= 2 {
			titles = append(slices.Clip(titles), currenciesIn(strings.Join(rated.names, " "))...)
		}
	}
	return best, nil
}
