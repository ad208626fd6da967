package auth

import (
	"errors"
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

// liveLink returns the unused, unexpired link that has the secret, or ErrBadLink.
func (s *Service) liveLink(db *gorm.DB, purpose LinkPurpose, secret string) (OneTimeLink, error) {
	link, err := models.One[OneTimeLink](db.Where("hash = ? AND purpose = ? AND expires_at > ?", digest(secret), purpose, s.now()))
	if errors.Is(err, models.ErrNotFound) {
		return link, ErrBadLink
	}
	return link, err
}

func useUpSetupLinks(db *gorm.DB) error {
	return db.Delete(&OneTimeLink{}, "purpose = ?", LinkFirstAdmin).Error
}

// deleteUserLinks withdraws a user's invitation or reset link.
func deleteUserLinks(db *gorm.DB, id rules.UserID) error {
	return db.Delete(&OneTimeLink{}, "user_id = ?", id).Error
}
