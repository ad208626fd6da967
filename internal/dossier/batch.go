package dossier

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// tallyProposals counts the items of a batch whose proposals wait.
func tallyProposals(db *gorm.DB, batch uuid.UUID) (models.ItemTally, error) {
	return models.TallyItems(models.StillProposed(models.ItemsOf(db, batch)))
}

// ProposingBatch is a batch with those of its proposals that wait.
type ProposingBatch struct {
	models.Batch
	Waiting models.ItemTally
}

func proposingBatchIDs(db *gorm.DB) *gorm.DB {
	return models.StillProposed(db.Model(&models.BatchItem{})).Select("batch_id")
}

func proposingBatches(db *gorm.DB) ([]ProposingBatch, error) {
	batches, err := models.All[models.Batch](db.Where("id IN (?)", proposingBatchIDs(db)).Order("id").Limit(mostPendingListed))
	proposing := make([]ProposingBatch, len(batches))
	for i, batch := range batches {
		proposing[i].Batch = batch
		if proposing[i].Waiting, err = tallyProposals(db, batch.ID); err != nil {
			break
		}
	}
	return proposing, err
}

// Batch is a batch with its counts and one page of its items.
type Batch struct {
	models.Batch
	Tally models.ItemTally
	// Proposals counts the items whose proposals wait, and Decisions are the batches that decided some, newest first.
	Proposals models.ItemTally
	Decisions []models.Batch
	Filter    models.ItemFilter
	Items     Page[models.BatchItem]
}

// Batches lists those that were confirmed and the viewer's own previews, newest first. The first page is after the zero id.
func (r *Reader) Batches(ctx context.Context, viewer rules.UserID, after uuid.UUID) (Page[models.Batch], error) {
	return findPage[models.Batch](r.db.WithContext(ctx).Where("started_at IS NOT NULL OR author_id = ? AND status IN ('preparing', 'preview')", viewer).
		Where("id < ?", cmp.Or(after, uuid.Max)).Order("id DESC"))
}

// Batch lists the items that the filter selects, or only those of them whose proposals wait.
func (r *Reader) Batch(ctx context.Context, id uuid.UUID, filter models.ItemFilter, proposed bool) (batch Batch, err error) {
	db := r.db.WithContext(ctx)
	if batch.Batch, err = models.BatchByID(db, id); err != nil {
		return batch, err
	}
	if batch.Tally, err = models.TallyBatch(db, id); err != nil {
		return batch, err
	}
	if batch.Proposals, err = tallyProposals(db, id); err != nil {
		return batch, err
	}
	items := db
	if proposed {
		items = models.StillProposed(db)
		if err := db.Where("source_id = ?", id).Order("id DESC").Find(&batch.Decisions).Error; err != nil {
			return batch, err
		}
	}
	batch.Filter = filter
	batch.Items, err = pageOf(models.BatchItems(items, id, filter, PageSize+1))
	return batch, err
}
