package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// Reminders says what people have been told about an operation's time, and when they are next told.
type Reminders struct {
	EscalatedAt *time.Time
	// EscalatedTo is a user's name, or an email address that is no user's.
	EscalatedTo    string
	OverdueNoticed bool
	// WarnedOf is the end of protection that the owner was warned of. A fresh key has another.
	WarnedOf *time.Time
	// WaitingUntil is set for as long as the owner waits, for the reason in WaitingFor.
	WaitingUntil *time.Time
	WaitingFor   string
	RemindAt     *time.Time
}

// ClaimReminders returns operations whose reminder is due, and puts each off until retryAt. So
// replicas share the work, and one that fails or dies with its replica holds up no other.
func ClaimReminders(db *gorm.DB, now, retryAt time.Time, limit int) ([]uuid.UUID, error) {
	var ids []uuid.UUID
	err := db.Raw(`
		UPDATE operations SET remind_at = ? WHERE id = ANY(ARRAY(
			SELECT id FROM operations WHERE remind_at <= ? ORDER BY remind_at LIMIT ? FOR NO KEY UPDATE SKIP LOCKED
		)) RETURNING id`, retryAt, now, limit).Scan(&ids).Error
	return ids, err
}
