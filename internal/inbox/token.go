package inbox

import (
	"context"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// ViewWith is View for a workflow or an agent. An operation outside the token's destinations is models.ErrNotFound.
func (i *Inbox) ViewWith(ctx context.Context, token models.Token, id uuid.UUID) (*Case, error) {
	found, err := i.View(ctx, id, rules.Actor{})
	if err == nil && !token.Sees(found.Operation) {
		return nil, models.ErrNotFound
	}
	return found, err
}

// FindWith is ViewWith by the operation's key.
func (i *Inbox) FindWith(ctx context.Context, token models.Token, key string) (*Case, error) {
	if err := decide.CheckLabel("key", key); err != nil {
		return nil, err
	}
	known, err := models.OperationByKey(i.db.WithContext(ctx), key)
	if err != nil {
		return nil, err
	}
	return i.ViewWith(ctx, token, known.ID)
}
