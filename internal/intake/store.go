package intake

import (
	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/models"
)

// holdOpen holds a report until the transaction ends. It returns ErrSettled for one that is closed or held.
func holdOpen(tx *gorm.DB, id uuid.UUID) (report models.QuarantinedReport, err error) {
	var locked bool
	err = tx.Raw(`SELECT pg_try_advisory_xact_lock(hashtextextended(?, 0))`, "quarantine "+id.String()).Scan(&locked).Error
	if locked {
		report, err = models.QuarantinedByID(tx, id)
	}
	if err == nil && report.Status != models.QuarantineOpen {
		err = ErrSettled
	}
	return report, err
}

// closeQuarantined saves how a report ended. One that joined an erased operation is erased too.
func closeQuarantined(tx *gorm.DB, report models.QuarantinedReport) error {
	report.UnreadFor = nil
	err := tx.Omit(clause.Associations).Select("status", "closed_at", "closed_by", "reason", "operation_id", "unread_for").Updates(&report).Error
	if err != nil {
		return err
	}
	return tx.Exec(`UPDATE quarantined_reports q SET raw = NULL FROM operations o
		WHERE q.id = ? AND o.id = q.operation_id AND o.erased_at IS NOT NULL`, report.ID).Error
}
