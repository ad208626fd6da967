package reconcile

import (
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// decisionByID returns a decision, or ErrNotFound.
func decisionByID(db *gorm.DB, id int64) (models.ReconciliationDecision, error) {
	return models.One[models.ReconciliationDecision](db.Where("id = ?", id))
}

// DecisionsOfRows returns the decisions that the rows mention, by id.
func DecisionsOfRows(db *gorm.DB, rows []ReconciliationRow) (map[int64]models.ReconciliationDecision, error) {
	var ids []int64
	for _, row := range rows {
		ids = append(append(ids, row.Proof.Decisions...), row.Proof.Lapsed...)
		for _, lookalike := range row.Lookalikes {
			ids = append(ids, lookalike.Decision)
		}
	}
	var found []models.ReconciliationDecision
	err := db.Where("id IN ?", ids).Find(&found).Error
	byID := map[int64]models.ReconciliationDecision{}
	for _, decision := range found {
		byID[decision.ID] = decision
	}
	return byID, err
}

// undoDecision reports false if somebody has undone it already.
func undoDecision(tx *gorm.DB, id int64, by string, at time.Time) (bool, error) {
	result := tx.Exec("UPDATE reconciliation_decisions SET undone_by = ?, undone_at = ? WHERE id = ? AND undone_at IS NULL", by, at, id)
	return result.RowsAffected == 1, result.Error
}

// decisionsVersion goes up whenever a decision is made or undone.
func decisionsVersion(db *gorm.DB) (version int64, err error) {
	err = db.Raw("SELECT count(*) + count(undone_at) FROM reconciliation_decisions").Scan(&version).Error
	return version, err
}
