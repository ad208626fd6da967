package inbox

import (
	"context"
	"strings"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// longestWait keeps a slip in the year from hiding an operation for good.
const longestWait = 90 * 24 * time.Hour

// Wait puts an operation off until a time, or until its evidence changes. Its age, its
// deadline, its warnings and whatever the inbox does by itself all go on.
func (i *Inbox) Wait(ctx context.Context, command Command, until time.Time, reason string) (*Case, error) {
	return i.changeWait(ctx, command, func(c *change) error {
		if err := i.CheckWait(until, reason); err != nil {
			return err
		}
		c.WaitingUntil, c.WaitingFor = new(until.UTC().Truncate(time.Microsecond)), strings.TrimSpace(reason)
		c.record(models.Event{
			Kind: models.EventWait, Text: "Chose to wait until " + until.Format(models.TimeLayout) + ".", Words: c.WaitingFor,
		})
		return nil
	})
}

// CheckWait returns the FieldError that Wait would give, if any.
func (i *Inbox) CheckWait(until time.Time, reason string) error {
	switch ahead := until.Sub(i.now()); {
	case ahead <= 0:
		return invalid("date", "must be in the future")
	case ahead > longestWait:
		return invalid("date", "must be within 90 days")
	}
	return CheckWords("reason", reason)
}

// StopWaiting brings an operation back early. It does nothing to one that is back already.
func (i *Inbox) StopWaiting(ctx context.Context, command Command) (*Case, error) {
	return i.changeWait(ctx, command, func(c *change) error {
		if c.WaitingUntil != nil {
			c.WaitingUntil, c.WaitingFor = nil, ""
			c.record(models.Event{Kind: models.EventWait, Text: "Stopped waiting."})
		}
		return nil
	})
}

func (i *Inbox) changeWait(ctx context.Context, command Command, do func(*change) error) (*Case, error) {
	return i.edit(ctx, command.Operation, person(command.Actor), func(c *change) error {
		if err := c.permit(rules.ActionWait, c.Verdict.Wait, command.Seen); err != nil {
			return err
		}
		return do(c)
	})
}

// interruptWait ends a wait that this change has overtaken. A note, or a check that finds nothing new, does not.
func (c *change) interruptWait() {
	switch {
	case c.WaitingUntil == nil || c.Saved.WaitingUntil == nil:
	case c.State.Closed():
		c.WaitingUntil, c.WaitingFor = nil, ""
	case *c.OwnerID != *c.Saved.OwnerID:
		c.WaitingUntil, c.WaitingFor = nil, ""
		c.observe(models.Event{Kind: models.EventWait, Text: "The wait ended: it has a new owner."})
	case c.Verdict.Version != c.versionFound || c.Outcome != c.Saved.Outcome:
		c.endWait("The wait ended early: there is something new.")
	}
}

func (c *change) endWait(text string) {
	c.WaitingUntil, c.WaitingFor = nil, ""
	c.observe(models.Event{Kind: models.EventWait, Text: text})
	if c.by.ID != *c.OwnerID {
		c.notify(models.NoticeWaitOver, c.standIns()...)
	}
}
