package batch

import (
	"context"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// expire ends the previews that are too old to confirm, and deletes their items.
func (s *Service) expire(ctx context.Context, _ jobs.ExpirePreviews) error {
	return s.db.WithContext(ctx).Exec(`
		WITH expired AS (
			UPDATE batches SET status = 'expired'
			WHERE status IN ('preparing', 'preview') AND created_at <= ? RETURNING id
		) DELETE FROM batch_items WHERE batch_id IN (SELECT id FROM expired)`, s.now().Add(-PreviewLife)).Error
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

// freezeProposals is freezeSelection for the proposals of the source that wait.
func freezeProposals(tx *gorm.DB, batch, source uuid.UUID) (int, error) {
	result := tx.Exec(`
		INSERT INTO batch_items (batch_id, position, operation_id, destination, amount, currency, decimals, proposal_id, why, result)
		SELECT ?, position, operation_id, destination, amount, currency, decimals, proposal_id, why, 'waiting' FROM (?) proposed`,
		batch, models.StillProposed(models.ItemsOf(tx, source)))
	return int(result.RowsAffected), result.Error
}
