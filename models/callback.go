package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// CallbackStatus says how far a callback has got.
type CallbackStatus string

// The statuses of a callback.
const (
	CallbackWaiting   CallbackStatus = "waiting"
	CallbackDelivered CallbackStatus = "delivered"
	CallbackStopped   CallbackStatus = "stopped"
)

// Callback tells a workflow that its operation closed or reopened.
type Callback struct {
	ID          uuid.UUID
	OperationID uuid.UUID
	// Seq is that of the event that it tells of.
	Seq        rules.Seq
	CreatedAt  time.Time `gorm:"autoCreateTime:false"`
	State      rules.State
	Outcome    rules.Outcome
	ProviderID string
	Message    string

	Status CallbackStatus
	Tries  int
	NextAt time.Time
	// Failure says why it has not been delivered. It is empty until a try fails, and after one works.
	Failure string

	Operation *Operation `gorm:"belongsTo:true"`
}

// Path is the start of the addresses of its forms.
func (c Callback) Path() string { return "/callbacks/" + c.ID.String() }

// CallbacksOf returns an operation's callbacks, oldest first.
func CallbacksOf(db *gorm.DB, operation uuid.UUID) ([]Callback, error) {
	var callbacks []Callback
	err := db.Where("operation_id = ?", operation).Order("seq").Find(&callbacks).Error
	return callbacks, err
}

// CallbackByID returns a callback with its operation, or ErrNotFound.
func CallbackByID(db *gorm.DB, id uuid.UUID) (Callback, error) {
	return one[Callback](db.Preload("Operation").Where("id = ?", id))
}

// FailedCallbacks returns the newest of those in a status whose last try failed, and how many there are.
func FailedCallbacks(db *gorm.DB, status CallbackStatus, limit int) (callbacks []Callback, count int64, err error) {
	failed := db.Model(&Callback{}).Where("failure <> '' AND status = ?", status).Session(&gorm.Session{})
	if err = failed.Count(&count).Error; err == nil {
		err = failed.Preload("Operation").Order("created_at DESC").Limit(limit).Find(&callbacks).Error
	}
	return callbacks, count, err
}

// firstInLine selects the callbacks that wait behind no earlier one of their operation.
const firstInLine = `status = 'waiting' AND NOT EXISTS (SELECT FROM callbacks earlier
	WHERE earlier.operation_id = callbacks.operation_id AND earlier.seq < callbacks.seq AND earlier.status = 'waiting')`

// TakeCallback counts a try of the operation's next callback, if that is due, and keeps others
// from trying it until the lease ends. It returns ErrNotFound if none is due.
func TakeCallback(db *gorm.DB, operation uuid.UUID, now, leaseEnd time.Time) (Callback, error) {
	return one[Callback](db.Raw(`UPDATE callbacks SET tries = tries + 1, next_at = ?
		WHERE operation_id = ? AND next_at <= ? AND `+firstInLine+` RETURNING *`, leaseEnd, operation, now))
}

// ReviveCallbacks makes those due now that should have been tried before lostBefore, and returns their operations.
func ReviveCallbacks(tx *gorm.DB, lostBefore, now time.Time, limit int) ([]uuid.UUID, error) {
	var operations []uuid.UUID
	err := tx.Raw(`UPDATE callbacks SET next_at = ? WHERE id IN (
		SELECT id FROM callbacks WHERE next_at <= ? AND `+firstInLine+` ORDER BY next_at LIMIT ?
	) RETURNING operation_id`, now, lostBefore, limit).Scan(&operations).Error
	return operations, err
}

// SaveCallbackTry records a try's result. A failure does not undo a stop, or a delivery by another try.
func SaveCallbackTry(db *gorm.DB, callback Callback) error {
	return db.Model(&callback).Where("status = 'waiting' OR ?", callback.Status == CallbackDelivered).
		Select("status", "next_at", "failure").Updates(&callback).Error
}

const overtaken = `EXISTS (SELECT FROM callbacks later WHERE later.operation_id = callbacks.operation_id AND later.seq > callbacks.seq)`

// StopOvertakenCallbacks ends the tries of an operation's failing callbacks whose word is no longer true.
func StopOvertakenCallbacks(db *gorm.DB, operation uuid.UUID) error {
	return db.Exec(`UPDATE callbacks SET status = 'stopped', failure = failure || ', and a later message replaced it'
		WHERE operation_id = ? AND status = 'waiting' AND failure <> '' AND `+overtaken, operation).Error
}

// RequeueCallback makes a callback due now, unless its operation has a later one.
func RequeueCallback(db *gorm.DB, id uuid.UUID, now time.Time) (requeued bool, err error) {
	result := db.Exec(`UPDATE callbacks SET status = 'waiting', next_at = ? WHERE id = ? AND NOT `+overtaken, now, id)
	return result.RowsAffected == 1, result.Error
}

// StopCallback ends the tries of a callback that is failing.
func StopCallback(db *gorm.DB, id uuid.UUID) (stopped bool, err error) {
	result := db.Exec("UPDATE callbacks SET status = 'stopped' WHERE id = ? AND status = 'waiting' AND failure <> ''", id)
	return result.RowsAffected == 1, result.Error
}
