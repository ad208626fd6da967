package dossier

import (
	"context"
	"slices"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (r *Reader) Users(ctx context.Context) ([]models.User, error) {
	return models.Users(r.db.WithContext(ctx))
}

// PossibleOwners returns the users to whom work can be given.
func (r *Reader) PossibleOwners(ctx context.Context) ([]models.User, error) {
	users, err := r.Users(ctx)
	return slices.DeleteFunc(users, func(user models.User) bool { return !decide.CanOwn(user) }), err
}

func (r *Reader) User(ctx context.Context, id rules.UserID) (models.User, error) {
	return models.UserByID(r.db.WithContext(ctx), id)
}

func (r *Reader) UserByEmail(ctx context.Context, email string) (models.User, error) {
	return models.UserByEmail(r.db.WithContext(ctx), email)
}

func (r *Reader) Tokens(ctx context.Context) ([]models.Token, error) {
	return models.Tokens(r.db.WithContext(ctx))
}

func (r *Reader) Token(ctx context.Context, id int64) (models.Token, error) {
	return models.TokenByID(r.db.WithContext(ctx), id)
}

// Alerts returns the workflows that should not fall silent, and the alerts that were raised last.
func (r *Reader) Alerts(ctx context.Context) (watches []alert.Watch, recent []alert.Alert, err error) {
	if watches, err = alert.Watches(r.db.WithContext(ctx)); err == nil {
		err = r.db.WithContext(ctx).Order("created_at DESC, id DESC").Limit(PageSize).Find(&recent).Error
	}
	return watches, recent, err
}
