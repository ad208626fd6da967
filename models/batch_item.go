package models

import (
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/money"
	"recovery-inbox/internal/rules"
)

// ItemResult says what a batch has made of one operation.
type ItemResult string

// The results. The first three are not final.
const (
	ItemUnseen   ItemResult = "unseen" // the preview has yet to look at it
	ItemWaiting  ItemResult = "waiting"
	ItemStarted  ItemResult = "started"
	ItemDone     ItemResult = "done"
	ItemFound    ItemResult = "found" // the provider had the effect, so nothing was sent
	ItemProposed ItemResult = "proposed"
	ItemFailed   ItemResult = "failed"
	ItemSkipped  ItemResult = "skipped"
)

// ItemResults lists the results in the order that pages show them.
func ItemResults() []ItemResult {
	return []ItemResult{ItemFailed, ItemDone, ItemFound, ItemProposed, ItemStarted, ItemWaiting, ItemSkipped, ItemUnseen}
}

// BatchItem is one operation in a batch.
type BatchItem struct {
	BatchID     uuid.UUID `gorm:"primaryKey"`
	Position    int       `gorm:"primaryKey;autoIncrement:false"`
	OperationID uuid.UUID
	Destination string

	// From Amount to TakesOver is what the preview showed, to which the run is held.
	Amount    *int64
	Currency  string
	Decimals  int
	OwnerID   *rules.UserID
	Basis     string
	Proposes  bool
	TakesOver bool

	// Seq is the operation's newest event when its turn began.
	Seq    rules.Seq
	Result ItemResult
	// Why is shared with the other items of its group; Detail is its own.
	Why, Detail string
	ProposalID  *uuid.UUID

	Operation *Operation
}

// ItemFilter selects some of a batch's items. Fields that are zero select all.
type ItemFilter struct {
	Result ItemResult
	Why    string
	// After is the position at which the previous page ended.
	After int
}

// ItemsOf starts a query for the items of a batch.
func ItemsOf(db *gorm.DB, batch uuid.UUID) *gorm.DB {
	return db.Model(&BatchItem{}).Where("batch_id = ?", batch)
}

// BatchItems returns items in their order, by keyset.
func BatchItems(db *gorm.DB, batch uuid.UUID, filter ItemFilter, limit int) ([]BatchItem, error) {
	return All[BatchItem](ItemsOf(db, batch).Where(&BatchItem{Result: filter.Result, Why: filter.Why}).Where("position > ?", filter.After).
		Preload("Operation").Order("position").Limit(limit))
}

// Selection names operations in one of three ways: by their ids, as those of an earlier batch, or else by the filter.
type Selection struct {
	IDs    []uuid.UUID
	Batch  uuid.UUID
	Filter Filter
}

// Apply starts a query for the selected operations.
func (s Selection) Apply(db *gorm.DB) *gorm.DB {
	switch {
	case len(s.IDs) > 0:
		return db.Table("operations").Where("id IN ?", s.IDs)
	case s.Batch != uuid.Nil:
		return db.Table("operations").Where("id IN (SELECT operation_id FROM batch_items WHERE batch_id = ?)", s.Batch)
	}
	return s.Filter.Apply(db)
}

// Count returns how many operations are selected, but counts no further than the limit.
func (s Selection) Count(db *gorm.DB, limit int) (int, error) {
	var count int
	err := db.Raw("SELECT count(*) FROM (?) chosen", s.Apply(db).Select("1").Limit(limit)).Scan(&count).Error
	return count, err
}

// MadeByBatch is a condition on proposals.
const MadeByBatch = "EXISTS (SELECT FROM batch_items WHERE proposal_id = proposals.id AND result = 'proposed')"

// IsStillProposed is the condition on an item that its proposal waits.
const IsStillProposed = "result = 'proposed' AND proposal_id IN (SELECT id FROM proposals WHERE status = 'pending')"

// StillProposed narrows a query of items to those whose proposal waits.
func StillProposed(items *gorm.DB) *gorm.DB {
	return items.Where(IsStillProposed)
}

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
