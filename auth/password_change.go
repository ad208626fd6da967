package auth

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// errLinked keeps a password from becoming a way round the identity provider.
var errLinked = invalid("", "This user signs in by single sign-on. Unlink them before giving them a password")

// SetPassword replaces a user's password, signs them out everywhere and forgets
// their failed sign-ins.
func (s *Service) SetPassword(ctx context.Context, by rules.Actor, id rules.UserID, password string) error {
	_, err := s.replacePassword(ctx, id, password, func(tx *gorm.DB, user models.User) error {
		return s.audit(tx, by, models.AuditPasswordSet, user.Email, "")
	})
	return err
}

// ChangePassword is SetPassword for one's own. A wrong current password counts
// as a failed sign-in, so it returns FieldErrors or ErrThrottled.
func (s *Service) ChangePassword(ctx context.Context, by rules.Actor, present, password, client string) (models.User, error) {
	wrong := invalid("current", "Your current password is not right")
	checked, err := s.CheckPassword(ctx, by.Email, present, client)
	if errors.Is(err, ErrWrongCredentials) {
		return models.User{}, refuse(wrong, checkPassword(password))
	}
	if err != nil {
		return models.User{}, err
	}
	return s.replacePassword(ctx, by.ID, password, func(tx *gorm.DB, user models.User) error {
		// A reset that came in between must not be undone by the password that it replaced.
		if !samePassword(user, checked) {
			return wrong
		}
		return s.audit(tx, by, models.AuditPasswordChanged, user.Email, "")
	})
}

// replacePassword calls permit under the lock, before it changes anything.
func (s *Service) replacePassword(
	ctx context.Context, id rules.UserID, password string, permit func(*gorm.DB, models.User) error,
) (changed models.User, err error) {
	if err := refuse(checkPassword(password)); err != nil {
		return changed, err
	}
	hash, err := s.hashPassword(ctx, password)
	if err != nil {
		return changed, err
	}
	err = s.changeUser(ctx, id, func(tx *gorm.DB, user *models.User) error {
		if err := permit(tx, *user); err != nil {
			return err
		}
		if user.Linked() {
			return errLinked
		}
		user.PasswordHash = &hash
		changed = *user
		if err := shutOut(tx, id); err != nil {
			return err
		}
		return deleteAccountFailures(tx, accountKey(user.Email))
	})
	return changed, err
}
