package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// NoteUnreadable tells the operation with this key, if the token sees one, that a report of it is in the quarantine.
// The report may be of another call, so the operation can no longer be taken to have had no effect.
func (i *Inbox) NoteUnreadable(ctx context.Context, token models.Token, key string, report uuid.UUID) error {
	known, err := i.FindWith(ctx, token, key)
	if _, noKey := errors.AsType[*FieldError](err); noKey || errors.Is(err, models.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = i.edit(ctx, known.ID, agent{token: token.Name}, func(c *change) error {
		verdict := c.evaluate(rules.Actor{}, rules.Browsing, c.now)
		if !verdict.State.Closed() && verdict.Outcome.WithoutEffect() {
			c.addUnlisted(c.attemptTemplate(rules.Unlisted), "unlisted:quarantine:"+report.String(),
				"A report with this key could not be read and is in the quarantine. It may tell of another call, so one counts as unanswered.")
		}
		return nil
	})
	return err
}

// NoteResubmitted records that a report passed through a person's hands. From then on only a person
// sends the operation, also if it was known before: its history is no longer the workflow's word alone.
func (i *Inbox) NoteResubmitted(ctx context.Context, id uuid.UUID, by rules.Actor, arrived time.Time) error {
	_, err := i.edit(ctx, id, person(by), func(c *change) error {
		c.PersonOnly = true
		c.doubtIfKeptSince(arrived)
		c.record(models.Event{
			Kind: models.EventReceived,
			Text: "Corrected and resubmitted a report that had been in the quarantine since " + arrived.UTC().Format(models.TimeLayout) + ".",
		})
		return nil
	})
	return err
}
