package dossier

import (
	"context"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Mention is a note that names the viewer.
type Mention struct {
	OperationID              uuid.UUID
	Seq                      rules.Seq
	Key, Title, CustomerName string
	At                       time.Time
	Actor, Words             string
	Unread                   bool
}

// Mentions lists a page of them: the unread first, then the newest.
func (r *Reader) Mentions(ctx context.Context, viewer rules.Actor) ([]Mention, error) {
	return models.All[Mention](r.db.WithContext(ctx).Raw(`SELECT operation_id, e.seq, key, title, customer_name, at, actor, words, unread
		FROM mentions JOIN events e USING (operation_id, seq) JOIN operations ON id = operation_id
		WHERE user_id = ? ORDER BY unread DESC, at DESC, e.seq DESC LIMIT ?`, viewer.ID, PageSize))
}

// Colleague is somebody whom the viewer can mention.
type Colleague struct {
	Name string `json:"name"`
	// Handle names them and nobody else after an @: their name, or their address if that is shared.
	Handle string `json:"handle"`
	Away   bool   `json:"away,omitempty"`
}

// Colleagues lists them by name.
func (r *Reader) Colleagues(ctx context.Context, viewer rules.Actor) ([]Colleague, error) {
	users, err := models.Users(r.db.WithContext(ctx))
	colleagues, directory := []Colleague{}, models.Directory(users)
	for index, user := range models.NamedApart(users) {
		if user.ID == viewer.ID || !user.CanSignIn() {
			continue
		}
		handle := users[index].Name
		if found := directory.Find("@" + handle); len(found) != 1 || !found[0].Sure() || found[0].Fits[0] != index {
			handle = user.Email
		}
		colleagues = append(colleagues, Colleague{user.Name, handle, user.AwayUntil != nil})
	}
	return colleagues, err
}
