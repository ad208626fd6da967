package auth

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// setupLifetime limits how long a link that was printed to a log is worth stealing.
const setupLifetime = 24 * time.Hour

var (
	// ErrAlreadySetUp means that an admin exists, so no setup link works any more.
	ErrAlreadySetUp = errors.New("an admin already exists")
	// ErrBadLink means that a link's secret is unknown, used or expired.
	ErrBadLink = errors.New("the link is unknown or has expired")
)

// NewSetupSecret returns a secret with which to create the first admin, or
// ErrAlreadySetUp. Earlier secrets stay good, since replicas each print one.
func (s *Service) NewSetupSecret(ctx context.Context) (string, error) {
	db := s.db.WithContext(ctx)
	if err := requireNoAdmin(db); err != nil {
		return "", err
	}
	secret, hash := newSecret("")
	link := OneTimeLink{Hash: hash, Purpose: LinkFirstAdmin, ExpiresAt: s.now().Add(setupLifetime)}
	return secret, db.Create(&link).Error
}

// CheckSetupSecret returns ErrAlreadySetUp or ErrBadLink unless SetUp would
// accept the secret. It does not use the secret up.
func (s *Service) CheckSetupSecret(ctx context.Context, secret string) error {
	return s.checkSetupSecret(s.db.WithContext(ctx), secret)
}

// SetUp creates the first admin and uses up every setup secret. Of several
// calls at once, one succeeds. After FieldErrors the secret is still good.
func (s *Service) SetUp(ctx context.Context, secret, email, name, password string) (models.User, error) {
	// Checked twice, so that a stranger cannot make us hash or lock anything.
	if err := s.CheckSetupSecret(ctx, secret); err != nil {
		return models.User{}, err
	}
	admin, err := s.prepareUser(ctx, NewUser{Email: email, Name: name, Roles: []rules.Role{rules.Admin}, Password: password})
	if err != nil {
		return models.User{}, err
	}
	err = s.withUsersLocked(ctx, func(tx *gorm.DB) error {
		if err := s.checkSetupSecret(tx, secret); err != nil {
			return err
		}
		if err := useUpSetupLinks(tx); err != nil {
			return err
		}
		return s.insertUser(tx, rules.Actor{}, &admin)
	})
	return admin, err
}

func (s *Service) checkSetupSecret(db *gorm.DB, secret string) error {
	if err := requireNoAdmin(db); err != nil {
		return err
	}
	_, err := s.liveLink(db, LinkFirstAdmin, secret)
	return err
}

func requireNoAdmin(db *gorm.DB) error {
	admins, err := countEnabledAdmins(db)
	if err == nil && admins > 0 {
		return ErrAlreadySetUp
	}
	return err
}
