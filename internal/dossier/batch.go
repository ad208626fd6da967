package dossier

import (
	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// listBatches returns the batches that were confirmed and the viewer's own previews, newest first.
// A page begins after the batch named, unless that is the zero id.
func listBatches(db *gorm.DB, viewer rules.UserID, after uuid.UUID, limit int) ([]models.Batch, error) {
	query := db.Where("started_at IS NOT NULL OR author_id = ? AND status IN ('preparing', 'preview')", viewer)
	if after != uuid.Nil {
		query = query.Where("id < ?", after)
	}
	var batches []models.Batch
	err := query.Order("id DESC").Limit(limit).Find(&batches).Error
	return batches, err
}

// decisionsOn returns the batches that decide the source's proposals, newest first.
func decisionsOn(db *gorm.DB, source uuid.UUID) ([]models.Batch, error) {
	var batches []models.Batch
	err := db.Where("source_id = ?", source).Order("id DESC").Find(&batches).Error
	return batches, err
}

// tallyProposals counts the items of a batch whose proposals wait.
func tallyProposals(db *gorm.DB, batch uuid.UUID) (models.ItemTally, error) {
	return models.TallyItems(models.StillProposed(models.ItemsOf(db, batch)))
}

// proposedItems pages through the items that tallyProposals counts.
func proposedItems(db *gorm.DB, batch uuid.UUID, filter models.ItemFilter, limit int) ([]models.BatchItem, error) {
	return models.BatchItems(models.StillProposed(db), batch, filter, limit)
}

// ProposingBatch is a batch with those of its proposals that wait.
type ProposingBatch struct {
	models.Batch
	Waiting models.ItemTally
}

func proposingBatchIDs(db *gorm.DB) *gorm.DB {
	return models.StillProposed(db.Model(&models.BatchItem{})).Select("batch_id")
}

func proposingBatches(db *gorm.DB, limit int) ([]ProposingBatch, error) {
	var batches []models.Batch
	err := db.Where("id IN (?)", proposingBatchIDs(db)).Order("id").Limit(limit).Find(&batches).Error
	proposing := make([]ProposingBatch, len(batches))
	for i, batch := range batches {
		proposing[i].Batch = batch
		if proposing[i].Waiting, err = tallyProposals(db, batch.ID); err != nil {
			break
		}
	}
	return proposing, err
}
