package auth

import (
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// SignInFailure is a guess at a password that was wrong, or is still being checked.
type SignInFailure struct {
	ID int64
	// Account is the digest of the typed email address, known or not.
	Account []byte
	Client  string
	At      time.Time
}

// FailureCounts is how often signing in has failed lately.
type FailureCounts struct {
	ForAccount int
	FromClient int
}

// lockSignInFailures makes guesses take turns until the transaction ends, so
// that counting them and adding one is a single step.
func lockSignInFailures(tx *gorm.DB) error {
	// Not a table lock, which would wait for autovacuum.
	return tx.Exec("SELECT pg_advisory_xact_lock('sign_in_failures'::regclass::oid::int, 0)").Error
}

// countSignInFailures counts the failures after the given time.
func countSignInFailures(db *gorm.DB, account []byte, client string, after time.Time) (FailureCounts, error) {
	return models.One[FailureCounts](db.Raw(`SELECT
		(SELECT count(*) FROM sign_in_failures WHERE account = ? AND at > ?) AS for_account,
		(SELECT count(*) FROM sign_in_failures WHERE client = ? AND at > ?) AS from_client`,
		account, after, client, after))
}

// deleteAccountFailures forgets the failures of one account.
func deleteAccountFailures(db *gorm.DB, account []byte) error {
	return db.Where("account = ?", account).Delete(&SignInFailure{}).Error
}

// deleteOldFailures forgets the failures at or before the given time.
func deleteOldFailures(db *gorm.DB, until time.Time) error {
	return db.Where("at <= ?", until).Delete(&SignInFailure{}).Error
}
