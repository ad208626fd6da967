package inbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const erasuresPerBatch = 200

// KeptError says why an operation's data cannot be erased now. Nothing was changed.
type KeptError struct{ Because string }

func (e *KeptError) Error() string { return e.Because }

// MayErase returns a *KeptError unless Erase would go ahead.
func (i *Inbox) MayErase(ctx context.Context, id uuid.UUID, by rules.Actor) error {
	return i.read(ctx, func(tx *gorm.DB, _ loader) error {
		_, err := i.erasable(tx, id, by, i.Now())
		return err
	})
}

// Erase removes, for good, the payloads, replies and customer details of a closed operation and its compensations.
func (i *Inbox) Erase(ctx context.Context, id uuid.UUID, by rules.Actor, reason string) error {
	if !by.HasAny(rules.Admin) {
		return &KeptError{"Only an admin can erase."}
	}
	if err := decide.CheckWords("reason", reason); err != nil {
		return err
	}
	return i.erase(ctx, id, by, strings.TrimSpace(reason), i.Now())
}

// EraseExpired erases the saved data of the operations that closed longer ago than the configuration keeps it.
func (i *Inbox) EraseExpired(ctx context.Context) error {
	if i.config.EraseAfter == 0 {
		return nil
	}
	db, before := i.db.WithContext(ctx), i.Now().Add(-i.config.EraseAfter)
	// An operation that the backup shows as closed may have been reopened since.
	if restore, err := models.LastRestore(db); err != nil || restore.InForce() {
		return err
	}
	if known, err := models.KnownIdentity(db); err != nil || known.Suspected() {
		return err
	}
	for erased := int64(erasuresPerBatch); erased == erasuresPerBatch; {
		var err error
		if erased, err = models.EraseExcludedReports(db, before, erasuresPerBatch); err != nil {
			return err
		}
	}
	// One operation that fails must not keep the others from being erased.
	var failure error
	for last := (models.Operation{}); ; {
		expired, err := models.ClosedBefore(db, before, last, erasuresPerBatch)
		if err != nil || len(expired) == 0 {
			return errors.Join(failure, err)
		}
		for _, last = range expired {
			err := i.erase(ctx, last.ID, models.TheInbox, "The retention period ended.", before)
			if _, kept := errors.AsType[*KeptError](err); !kept {
				failure = cmp.Or(failure, err)
			}
		}
	}
}

func (i *Inbox) erase(ctx context.Context, id uuid.UUID, by rules.Actor, reason string, closedBy time.Time) error {
	return i.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := models.LockFamily(tx, id); err != nil {
			return err
		}
		family, err := i.erasable(tx, id, by, closedBy)
		if err != nil {
			return err
		}
		var traces models.Traces
		for _, member := range family {
			masker, err := i.loaderIn(tx).masker(member)
			if err != nil {
				return err
			}
			traces.Add(member.Record, func(value string) bool { return string(masker([]byte(value))) != value })
		}
		now := i.Now()
		for _, member := range family {
			member.NoteErased(by, reason, now)
			if err := member.Erase(tx, traces, now); err != nil {
				return err
			}
			if err := models.Audit(tx, by, models.AuditEvent{At: now, Action: models.AuditErased, Subject: member.Key, Detail: reason}); err != nil {
				return err
			}
		}
		return nil
	})
}

// erasable returns the operation with its compensations, or a *KeptError.
func (i *Inbox) erasable(tx *gorm.DB, id uuid.UUID, by rules.Actor, closedBy time.Time) (family []*Case, err error) {
	ids, err := models.Family(tx, id)
	if err == nil && len(ids) == 0 {
		err = models.ErrNotFound
	}
	for _, memberID := range slices.Backward(ids) {
		member, err := i.loaderIn(tx).view(memberID, by)
		if err != nil {
			return nil, err
		}
		name := "The operation"
		if memberID != id {
			name = "Its compensation " + member.Name()
		} else if member.ParentID != nil {
			return nil, &KeptError{"A compensation is erased with the operation that it follows."}
		}
		if because := member.WhyKept(closedBy); because != "" {
			return nil, &KeptError{name + " " + because + "."}
		}
		family = append(family, member)
	}
	return family, err
}
