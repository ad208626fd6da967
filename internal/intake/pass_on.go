package intake

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

const passedOn = "Nothing is wrong with it. It waits for a replica with the current settings, which takes it in by itself."

// PassOn keeps a report for another replica to read, since the settings say what its replies mean.
// The quarantine's limit does not hold, because nobody has to act. Until it is read, nothing is sent where it may have paid.
func (q *Quarantine) PassOn(ctx context.Context, token models.Token, message Message) (uuid.UUID, error) {
	return q.keep(ctx, token, message, func(tx *gorm.DB, report *models.QuarantinedReport) error {
		report.Fault, report.UnreadFor = passedOn, new(message.text("destination"))
		return q.queue.Add(tx, jobs.TakeInReport{Report: report.ID}, jobs.DefaultLane, q.now())
	})
}

// TakeIn delivers a report that was passed on, as the workflow's own word. One that cannot be read stays for people.
func (q *Quarantine) TakeIn(ctx context.Context, id uuid.UUID, deliver Deliver) error {
	var token models.Token
	var message Message
	err := q.close(ctx, id, models.TheInbox, models.AuditQuarantineResubmitted, func(tx *gorm.DB, report *models.QuarantinedReport) (err error) {
		token, message.Format = report.Token, report.Format
		if message.Body, err = models.QuarantinedBytes(tx, id); err != nil {
			return err
		}
		result, err := deliver(ctx, q.inbox, token, message, false)
		// The operation has noted the conflict, as it does for any report.
		if conflict, ok := errors.AsType[*inbox.ConflictError](err); ok {
			result = conflict.Case
		} else if err != nil {
			return err
		}
		report.Status, report.OperationID = models.QuarantineResubmitted, &result.ID
		return nil
	})
	fault, unreadable := errors.AsType[*inbox.FieldError](err)
	switch {
	case errors.Is(err, ErrSettled):
		// Whoever holds it may yet let go, and sends would wait for it for ever.
		if report, err := models.QuarantinedByID(q.db.WithContext(ctx), id); err != nil || report.UnreadFor == nil {
			return err
		}
		return jobs.ErrElsewhere
	case errors.Is(err, decide.ErrNotPermitted):
		fault = &inbox.FieldError{Field: "destination", Problem: "is not one of the token's"}
	case errors.Is(err, decide.ErrKeyTaken):
		fault = &inbox.FieldError{Field: "key", Problem: "is in use outside the token's destinations"}
	case !unreadable:
		return err
	}
	leftToPeople := map[string]any{"fault": forEveryone(fault), "unread_for": nil}
	if err := q.db.WithContext(ctx).Model(&models.QuarantinedReport{ID: id}).Updates(leftToPeople).Error; err != nil {
		return err
	}
	return q.inbox.NoteUnreadable(ctx, token, message.text("key"), id)
}
