package auth

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// tokenPrefix lets people and secret scanners recognise a leaked token.
	tokenPrefix = "rinbox_"
	// lastUsePrecision is how stale the recorded use of a token or session may be.
	lastUsePrecision = time.Minute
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

// RevokeToken stops a token from working, at once and for good. Revoking it
// again does nothing.
func (s *Service) RevokeToken(ctx context.Context, by rules.Actor, id int64) error {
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

// Authenticate returns the token with this bearer secret, or ErrBadToken. Requests that wait at the same moment
// share one query. It begins after each of them has, so a token that was revoked before is refused.
func (s *Service) Authenticate(ctx context.Context, secret string) (models.Token, error) {
	asked := &bearer{hash: digest(secret)}
	if err := s.bearers.Join(ctx, asked); err != nil {
		return models.Token{}, err
	}
	return asked.token, asked.err
}

type bearer struct {
	hash  []byte
	token models.Token
	err   error
}

// findTokens also records their use, but at most once in lastUsePrecision,
// so that a busy token is not a row that all its requests write and wait for.
func (s *Service) findTokens(ctx context.Context, bearers []*bearer) {
	var hashes []string
	for _, asked := range bearers {
		hashes = append(hashes, `"\\x`+hex.EncodeToString(asked.hash)+`"`)
	}
	now, array := s.now(), "{"+strings.Join(slices.Compact(hashes), ",")+"}"
	// One of the bearers may be a monitor, which must not wait behind the API.
	tokens, err := models.All[models.Token](s.db.WithContext(postgres.For(ctx, postgres.People)).Raw(`
		WITH used AS (
			UPDATE tokens SET last_used_at = ? WHERE id = ANY(ARRAY(
				SELECT id FROM tokens WHERE hash = ANY(?) AND revoked_at IS NULL AND (last_used_at IS NULL OR last_used_at <= ?)
				FOR NO KEY UPDATE SKIP LOCKED))
		)
		SELECT * FROM tokens WHERE hash = ANY(?) AND revoked_at IS NULL`,
		now, array, now.Add(-lastUsePrecision), array))
	for _, asked := range bearers {
		if index := slices.IndexFunc(tokens, func(token models.Token) bool { return bytes.Equal(token.Hash, asked.hash) }); index >= 0 && err == nil {
			asked.token = tokens[index]
		} else {
			asked.err = cmp.Or(err, ErrBadToken)
		}
	}
}
