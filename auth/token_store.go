package auth

import (
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/models"
)

// insertToken adds the token and sets its ID, unless an unrevoked one has its name.
func insertToken(db *gorm.DB, token *models.Token) (added bool, err error) {
	result := db.Clauses(clause.OnConflict{DoNothing: true}).Create(token)
	return result.RowsAffected == 1, result.Error
}

// RevokeToken stops a token from working, unless it was revoked before.
func RevokeToken(db *gorm.DB, id int64, now time.Time) (revoked bool, err error) {
	result := db.Model(&models.Token{}).Where("id = ? AND revoked_at IS NULL", id).Update("revoked_at", now)
	return result.RowsAffected == 1, result.Error
}

// useToken returns the unrevoked token with this hash, or ErrNotFound. The same
// statement records the use, but only if the last one on record is older than
// the given precision, so that a busy token is not a row that all its requests
// write and wait for.
func useToken(db *gorm.DB, hash []byte, now time.Time, precision time.Duration) (models.Token, error) {
	return models.One[models.Token](db.Raw(`
		WITH used AS (
			UPDATE tokens SET last_used_at = ?
			WHERE hash = ? AND revoked_at IS NULL AND (last_used_at IS NULL OR last_used_at <= ?)
		)
		SELECT * FROM tokens WHERE hash = ? AND revoked_at IS NULL`,
		now, hash, now.Add(-precision), hash))
}
