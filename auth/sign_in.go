package auth

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// FailureWindow is how long a failed sign-in counts against its account and its
// client address.
const FailureWindow = 15 * time.Minute

const (
	maxAccountFailures = 10
	// Higher, because a whole office can share one address.
	maxClientFailures = 50
	// One IPv6 subscriber can use any address in a network of this size.
	ipv6ClientBits = 64
)

var (
	// ErrWrongCredentials covers an unknown email, a wrong password and a
	// disabled user alike, so that it tells a stranger nothing.
	ErrWrongCredentials = errors.New("wrong email address or password")
	// ErrThrottled means that the password was not looked at, because of too
	// many recent failures for the account or from the client.
	ErrThrottled = errors.New("too many failed sign-ins")
)

// SignInFailure is a guess at a password that was wrong, or is still being checked.
type SignInFailure struct {
	ID int64
	// Account is the digest of the typed email address, known or not.
	Account []byte
	Client  string
	At      time.Time
}

// CheckPassword returns the enabled user with these credentials, or
// ErrWrongCredentials or ErrThrottled. The client is the caller's IP address.
func (s *Service) CheckPassword(ctx context.Context, email, password, client string) (models.User, error) {
	// Waiting first keeps a queue of honest sign-ins from counting as failures.
	release, err := s.takeHashSlot(ctx)
	if err != nil {
		return models.User{}, err
	}
	defer release()

	db := s.db.WithContext(ctx)
	if err := s.countGuess(db, email, client); err != nil {
		return models.User{}, err
	}
	user, err := models.UserByEmail(db, email)
	if err != nil && !errors.Is(err, models.ErrNotFound) {
		return models.User{}, err
	}
	matches, err := passwordMatches(password, user.PasswordHash)
	if err != nil {
		return models.User{}, err
	}
	if !matches || !user.CanSignIn() {
		// The subject stays empty for an unknown email, which may be a mistyped password.
		if err := s.audit(db, rules.Actor{}, models.AuditSignInFailed, user.Email, "from "+client); err != nil {
			return models.User{}, err
		}
		return models.User{}, ErrWrongCredentials
	}
	return user, deleteAccountFailures(db, accountKey(email))
}

// countGuess records a failure before the password is checked, so that guesses
// made at the same moment cannot all slip under the limit.
func (s *Service) countGuess(db *gorm.DB, email, client string) error {
	guess := SignInFailure{Account: accountKey(email), Client: clientKey(client), At: s.now()}
	since := guess.At.Add(-FailureWindow)
	return db.Transaction(func(tx *gorm.DB) error {
		// Guesses take turns, so that counting them and adding one is a single step. A table lock would wait for autovacuum.
		if err := tx.Exec("SELECT pg_advisory_xact_lock('sign_in_failures'::regclass::oid::int, 0)").Error; err != nil {
			return err
		}
		var failures struct{ ForAccount, FromClient int }
		err := tx.Raw(`SELECT
			(SELECT count(*) FROM sign_in_failures WHERE account = ? AND at > ?) AS for_account,
			(SELECT count(*) FROM sign_in_failures WHERE client = ? AND at > ?) AS from_client`,
			guess.Account, since, guess.Client, since).Scan(&failures).Error
		if err != nil {
			return err
		}
		if failures.ForAccount >= maxAccountFailures || failures.FromClient >= maxClientFailures {
			return ErrThrottled
		}
		return tx.Create(&guess).Error
	})
}

func accountKey(email string) []byte { return digest(models.NormalEmail(email)) }

func clientKey(client string) string {
	address, err := netip.ParseAddr(client)
	if err != nil {
		return client
	}
	if address = address.Unmap(); address.Is4() {
		return address.String()
	}
	return netip.PrefixFrom(address, ipv6ClientBits).Masked().String()
}

// deleteAccountFailures forgets the failures of one account.
func deleteAccountFailures(db *gorm.DB, account []byte) error {
	return db.Where("account = ?", account).Delete(&SignInFailure{}).Error
}
