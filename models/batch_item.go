package models

import (
	"github.com/google/uuid"
	"gorm.io/gorm"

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
	var items []BatchItem
	err := ItemsOf(db, batch).Where(&BatchItem{Result: filter.Result, Why: filter.Why}).Where("position > ?", filter.After).
		Preload("Operation").Order("position").Limit(limit).Find(&items).Error
	return items, err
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

// StillProposed narrows a query of items to those whose proposal waits.
func StillProposed(items *gorm.DB) *gorm.DB {
	return items.Where("result = 'proposed' AND proposal_id IN (SELECT id FROM proposals WHERE status = 'pending')")
}
