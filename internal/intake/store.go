package intake

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/models"
)

// tryLockQuarantined holds an open report until the transaction ends. It is false if the report is closed or held.
func tryLockQuarantined(tx *gorm.DB, id uuid.UUID) (bool, error) {
	var locked bool
	err := tx.Raw(`SELECT pg_try_advisory_xact_lock(hashtextextended(?, 0))`, "quarantine "+id.String()).Scan(&locked).Error
	if err != nil || !locked {
		return false, err
	}
	report, err := models.QuarantinedByID(tx, id)
	return report.Status == models.QuarantineOpen, err
}

// countRedelivery counts one more delivery of a token's open report, or returns ErrNotFound.
func countRedelivery(tx *gorm.DB, token int64, digest string, now time.Time) (uuid.UUID, error) {
	row, err := models.One[struct{ ID uuid.UUID }](tx.Raw(`
		UPDATE quarantined_reports SET deliveries = deliveries + 1, last_at = ?
		WHERE token_id = ? AND digest = ? AND closed_at IS NULL RETURNING id`, now, token, digest))
	return row.ID, err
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

// leaveToPeople says that a report which was passed on has been read, and has a fault.
func leaveToPeople(db *gorm.DB, id uuid.UUID, fault string) error {
	return db.Model(&models.QuarantinedReport{ID: id}).Updates(map[string]any{"fault": fault, "unread_for": nil}).Error
}
