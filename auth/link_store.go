package auth

import (
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// LinkPurpose is the one thing that a link is good for.
type LinkPurpose string

const (
	// LinkFirstAdmin lets its holder create the first admin.
	LinkFirstAdmin LinkPurpose = "first_admin"
	// LinkPassword lets its holder choose one user's password: an invitation or a reset.
	LinkPassword LinkPurpose = "password"
)

// OneTimeLink is a secret address that works once.
type OneTimeLink struct {
	// Hash is the digest of the secret in the address.
	Hash    []byte `gorm:"primaryKey"`
	Purpose LinkPurpose
	// UserID is set for LinkPassword alone.
	UserID    *rules.UserID
	ExpiresAt time.Time
}

// liveLink returns an unused, unexpired link, or ErrNotFound.
func liveLink(db *gorm.DB, purpose LinkPurpose, hash []byte, now time.Time) (OneTimeLink, error) {
	return models.One[OneTimeLink](db.Where("hash = ? AND purpose = ? AND expires_at > ?", hash, purpose, now))
}

// deleteLinks uses up every link with this purpose.
func deleteLinks(db *gorm.DB, purpose LinkPurpose) error {
	return db.Where("purpose = ?", purpose).Delete(&OneTimeLink{}).Error
}

// deleteUserLinks withdraws a user's invitation or reset link.
func deleteUserLinks(db *gorm.DB, id rules.UserID) error {
	return db.Where("user_id = ?", id).Delete(&OneTimeLink{}).Error
}

// deleteExpiredLinks removes the links that liveLink no longer finds.
func deleteExpiredLinks(db *gorm.DB, now time.Time) error {
	return db.Where("expires_at <= ?", now).Delete(&OneTimeLink{}).Error
}
