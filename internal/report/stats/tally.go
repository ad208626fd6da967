package stats

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// Count is a number, with the selection that lists exactly what it counts.
type Count struct {
	Selection
	N int64
}

// Tally is a count that can be broken down. Narrowing it narrows its selection in the same step.
type Tally struct {
	Count
	lines []*line
}

// line is the facts that agree in every facet.
type line struct {
	// values is in the order of the kind's columns.
	values   []string
	count    int64
	samples  []sample
	minor    wholeNumber
	decimals int
}

// wholeNumber is a sum, which can pass what an int64 holds.
type wholeNumber struct{ big.Int }

// Scan reads it from text.
func (n *wholeNumber) Scan(value any) error { return n.UnmarshalText(fmt.Appendf(nil, "%s", value)) }

// sample stands for so many lengths of time.
type sample struct {
	length time.Duration
	weight int64
}

func (t *Tally) add(l *line) { t.lines, t.N = append(t.lines, l), t.N+l.count }

// Only is the part that has this value of the facet.
func (t Tally) Only(facet Facet, value string) Tally {
	part, position := Tally{Count: Count{Selection: t.with(facet, value)}}, t.Kind.position(facet)
	for _, l := range t.lines {
		if l.values[position] == value {
			part.add(l)
		}
	}
	return part
}

// By has a part for each value of the facet that occurs, the largest first.
func (t Tally) By(facet Facet) []Tally {
	var parts []Tally
	position, index := t.Kind.position(facet), map[string]int{}
	for _, l := range t.lines {
		value := l.values[position]
		if _, seen := index[value]; !seen {
			index[value] = len(parts)
			parts = append(parts, Tally{Count: Count{Selection: t.with(facet, value)}})
		}
		parts[index[value]].add(l)
	}
	slices.SortFunc(parts, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(b.N, a.N), cmp.Compare(a.Value(facet), b.Value(facet)))
	})
	return parts
}

// Value is what the facet has been narrowed to.
func (s Selection) Value(facet Facet) string {
	for _, condition := range s.Conditions {
		if condition.Facet == facet {
			return condition.Value
		}
	}
	return ""
}

// Spread describes lengths of time. Percentiles are by nearest rank.
type Spread struct {
	// Measured is how many lengths there are. Without any, the rest means nothing.
	Measured             int64
	Median, P90, Longest time.Duration
}

// Spread is exact for the backlog's ages. For milestones each length is the mean of its histogram bin.
func (t Tally) Spread() Spread {
	var spread Spread
	var samples []sample
	for _, l := range t.lines {
		samples = append(samples, l.samples...)
	}
	for _, s := range samples {
		spread.Measured += s.weight
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.length, b.length) })
	var shorter int64
	for _, s := range samples {
		if shorter*2 < spread.Measured {
			spread.Median = s.length
		}
		if shorter*10 < spread.Measured*9 {
			spread.P90 = s.length
		}
		spread.Longest, shorter = s.length, shorter+s.weight
	}
	return spread
}

// Stake is a tally's money in one currency.
type Stake struct {
	Count
	Sum models.Sum
}

// Stakes has one sum for each currency, by its code. Operations without an amount or a currency are in none.
func (t Tally) Stakes() []Stake {
	var stakes []Stake
	for _, part := range t.By(ByCurrency) {
		if part.Value(ByCurrency) == "" {
			continue
		}
		// Providers disagree on some currencies' decimals, so a sum is in the finest unit among its parts.
		finest := slices.MaxFunc(part.lines, func(a, b *line) int { return a.decimals - b.decimals }).decimals
		total := new(big.Int)
		for _, l := range part.lines {
			scale := powerOfTen(finest - l.decimals)
			total.Add(total, scale.Mul(scale, &l.minor.Int))
		}
		stakes = append(stakes, Stake{part.Count, models.Sum{Currency: part.Value(ByCurrency), Decimals: finest, Minor: total.String(), Count: part.N}})
	}
	slices.SortFunc(stakes, func(a, b Stake) int { return cmp.Compare(a.Sum.Currency, b.Sum.Currency) })
	return stakes
}

func powerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// readTally counts a selection and adds up its money. It can be broken down by currency, and by the facets that are named.
func readTally(tx *gorm.DB, selection Selection, facets ...Facet) (Tally, error) {
	tally, all := Tally{Count: Count{Selection: selection}}, selection.Kind.columns()
	unread := func(c column) bool {
		return c.facet != ByCurrency && c.facet != ByMoney && !slices.Contains(facets, c.facet)
	}
	read := slices.DeleteFunc(slices.Clone(all), unread)
	groups := expressions(read) + ", facts.decimals"
	query := selection.facts(tx).Group(groups).Select(groups + ", count(*), coalesce(sum(facts.amount), 0)::text")
	err := models.EachRow(query, func(rows *sql.Rows) error {
		l, values := newLine(all)
		var targets []any
		for _, c := range read {
			targets = append(targets, values[selection.Kind.position(c.facet)])
		}
		err := rows.Scan(append(targets, &l.decimals, &l.count, &l.minor)...)
		tally.add(l)
		return err
	})
	return tally, err
}

// newLine returns a line, and where to scan its facets' values.
func newLine(columns []column) (*line, []any) {
	l := &line{values: make([]string, len(columns))}
	targets := make([]any, len(columns))
	for i := range targets {
		targets[i] = &l.values[i]
	}
	return l, targets
}

func expressions(columns []column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.sql
	}
	return strings.Join(list, ", ")
}
