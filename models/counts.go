package models

import (
	"cmp"
	"database/sql"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

// OpenCount is how many open operations share a state, an outcome, an owner, a destination, a workflow and a currency,
// and whether their owner has chosen to wait, with their money.
type OpenCount struct {
	State       rules.State
	Outcome     rules.Outcome
	OwnerID     *rules.UserID
	Destination string
	Workflow    string
	Waiting     bool
	// Absence is the owner's.
	Absence Absence
	Sum
}

// OpenCounts is the exact number of open operations, in groups.
type OpenCounts []OpenCount

// CountOpen sums the deltas that a trigger appends, which FoldCounts keeps few.
func CountOpen(db *gorm.DB) (OpenCounts, error) {
	var counts OpenCounts
	query := db.Raw(`SELECT ` + openGroup + `, sum(delta), coalesce(sum(minor), 0)::text, ` + absenceOfOwner + `
		FROM open_counts GROUP BY ` + openGroup + ` HAVING sum(delta) <> 0`)
	err := EachRow(query, func(rows *sql.Rows) error {
		var g OpenCount
		err := rows.Scan(&g.State, &g.Outcome, &g.OwnerID, &g.Destination, &g.Workflow, &g.Waiting, &g.Currency, &g.Decimals, &g.Count, &g.Minor, &g.Absence)
		counts = append(counts, g)
		return err
	})
	return counts, err
}

const openGroup = "state, outcome, owner_id, destination, workflow, waiting, currency, decimals"

// FoldCounts replaces the deltas by their sums, if there is anything to gain.
func FoldCounts(db *gorm.DB) error {
	return db.Exec(`
		WITH folded AS (
			DELETE FROM open_counts
			WHERE (SELECT count(*) > count(DISTINCT (` + openGroup + `)) FROM open_counts)
			RETURNING *
		)
		INSERT INTO open_counts (` + openGroup + `, delta, minor) SELECT ` + openGroup + `, sum(delta), sum(minor)
		FROM folded GROUP BY ` + openGroup + ` HAVING sum(delta) <> 0`).Error
}

func (group OpenCount) tabs(viewer rules.UserID) []Tab {
	tabs := []Tab{TabOpen, TabWaiting}
	if group.State.NeedsPerson() && !group.Waiting {
		tabs[1] = TabPerson
	}
	if group.OwnerID == nil || group.Absence != Present {
		tabs = append(tabs, TabUnowned)
	}
	if group.OwnerID != nil && *group.OwnerID == viewer {
		tabs = append(tabs, TabMine)
	}
	return tabs
}

// ByTab returns the number on each open tab, as this viewer sees them.
func (counts OpenCounts) ByTab(viewer rules.UserID) map[Tab]int64 {
	tabs := map[Tab]int64{}
	for _, group := range counts {
		for _, tab := range group.tabs(viewer) {
			tabs[tab] += group.Count
		}
	}
	return tabs
}

// Matching adds up the operations that the filter selects, if it asks only what the groups can tell.
func (counts OpenCounts) Matching(f Filter) (total Total, known bool) {
	byGroup := Filter{
		Tab: f.Tab, Viewer: f.Viewer, Sort: f.Sort,
		Outcome: f.Outcome, State: f.State, Destination: f.Destination, Workflow: f.Workflow, Owner: f.Owner,
	}
	if f != byGroup || f.Effective().Closed() || f.Effective() == TabAll {
		return total, false
	}
	for _, group := range counts {
		if slices.Contains(group.tabs(f.Viewer), f.Tab) && allows(f.Outcome, group.Outcome) && allows(f.State, group.State) &&
			allows(f.Destination, group.Destination) && allows(f.Workflow, group.Workflow) && allows(f.Owner, valueOf(group.OwnerID)) {
			total.Add(group.Sum)
		}
	}
	return total, true
}

func allows[T comparable](wanted, value T) bool { return cmp.Or(wanted, value) == value }

// AnyOwnedBy reports whether the user has open work.
func (counts OpenCounts) AnyOwnedBy(user rules.UserID) bool { return counts.ByTab(user)[TabMine] > 0 }

// Tally is a number of operations, with the filter that lists exactly those.
type Tally struct {
	Filter Filter
	Count  int64
}

// Sum is the money of some operations in one currency.
type Sum struct {
	Currency string
	Decimals int
	// Minor is a whole number as text, since a sum can pass what an int64 holds.
	Minor string
	Count int64
}

// Money is the sum as people read it.
func (s Sum) Money() string { return money.FormatSum(s.Minor, s.Currency, s.Decimals) }

// Stake is the operation's MoneyAtStake, to be added up.
func (p Progress) Stake() Sum {
	if p.paidIsAtStake() {
		return Sum{Currency: p.PaidCurrency, Decimals: p.PaidDecimals, Minor: strconv.FormatInt(*p.Paid, 10), Count: 1}
	}
	return Sum{Currency: p.Currency, Decimals: p.Decimals, Minor: strconv.FormatInt(valueOf(p.Amount), 10), Count: 1}
}

// Total is a number of operations, and their money in each currency.
type Total struct {
	Count int64
	// Sums are in the order of their currencies.
	Sums []Sum
	// Partial is set if the sums leave out an amount whose currency is not known.
	Partial bool
}

// Add never mixes currencies. Providers disagree on some currencies' decimals, so a sum is in the finest unit among its parts.
func (t *Total) Add(part Sum) {
	t.Count += part.Count
	if part.Currency == "" || part.Minor == "0" {
		t.Partial = t.Partial || part.Minor != "0"
		return
	}
	at, found := slices.BinarySearchFunc(t.Sums, part, func(a, b Sum) int { return cmp.Compare(a.Currency, b.Currency) })
	if !found {
		t.Sums = slices.Insert(t.Sums, at, part)
		return
	}
	sum := t.Sums[at]
	finest := max(sum.Decimals, part.Decimals)
	t.Sums[at] = Sum{part.Currency, finest, new(big.Int).Add(sum.in(finest), part.in(finest)).String(), sum.Count + part.Count}
}

func (s Sum) in(decimals int) *big.Int {
	minor, _ := new(big.Int).SetString(s.Minor+strings.Repeat("0", decimals-s.Decimals), 10)
	return minor
}

// TotalOf reads every operation that the filter selects.
func TotalOf(db *gorm.DB, filter Filter) (total Total, err error) {
	parts, err := All[Sum](filter.Apply(db).Group("1, 2").Select(`CASE WHEN ` + paidIsAtStakeSQL + ` THEN paid_currency ELSE currency END AS currency,
		CASE WHEN ` + paidIsAtStakeSQL + ` THEN paid_decimals ELSE decimals END AS decimals,
		coalesce(sum(CASE WHEN ` + paidIsAtStakeSQL + ` THEN paid ELSE amount END), 0)::text AS minor, count(*)`))
	for _, part := range parts {
		total.Add(part)
	}
	return total, err
}

// UnknownMoney is what operations with an unknown outcome may or may not have moved.
type UnknownMoney struct {
	Tally
	Sums []Sum
	// Unpriced counts those that are in no sum, for want of an amount or a currency.
	Unpriced int64
}

// Read counts and adds up the operations that the filter selects.
func (u *UnknownMoney) Read(tx *gorm.DB, filter Filter) error {
	u.Filter = filter
	if err := filter.Apply(tx).Count(&u.Count).Error; err != nil {
		return err
	}
	// Providers disagree on some currencies' decimals, so each sum is in the finest unit among its parts.
	priced := filter.Apply(tx).Where("amount IS NOT NULL AND currency <> ''").
		Select("currency, amount, decimals, max(decimals) OVER (PARTITION BY currency) AS finest")
	err := tx.Table("(?) AS priced", priced).Group("currency, finest").Order("currency").
		Select("currency, finest AS decimals, round(sum(amount * 10::numeric ^ (finest - decimals)))::text AS minor, count(*)").
		Scan(&u.Sums).Error
	u.Unpriced = u.Count
	for _, sum := range u.Sums {
		u.Unpriced -= sum.Count
	}
	return err
}
