// Package intake reads other tools' formats, and keeps the reports that cannot be read.
package intake

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// MostOpenPerToken keeps a broken loop from filling the disk.
const MostOpenPerToken = 100

// ErrFull says that a report was not kept, because its token has MostOpenPerToken open.
var ErrFull = errors.New("the quarantine is full for this token")

var plainName = regexp.MustCompile(`^[\w.\[\]-]{1,80}$`)

// Quarantine keeps the reports that could not be read.
type Quarantine struct {
	db    *gorm.DB
	inbox *inbox.Inbox
	queue *jobs.Queue
	now   func() time.Time
}

// NewQuarantine returns a quarantine that resubmits to the inbox.
func NewQuarantine(db *gorm.DB, to *inbox.Inbox, queue *jobs.Queue, now func() time.Time) *Quarantine {
	return &Quarantine{db, to, queue, now}
}

// Keep holds a message for people, without its credentials. One that is open already is counted instead.
func (q *Quarantine) Keep(ctx context.Context, token models.Token, message Message, fault *inbox.FieldError) (id uuid.UUID, err error) {
	message = message.asMeant()
	digest := message.digest()
	err = q.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if id, err = q.countRedelivery(tx, token, digest); !errors.Is(err, models.ErrNotFound) {
			return err
		}
		open, err := models.CountQuarantined(tx.Where("token_id = ?", token.ID))
		if err != nil {
			return err
		}
		if open >= MostOpenPerToken {
			return ErrFull
		}
		id = models.NewID()
		return models.InsertQuarantined(tx, models.QuarantinedReport{
			ID: id, TokenID: token.ID, Format: message.Format, Digest: digest, Fault: forEveryone(fault), FirstAt: q.now(),
			KeyDigest: models.DigestOfKey(message.text("key")),
		}, message.fitToKeep())
	})
	if err != nil {
		return id, err
	}
	return id, q.inbox.NoteUnreadable(ctx, token, message.text("key"), id)
}

func (m Message) digest() string { return fmt.Sprintf("%s:%x", m.Format, sha256.Sum256(m.Body)) }

// countRedelivery returns models.ErrNotFound for a message that is not open, and keeps others from adding it meanwhile.
func (q *Quarantine) countRedelivery(tx *gorm.DB, token models.Token, digest string) (uuid.UUID, error) {
	if err := models.LockNames(tx, []string{fmt.Sprintf("\x00quarantine\x00%d", token.ID)}); err != nil {
		return uuid.Nil, err
	}
	return countRedelivery(tx, token.ID, digest, q.now())
}

// forEveryone words a fault for every role to see. What a garbled message has for a field's name can be any part of it.
func forEveryone(fault *inbox.FieldError) string {
	field := fault.Field
	if !plainName.MatchString(field) {
		field = "A part of it"
	}
	return destination.Shorten(field + " " + strings.TrimSuffix(fault.Problem, ".") + ".")
}
