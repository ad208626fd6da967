package auth

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// countEnabledUsers returns how many enabled users hold the role.
func countEnabledUsers(db *gorm.DB, role rules.Role) (int64, error) {
	var count int64
	err := db.Model(&models.User{}).Where("disabled_at IS NULL AND roles @> to_jsonb(?::text)", role).Count(&count).Error
	return count, err
}

// insertUser adds the user and sets their ID, unless the email address is taken.
func insertUser(db *gorm.DB, user *models.User) (added bool, err error) {
	result := db.Clauses(clause.OnConflict{DoNothing: true}).Create(user)
	return result.RowsAffected == 1, result.Error
}

// lockUser is UserByID, and keeps the user unchanged until the transaction ends.
func lockUser(tx *gorm.DB, id rules.UserID) (models.User, error) {
	return models.UserByID(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), id)
}

// lockUsers makes changes to users take turns until the transaction ends, so
// that a rule about all of them, such as "one admin remains", can be checked.
// Reads, and rows that refer to a user, do not wait.
func lockUsers(tx *gorm.DB) error {
	return tx.Exec("LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE").Error
}
