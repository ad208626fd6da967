package batch

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// lockBatch is BatchByID, and keeps the batch unchanged until the transaction ends.
func lockBatch(tx *gorm.DB, id uuid.UUID) (models.Batch, error) {
	return models.BatchByID(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), id)
}

// expirePreviews ends the previews made by then, and deletes the items of every preview that ended so.
func expirePreviews(db *gorm.DB, madeBy time.Time) error {
	return db.Exec(`
		WITH expired AS (
			UPDATE batches SET status = 'expired'
			WHERE status IN ('preparing', 'preview') AND created_at <= ? RETURNING id
		) DELETE FROM batch_items WHERE batch_id IN (SELECT id FROM expired)`, madeBy).Error
}

// runningDecision returns the batch that is deciding the source's proposals, or ErrNotFound.
func runningDecision(db *gorm.DB, source uuid.UUID) (models.Batch, error) {
	return models.One[models.Batch](db.Where("source_id = ? AND status = 'running'", source))
}

// updateItems saves those of the items whose saved result is still the one given.
func updateItems(tx *gorm.DB, items []models.BatchItem, was models.ItemResult) error {
	for _, item := range items {
		if err := tx.Where("result = ?", was).Select("*").Omit("Operation", "OperationID").Updates(&item).Error; err != nil {
			return err
		}
	}
	return nil
}

// deleteItems forgets the set of a preview that will never run.
func deleteItems(tx *gorm.DB, batch uuid.UUID) error {
	return tx.Where("batch_id = ?", batch).Delete(&models.BatchItem{}).Error
}

// freezeSelection makes the operations a batch's items without reading them, and returns how many there are.
// Each destination's stand together, the most urgent first, so that each has a trial of its own.
func freezeSelection(tx *gorm.DB, batch uuid.UUID, selection models.Selection, limit int) (int, error) {
	chosen := selection.Apply(tx).Select("id, destination, amount, currency, decimals, urgent_at").Limit(limit)
	result := tx.Exec(`
		INSERT INTO batch_items (batch_id, position, operation_id, destination, amount, currency, decimals, result)
		SELECT ?, row_number() OVER (ORDER BY destination, urgent_at, id), id, destination, amount, currency, decimals, 'unseen'
		FROM (?) chosen`, batch, chosen)
	return int(result.RowsAffected), result.Error
}

// eventsBy returns what a person added to an operation's history after seq, oldest first.
func eventsBy(db *gorm.DB, operation uuid.UUID, actor rules.UserID, seq rules.Seq) ([]models.Event, error) {
	var events []models.Event
	err := db.Where("operation_id = ? AND seq > ? AND actor_id = ?", operation, seq, actor).Order("seq").Find(&events).Error
	return events, err
}

// freezeProposals is freezeSelection for the proposals of the source that wait.
func freezeProposals(tx *gorm.DB, batch, source uuid.UUID) (int, error) {
	result := tx.Exec(`
		INSERT INTO batch_items (batch_id, position, operation_id, destination, amount, currency, decimals, proposal_id, why, result)
		SELECT ?, position, operation_id, destination, amount, currency, decimals, proposal_id, why, 'waiting' FROM (?) proposed`,
		batch, models.StillProposed(models.ItemsOf(tx, source)))
	return int(result.RowsAffected), result.Error
}
