package inbox

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Note adds a person's words to the history, and tells the colleagues whom they name. It is never stale.
func (i *Inbox) Note(ctx context.Context, command Command, note string) (*Case, error) {
	users, err := i.mentionable(ctx, note)
	if err != nil {
		return nil, err
	}
	return i.act(ctx, command, rules.ActionNote, func(c *change) error { return c.WriteNote(note, command.File != nil, users) })
}

// mentionable reads the users only for a note that may name one.
func (i *Inbox) mentionable(ctx context.Context, note string) ([]models.User, error) {
	if !strings.Contains(note, "@") {
		return nil, nil
	}
	return models.Users(i.db.WithContext(ctx))
}

// ReadMentions notes that the reader has seen the operation as the dossier has it. A later mention stays unread.
func (i *Inbox) ReadMentions(ctx context.Context, seen *Dossier, reader rules.Actor) error {
	if !slices.ContainsFunc(seen.Mentions, func(m models.Mention) bool { return m.Unread && m.UserID == reader.ID }) {
		return nil
	}
	return i.db.WithContext(ctx).Exec("UPDATE mentions SET unread = false WHERE operation_id = ? AND seq <= ? AND user_id = ?", seen.ID, seen.Seq, reader.ID).Error
}

// Attachment returns one of the operation's own, or models.ErrNotFound.
func (i *Inbox) Attachment(ctx context.Context, operation, id uuid.UUID) (models.Attachment, error) {
	all, err := models.Attachments(i.db.WithContext(ctx), operation)
	if err != nil {
		return models.Attachment{}, err
	}
	if index := slices.IndexFunc(all, func(a models.Attachment) bool { return a.ID == id }); index >= 0 {
		return all[index], nil
	}
	return models.Attachment{}, models.ErrNotFound
}

// CopyAttachment writes its content.
func (i *Inbox) CopyAttachment(ctx context.Context, file models.Attachment, to io.Writer) error {
	return file.CopyTo(i.db.WithContext(ctx), to)
}
