package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// tokenPrefix lets people and secret scanners recognise a leaked token.
	tokenPrefix = "rinbox_"
	// lastUsePrecision is how stale the recorded use of a token or session may be.
	lastUsePrecision = time.Minute
	// tokenLease is how long a replica relies on having read a token.
	tokenLease = 200 * time.Millisecond
)

// ErrBadToken means that a bearer secret is unknown or revoked.
var ErrBadToken = errors.New("the token is unknown or revoked")

// ErrNoToken is the ErrBadToken of a request that brings no bearer secret.
var ErrNoToken = fmt.Errorf("no bearer token: %w", ErrBadToken)

// AddToken creates a token and returns its secret, which cannot be had again.
// Naming destinations limits it to them. Bad input is FieldErrors.
func (s *Service) AddToken(ctx context.Context, by rules.Actor, name string, reportOnly bool, destinations ...string) (string, error) {
	if err := refuse(checkName(name), checkDestinations(destinations)); err != nil {
		return "", err
	}
	secret, hash := newSecret(tokenPrefix)
	token := models.Token{Name: strings.TrimSpace(name), Hash: hash, ReportOnly: reportOnly, CreatedAt: s.now()}
	detail := "full access"
	if reportOnly {
		detail = "report only"
	}
	if len(destinations) > 0 {
		token.Destinations = slices.Compact(slices.Sorted(slices.Values(destinations)))
		detail += ", limited to " + strings.Join(token.Destinations, ", ")
	}
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := insertNew(tx, &token, invalid("name", "A token with this name is in use: choose another name, or revoke it first")); err != nil {
			return err
		}
		return s.audit(tx, by, models.AuditTokenAdded, token.Name, detail)
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// checkDestinations accepts names that are not configured, since work can be claimed and reported for those too.
func checkDestinations(names []string) FieldErrors {
	for _, name := range names {
		if name == "" || name != strings.TrimSpace(name) || !isPlainText(name) || utf8.RuneCountInString(name) > maxNameLength {
			return invalid("destination", "Name each destination in plain text of 1 to %d characters, with no space around it", maxNameLength)
		}
	}
	return nil
}

// RevokeToken stops a token from working, for good. It returns once no replica has a lease on it. Revoking it again does nothing.
func (s *Service) RevokeToken(ctx context.Context, by rules.Actor, id int64) error {
	defer time.Sleep(tokenLease)
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		token, err := models.TokenByID(tx, id)
		if err != nil {
			return err
		}
		if revoked := tx.Model(&token).Where("revoked_at IS NULL").Update("revoked_at", s.now()); revoked.RowsAffected == 0 {
			return revoked.Error
		}
		return s.audit(tx, by, models.AuditTokenRevoked, token.Name, "")
	})
}

// AuthenticateHeader is Authenticate for the value of an Authorization header.
func (s *Service) AuthenticateHeader(ctx context.Context, header string) (models.Token, error) {
	scheme, secret, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return models.Token{}, ErrNoToken
	}
	return s.Authenticate(ctx, strings.TrimSpace(secret))
}

// Authenticate returns the token with this bearer secret, or ErrBadToken. Its one query also records the use,
// but at most once in lastUsePrecision, so that a busy token is not a row that all its requests write and wait for.
func (s *Service) Authenticate(ctx context.Context, secret string) (models.Token, error) {
	hash, now, asked := digest(secret), s.now(), time.Now()
	if known, ok := s.leases.Load(string(hash)); ok && known.(lease).holds(now) {
		return known.(lease).token, nil
	}
	token, err := models.One[models.Token](s.db.WithContext(ctx).Raw(`
		WITH used AS (
			UPDATE tokens SET last_used_at = ?
			WHERE hash = ? AND revoked_at IS NULL AND (last_used_at IS NULL OR last_used_at <= ?)
		)
		SELECT * FROM tokens WHERE hash = ? AND revoked_at IS NULL`,
		now, hash, now.Add(-lastUsePrecision), hash))
	if errors.Is(err, models.ErrNotFound) {
		return models.Token{}, ErrBadToken
	} else if err == nil {
		s.leases.Store(string(hash), lease{token, asked})
	}
	return token, err
}

// lease spares a busy token's requests their query.
type lease struct {
	token models.Token
	// asked is by the system's clock, from before the token was read.
	asked time.Time
}

func (l lease) holds(now time.Time) bool {
	return time.Since(l.asked) < tokenLease && l.token.LastUsedAt != nil && now.Sub(*l.token.LastUsedAt) < lastUsePrecision
}
