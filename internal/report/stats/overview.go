package stats

import (
	"cmp"
	"context"
	"math/big"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// Overview answers what the inbox did for the business in a period.
type Overview struct {
	Period Period
	// Recovered can be broken down by ending, and Stuck, which is as of each period's end, by cause.
	Recovered, Stuck Figure
	// Prevented counts double payments, and can be broken down by ending. Its money is what would have been paid again.
	Prevented Figure
	// PreventedFrom is set if either period reaches back to history that does not show what was prevented. It is when that ends.
	PreventedFrom *time.Time
	Days          []Day
}

// Figure is one tally for a period, and the same for the period before.
type Figure struct {
	Now, Before Tally
	// Unpriced is what a figure of money leaves out of Now, for want of an amount or a currency.
	Unpriced Count
	// uses counts the operations in each currency over the whole overview, so that its figures agree on an order.
	uses map[string]int64
}

// Overview reads the three figures. Its cost grows with the backlog, the period's days and one day's work.
func (s *Service) Overview(ctx context.Context, period Period) (Overview, error) {
	report := Overview{Period: period}
	err := s.read(ctx, func(tx *gorm.DB) error {
		now, err := readFigures(tx, period)
		if err != nil {
			return err
		}
		before, err := readFigures(tx, period.Previous())
		if err != nil {
			return err
		}
		report.Recovered, report.Stuck = moneyFigure(now.recovered, before.recovered), moneyFigure(now.stuck, before.stuck)
		report.Prevented = Figure{Now: now.prevented, Before: before.prevented}
		uses := map[string]int64{}
		for _, figure := range []*Figure{&report.Recovered, &report.Stuck, &report.Prevented} {
			figure.uses = uses
			for _, stake := range figure.Now.Stakes() {
				uses[stake.Sum.Currency] += stake.N
			}
		}
		if report.Days, err = readDays(tx, period); err != nil {
			return err
		}
		return tx.Raw("SELECT max(until) FROM unmarked_history WHERE until >= ?", before.prevented.From).Row().Scan(&report.PreventedFrom)
	})
	return report, err
}

type figures struct{ recovered, stuck, prevented Tally }

func readFigures(tx *gorm.DB, period Period) (f figures, err error) {
	var closed Tally
	if err := readMilestones(tx, period, map[Kind]*Tally{Closed: &closed}); err != nil {
		return f, err
	}
	f.recovered = closed.Only(ByResult, Recovered)
	if f.stuck, err = readTally(tx, Selection{Kind: Stuck, Before: closed.Before, Current: period.Running()}, ByCause); err != nil {
		return f, err
	}
	f.prevented, err = readTally(tx, Selection{Kind: Prevented, From: closed.From, Before: closed.Before}, ByEnding)
	return f, err
}

func moneyFigure(now, before Tally) Figure {
	return Figure{Now: now.Only(ByMoney, Priced), Before: before.Only(ByMoney, Priced), Unpriced: now.Only(ByMoney, Unpriced).Count}
}

// Change is a figure's money in one currency, in both periods.
type Change struct{ Now, Before Stake }

// Changes has each currency that either period has, the most used first.
func (f Figure) Changes() []Change {
	var changes []Change
	now, before := f.Now.Stakes(), f.Before.Stakes()
	for _, stake := range slices.Concat(now, before) {
		if !slices.ContainsFunc(changes, func(c Change) bool { return c.Now.Sum.Currency == stake.Sum.Currency }) {
			changes = append(changes, Change{stakeLike(stake, now), stakeLike(stake, before)})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		first, second := a.Now.Sum.Currency, b.Now.Sum.Currency
		return cmp.Or(cmp.Compare(f.uses[second], f.uses[first]), cmp.Compare(first, second))
	})
	return changes
}

// stakeLike returns the stake in the same currency, or else one of nothing.
func stakeLike(like Stake, stakes []Stake) Stake {
	for _, stake := range stakes {
		if stake.Sum.Currency == like.Sum.Currency {
			return stake
		}
	}
	return Stake{Sum: models.Sum{Currency: like.Sum.Currency, Decimals: like.Sum.Decimals, Minor: "0"}}
}

// Direction is +1 for more money than before, -1 for less and 0 for the same.
func (c Change) Direction() int { return c.Now.value().Cmp(c.Before.value()) }

func (s Stake) value() *big.Rat {
	minor, _ := new(big.Int).SetString(s.Sum.Minor, 10) // Stakes wrote it.
	return new(big.Rat).SetFrac(minor, powerOfTen(s.Sum.Decimals))
}
