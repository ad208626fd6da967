package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/rules"
)

// BatchAction is what a batch does to each of its operations.
type BatchAction string

// The actions. The last three decide the proposals of another batch.
const (
	BatchCheck    BatchAction = "check"
	BatchRetry    BatchAction = "retry"
	BatchExclude  BatchAction = "exclude"
	BatchAssign   BatchAction = "assign"
	BatchApprove  BatchAction = "approve"
	BatchReject   BatchAction = "reject"
	BatchWithdraw BatchAction = "withdraw"
)

// BatchStatus says how far a batch has got.
type BatchStatus string

// The statuses. A stopped batch can go on; a cancelled one cannot.
const (
	BatchPreparing BatchStatus = "preparing"
	BatchPreview   BatchStatus = "preview"
	BatchExpired   BatchStatus = "expired"
	BatchRunning   BatchStatus = "running"
	BatchStopped   BatchStatus = "stopped"
	BatchCancelled BatchStatus = "cancelled"
	BatchFinished  BatchStatus = "finished"
)

// Batch is one action on a frozen set of operations.
type Batch struct {
	ID       uuid.UUID
	Action   BatchAction
	AuthorID rules.UserID
	Author   string
	// List is the query of the queue's list that the operations were chosen from.
	List string
	// SourceID names the batch whose proposals this one decides.
	SourceID   *uuid.UUID
	Reason     string
	Category   rules.Category
	AssigneeID *rules.UserID
	Assignee   string
	TakeOver   bool
	Size       int
	CreatedAt  time.Time `gorm:"autoCreateTime:false"`

	Status    BatchStatus
	StartedAt *time.Time
	EndedAt   *time.Time
	// Notice says why it waits or ended early.
	Notice string
	Trial  Trial `gorm:"serializer:json"`
	// Round is carried by the one job that may work on it.
	Round int
}

// Trial counts how a batch's sends to one destination have gone.
type Trial struct {
	Destination    string `json:"destination"`
	Worked         int    `json:"worked"`
	Failed         int    `json:"failed"`
	FailedInARow   int    `json:"failed_in_a_row"`
	DespiteFailure bool   `json:"despite_failure"`
}

// Path is the address of the batch's page.
func (b Batch) Path() string { return "/batches/" + b.ID.String() }

// ProposalsPath is the address of the page on which its proposals are decided together.
func (b Batch) ProposalsPath() string { return b.Path() + "/proposals" }

// Unconfirmed reports whether the batch is a preview, whole or in the making.
func (b Batch) Unconfirmed() bool { return b.Status == BatchPreparing || b.Status == BatchPreview }

// BatchByID returns a batch, or ErrNotFound.
func BatchByID(db *gorm.DB, id uuid.UUID) (Batch, error) { return one[Batch](db.Where("id = ?", id)) }

// LockBatch is BatchByID, and keeps the batch unchanged until the transaction ends.
func LockBatch(tx *gorm.DB, id uuid.UUID) (Batch, error) {
	return BatchByID(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), id)
}

// ListBatches returns the batches that were confirmed and the viewer's own previews, newest first.
// A page begins after the batch named, unless that is the zero id.
func ListBatches(db *gorm.DB, viewer rules.UserID, after uuid.UUID, limit int) ([]Batch, error) {
	query := db.Where("started_at IS NOT NULL OR author_id = ? AND status IN ('preparing', 'preview')", viewer)
	if after != uuid.Nil {
		query = query.Where("id < ?", after)
	}
	var batches []Batch
	err := query.Order("id DESC").Limit(limit).Find(&batches).Error
	return batches, err
}

// ExpirePreviews ends the previews made by then, and deletes the items of every preview that ended so.
func ExpirePreviews(db *gorm.DB, madeBy time.Time) error {
	return db.Exec(`
		WITH expired AS (
			UPDATE batches SET status = 'expired'
			WHERE status IN ('preparing', 'preview') AND created_at <= ? RETURNING id
		) DELETE FROM batch_items WHERE batch_id IN (SELECT id FROM expired)`, madeBy).Error
}

// DecisionsOn returns the batches that decide the source's proposals, newest first.
func DecisionsOn(db *gorm.DB, source uuid.UUID) ([]Batch, error) {
	var batches []Batch
	err := db.Where("source_id = ?", source).Order("id DESC").Find(&batches).Error
	return batches, err
}

// RunningDecision returns the batch that is deciding the source's proposals, or ErrNotFound.
func RunningDecision(db *gorm.DB, source uuid.UUID) (Batch, error) {
	return one[Batch](db.Where("source_id = ? AND status = 'running'", source))
}
