package models

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// Tables is PostgreSQL as the use cases read it, inside a transaction or outside one. Its methods are those of inbox.Tables.
type Tables struct{ DB *gorm.DB }

// Operation is OperationByID.
func (t Tables) Operation(id uuid.UUID) (Operation, error) { return OperationByID(t.DB, id) }

// OperationID returns ErrNotFound for a key that has not arrived.
func (t Tables) OperationID(key string) (uuid.UUID, error) {
	found, err := One[struct{ ID uuid.UUID }](t.DB.Raw("SELECT id FROM operations WHERE key = ?", key))
	return found.ID, err
}

// Overdue returns operations whose attempt is past its deadline, and those whose job should have run by lostBefore.
func (t Tables) Overdue(now, lostBefore time.Time, limit int) (ids []uuid.UUID, err error) {
	err = t.DB.Raw(`
		(SELECT id FROM operations WHERE closed_at IS NULL AND state = 'in_flight' AND wake_at <= @now LIMIT @limit)
		UNION
		(SELECT id FROM operations WHERE wake_at <= @lost ORDER BY wake_at LIMIT @limit)`,
		map[string]any{"now": now, "lost": lostBefore, "limit": limit}).Scan(&ids).Error
	return ids, err
}

// Contents returns, by id, an operation's contents as they arrived, secret ones too.
func (t Tables) Contents(operation uuid.UUID, ids []uuid.UUID) (map[uuid.UUID][]byte, error) {
	return openAll(t.DB.Where("operation_id = ? AND id IN ?", operation, ids))
}

// Lock makes transactions that share a name take turns. With shareFlow, no pause starts or ends
// and no suspension ends until this one does.
func (t Tables) Lock(names []string, shareFlow bool) error {
	if !shareFlow {
		return LockNames(t.DB, names)
	}
	return t.DB.Exec("SELECT count(pg_advisory_xact_lock(id)), pg_advisory_xact_lock_shared"+FlowLock+
		" FROM unnest(CAST(? AS bigint[])) id", lockIDs(names)).Error
}

// Users returns those of the addresses' users that exist, in the order given.
func (t Tables) Users(emails []string) (users []User, err error) {
	if len(emails) > 0 {
		err = t.DB.Where("email IN ?", emails).Find(&users).Error
	}
	slices.SortFunc(users, func(a, b User) int { return slices.Index(emails, a.Email) - slices.Index(emails, b.Email) })
	return users, err
}

// User is UserByID.
func (t Tables) User(id rules.UserID) (User, error) { return UserByID(t.DB, id) }

// HasIdentifier reports whether the operation has been saved with the identifier.
func (t Tables) HasIdentifier(identifier Identifier) (bool, error) {
	count, err := Count(t.DB.Model(&Identifier{}).Where(&identifier))
	return count > 0, err
}
