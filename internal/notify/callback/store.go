package callback

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/models"
)

// callbackByID returns a callback with its operation, or ErrNotFound.
func callbackByID(db *gorm.DB, id uuid.UUID) (models.Callback, error) {
	return models.One[models.Callback](db.Preload("Operation").Where("id = ?", id))
}

// firstInLine selects the callbacks that wait behind no earlier one of their operation.
const firstInLine = `status = 'waiting' AND NOT EXISTS (SELECT FROM callbacks earlier
	WHERE earlier.operation_id = callbacks.operation_id AND earlier.seq < callbacks.seq AND earlier.status = 'waiting')`

// takeCallback counts a try of the operation's next callback, if that is due, and keeps others
// from trying it until the lease ends. It returns ErrNotFound if none is due.
func takeCallback(db *gorm.DB, operation uuid.UUID, now, leaseEnd time.Time) (models.Callback, error) {
	return models.One[models.Callback](db.Raw(`UPDATE callbacks SET tries = tries + 1, next_at = ?
		WHERE operation_id = ? AND next_at <= ? AND `+firstInLine+` RETURNING *`, leaseEnd, operation, now))
}

// reviveCallbacks makes those due now that should have been tried before lostBefore, and returns their operations.
func reviveCallbacks(tx *gorm.DB, lostBefore, now time.Time, limit int) ([]uuid.UUID, error) {
	var operations []uuid.UUID
	err := tx.Raw(`UPDATE callbacks SET next_at = ? WHERE id IN (
		SELECT id FROM callbacks WHERE next_at <= ? AND `+firstInLine+` ORDER BY next_at LIMIT ?
	) RETURNING operation_id`, now, lostBefore, limit).Scan(&operations).Error
	return operations, err
}

// saveCallbackTry records a try's result. A failure does not undo a stop, or a delivery by another try.
func saveCallbackTry(db *gorm.DB, callback models.Callback) error {
	return db.Model(&callback).Where("status = 'waiting' OR ?", callback.Status == models.CallbackDelivered).
		Select("status", "next_at", "failure").Updates(&callback).Error
}

const overtaken = `EXISTS (SELECT FROM callbacks later WHERE later.operation_id = callbacks.operation_id AND later.seq > callbacks.seq)`

// stopOvertakenCallbacks ends the tries of an operation's failing callbacks whose word is no longer true.
func stopOvertakenCallbacks(db *gorm.DB, operation uuid.UUID) error {
	return db.Exec(`UPDATE callbacks SET status = 'stopped', failure = failure || ', and a later message replaced it'
		WHERE operation_id = ? AND status = 'waiting' AND failure <> '' AND `+overtaken, operation).Error
}

// requeueCallback makes a callback due now, unless its operation has a later one.
func requeueCallback(db *gorm.DB, id uuid.UUID, now time.Time) (requeued bool, err error) {
	result := db.Exec(`UPDATE callbacks SET status = 'waiting', next_at = ? WHERE id = ? AND NOT `+overtaken, now, id)
	return result.RowsAffected == 1, result.Error
}

// stopCallback ends the tries of a callback that is failing.
func stopCallback(db *gorm.DB, id uuid.UUID) (stopped bool, err error) {
	result := db.Exec("UPDATE callbacks SET status = 'stopped' WHERE id = ? AND status = 'waiting' AND failure <> ''", id)
	return result.RowsAffected == 1, result.Error
}
