package inbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	deadlineInterval = 5 * time.Second
	// remindersPerJob keeps a job short, so that a flood of deadlines takes turns with other jobs.
	remindersPerJob = 100
	// reminderLostAfter is when a reminder that was claimed but not given is due again.
	reminderLostAfter = time.Minute
	// waitersLastBy is added to the end of a wait, which sorts it after all work that does not wait.
	waitersLastBy = 100 * 365 * 24 * time.Hour
)

// watchDeadlines gives the reminders that are due. Each is marked under the operation's lock, so none is given twice.
func (i *Inbox) watchDeadlines(ctx context.Context, job jobs.WatchDeadlines) error {
	db, now := i.db.WithContext(ctx), i.now()
	failures := []error{models.EndAbsences(db, now)}
	due, err := models.ClaimReminders(db, now, now.Add(reminderLostAfter), remindersPerJob)
	for _, id := range due {
		_, err := i.edit(ctx, id, agent{}, (*change).remind)
		failures = append(failures, err)
	}
	if len(due) == remindersPerJob {
		err = db.Transaction(func(tx *gorm.DB) error { return i.queue.Add(tx, job, jobs.DefaultLane, i.now()) })
	}
	return errors.Join(append(failures, err)...)
}

// dueTimes holds the time of each reminder that is still owed. The others are zero.
type dueTimes struct{ escalation, overdue, protection, waitOver time.Time }

func (c *change) dueTimes() (due dueTimes) {
	// A call that is out may settle it in a moment, and its end asks again.
	if c.Verdict.State.Closed() || c.Verdict.State == rules.InFlight {
		return due
	}
	workflow := c.inbox.workflow(c.Workflow)
	// The moment is kept even with nobody to escalate to, since the configuration may name someone by then.
	if at := rules.EscalationTime(c.DueAt, workflow.ResolveWithin); c.EscalatedAt == nil && (workflow.EscalateTo != "" || at.After(c.now)) {
		due.escalation = at
	}
	if !c.OverdueNoticed {
		due.overdue = c.DueAt
	}
	if until := c.Verdict.ProtectedUntil.Truncate(time.Microsecond); !until.IsZero() && (c.WarnedOf == nil || !c.WarnedOf.Equal(until)) {
		due.protection = rules.ProtectionWarningTime(until, c.Contract)
	}
	if c.WaitingUntil != nil {
		due.waitOver = *c.WaitingUntil
	}
	return due
}

func (c *change) remind() error {
	c.reconsider()
	due := c.dueTimes()
	reached := func(at time.Time) bool { return !at.IsZero() && !at.After(c.now) }
	if reached(due.waitOver) {
		c.endWait("The wait is over.")
	}
	if reached(due.escalation) {
		if err := c.escalate(); err != nil {
			return err
		}
	}
	if reached(due.protection) {
		c.WarnedOf = new(c.Verdict.ProtectedUntil.Truncate(time.Microsecond))
		c.notify(models.NoticeProtectionEnds, c.standIns()...)
	}
	if reached(due.overdue) {
		return c.noticeOverdue()
	}
	return nil
}

func (c *change) escalate() error {
	email := c.inbox.workflow(c.Workflow).EscalateTo
	user, err := models.UserByEmail(c.tx, email)
	if err != nil && !errors.Is(err, models.ErrNotFound) {
		return err
	}
	c.EscalatedAt, c.EscalatedTo = &c.now, cmp.Or(user.Name, email)
	text := "Escalated to " + c.EscalatedTo + ": its deadline is near."
	if !c.now.Before(c.DueAt) {
		text = "Escalated to " + c.EscalatedTo + ": its deadline has passed."
	}
	if c.OwnerID == nil && CanOwn(user) {
		c.Assign(user.Actor())
		text += " It had no owner, and is now theirs."
	}
	c.observe(models.Event{Kind: models.EventEscalation, Text: text})
	c.notify(models.NoticeEscalated, email)
	return nil
}

// noticeOverdue tells the owner, or those who stand in, and the person whom it escalates to.
func (c *change) noticeOverdue() error {
	emails := append(c.standIns(), c.inbox.workflow(c.Workflow).EscalateTo)
	if !c.NeedsOwner() {
		owner, err := models.UserByID(c.tx, *c.OwnerID)
		if err != nil {
			return err
		}
		emails = append(emails, owner.Email)
	}
	c.OverdueNoticed = true
	c.notify(models.NoticeOverdue, distinct(emails)...)
	return nil
}

// standIns lists who hears in place of an owner who is missing or absent.
func (c *change) standIns() []string {
	if !c.NeedsOwner() {
		return nil
	}
	workflow := c.inbox.workflow(c.Workflow)
	return distinct(append([]string{workflow.EscalateTo}, workflow.Owners...))
}

func distinct(emails []string) []string {
	slices.Sort(emails)
	return slices.DeleteFunc(slices.Compact(emails), func(email string) bool { return email == "" })
}

func (c *change) deadlineRenewed() bool { return c.Saved.State.Closed() && !c.State.Closed() }

func (c *change) saveRenewedDeadline() error {
	if !c.deadlineRenewed() {
		return nil
	}
	return models.SetDeadline(c.tx, c.ID, c.DueAt)
}

// followDeadlines works out, after any change, the operation's place in the queue and its next reminder.
func (c *change) followDeadlines() {
	if c.deadlineRenewed() {
		c.DueAt = c.now.Add(c.inbox.workflow(c.Workflow).ResolveWithin)
		c.Reminders = models.Reminders{WarnedOf: c.WarnedOf}
	}
	c.interruptWait()
	switch {
	case c.WaitingUntil != nil:
		c.UrgentAt = c.WaitingUntil.Add(waitersLastBy)
	case c.ProtectedUntil != nil && c.ProtectedUntil.Before(c.DueAt):
		c.UrgentAt = *c.ProtectedUntil
	default:
		c.UrgentAt = c.DueAt
	}
	due := c.dueTimes()
	c.RemindAt = nil
	if owed := slices.DeleteFunc([]time.Time{due.escalation, due.overdue, due.protection, due.waitOver}, time.Time.IsZero); len(owed) > 0 {
		c.RemindAt = new(slices.MinFunc(owed, time.Time.Compare))
	}
}
