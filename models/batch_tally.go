package models

import (
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/money"
)

// ItemTally counts a batch's items. It has a line for each result, reason and currency, however many items there are.
type ItemTally []ItemLine

// ItemLine is the items that share a result, a reason and a currency.
type ItemLine struct {
	Result    ItemResult
	Why       string
	Currency  string
	Decimals  int
	Count     int
	TakenOver int
	// Amount is nil if none of them has one.
	Amount *int64
}

// ItemGroup is the items that share a result and a reason.
type ItemGroup struct {
	Result ItemResult
	Why    string
	Tally  ItemTally
}

// TallyBatch counts all of a batch's items.
func TallyBatch(db *gorm.DB, batch uuid.UUID) (ItemTally, error) {
	return TallyItems(ItemsOf(db, batch))
}

// TallyItems counts the items that a query selects.
func TallyItems(items *gorm.DB) (ItemTally, error) {
	var lines ItemTally
	// A sum of absurd amounts must not make the page fail.
	err := items.Select(`result, why, currency, decimals, count(*) AS count, count(*) FILTER (WHERE takes_over) AS taken_over,
			CASE WHEN abs(sum(amount)) < 1e17 THEN sum(amount)::bigint END AS amount`).
		Group("result, why, currency, decimals").Order("why, currency, decimals").Scan(&lines).Error
	return lines, err
}

// Of keeps the lines with one of the results.
func (t ItemTally) Of(results ...ItemResult) ItemTally {
	return slices.DeleteFunc(slices.Clone(t), func(line ItemLine) bool { return !slices.Contains(results, line.Result) })
}

// Count is the number of items.
func (t ItemTally) Count() (count int) {
	for _, line := range t {
		count += line.Count
	}
	return count
}

// TakenOver is the number of items that are, or are to be, taken from another owner.
func (t ItemTally) TakenOver() (count int) {
	for _, line := range t {
		count += line.TakenOver
	}
	return count
}

// Money is the sum in each currency, as people read it. Amounts in no known currency cannot be added up.
func (t ItemTally) Money() []string {
	var sums []ItemLine
	for _, line := range t {
		if line.Amount == nil || line.Currency == "" {
			continue
		}
		at := slices.IndexFunc(sums, func(sum ItemLine) bool { return sum.Currency == line.Currency && sum.Decimals == line.Decimals })
		if at < 0 {
			sums = append(sums, line)
		} else {
			sums[at].Amount = new(*sums[at].Amount + *line.Amount)
		}
	}
	texts := make([]string, len(sums))
	for i, sum := range sums {
		texts[i] = money.Format(*sum.Amount, sum.Currency, sum.Decimals)
	}
	return texts
}

// Groups splits the tally by result and reason.
func (t ItemTally) Groups() []ItemGroup {
	var groups []ItemGroup
	for _, result := range ItemResults() {
		for _, line := range t.Of(result) {
			if n := len(groups); n == 0 || groups[n-1].Result != result || groups[n-1].Why != line.Why {
				groups = append(groups, ItemGroup{Result: result, Why: line.Why})
			}
			last := &groups[len(groups)-1]
			last.Tally = append(last.Tally, line)
		}
	}
	return groups
}
