package auth

import (
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// PendingSignIn is a browser that was sent to the identity provider and has not come back.
type PendingSignIn struct {
	// Hash is the digest of the browser's cookie and the state together.
	Hash []byte `gorm:"primaryKey"`
	// Next is the page to return to. An address need not be valid UTF-8.
	Next      []byte
	Client    string
	ExpiresAt time.Time
}

// takePendingSignIn removes a sign-in, expired or not, and returns it, or
// ErrNotFound. Of several calls at once, one gets it.
func takePendingSignIn(db *gorm.DB, hash []byte) (PendingSignIn, error) {
	return models.One[PendingSignIn](db.Raw("DELETE FROM pending_sign_ins WHERE hash = ? RETURNING *", hash))
}

// countPendingSignIns counts the unexpired sign-ins of one client.
func countPendingSignIns(db *gorm.DB, client string, now time.Time) (int64, error) {
	var count int64
	err := db.Model(&PendingSignIn{}).Where("client = ? AND expires_at > ?", client, now).Count(&count).Error
	return count, err
}

// deleteExpiredSignIns removes the sign-ins that can no longer be finished.
func deleteExpiredSignIns(db *gorm.DB, now time.Time) error {
	return db.Where("expires_at <= ?", now).Delete(&PendingSignIn{}).Error
}

// userBySubject returns the user who is tied to this identity, disabled or not, or ErrNotFound.
func userBySubject(db *gorm.DB, issuer, subject string) (models.User, error) {
	return models.One[models.User](db.Where("issuer = ? AND subject = ? AND subject <> ''", issuer, subject))
}
