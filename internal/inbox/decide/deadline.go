package decide

import (
	"cmp"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// dueTimes holds the time of each reminder that is still owed. The others are zero.
type dueTimes struct{ escalation, overdue, protection, waitOver time.Time }

func (c *Change) dueTimes() (due dueTimes) {
	// A call that is out may settle it in a moment, and its end asks again.
	if c.Verdict.State.Closed() || c.Verdict.State == rules.InFlight {
		return due
	}
	workflow := c.catalog.Workflow(c.Workflow)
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

func (c *Change) escalate(senior models.User) {
	email := c.catalog.Workflow(c.Workflow).EscalateTo
	c.EscalatedAt, c.EscalatedTo = &c.now, cmp.Or(senior.Name, email)
	event := c.event("escalation:near", c.EscalatedTo)
	if !c.now.Before(c.DueAt) {
		event = c.event("escalation:overdue", c.EscalatedTo)
	}
	if c.OwnerID == nil && CanOwn(senior) {
		c.Assign(senior.Actor())
		event.Sentence.And("escalation:assigned")
	}
	c.observe(event)
	c.notify(models.NoticeEscalated, email)
}

// noticeOverdue tells the owner, or those who stand in, and the person whom it escalates to.
func (c *Change) noticeOverdue() {
	emails := append(c.standIns(), c.catalog.Workflow(c.Workflow).EscalateTo)
	if !c.NeedsOwner() {
		emails = append(emails, c.OwnerEmail)
	}
	c.OverdueNoticed = true
	c.notify(models.NoticeOverdue, distinct(emails)...)
}

// standIns lists who hears in place of an owner who is missing or absent.
func (c *Change) standIns() []string {
	if !c.NeedsOwner() {
		return nil
	}
	workflow := c.catalog.Workflow(c.Workflow)
	return distinct(append([]string{workflow.EscalateTo}, workflow.Owners...))
}

// followDeadlines works out, after any change, the operation's place in the queue and its next reminder.
func (c *Change) followDeadlines() {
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

// waitersLastBy is added to the end of a wait, which sorts it after all work that does not wait.
const waitersLastBy = 100 * 365 * 24 * time.Hour

// Remind gives the reminders that are due. Senior is the user whom the workflow escalates to, or zero.
func (c *Change) Remind(senior models.User) {
	due := c.dueTimes()
	reached := func(at time.Time) bool { return !at.IsZero() && !at.After(c.now) }
	if reached(due.waitOver) {
		c.endWait("wait:over")
	}
	if reached(due.escalation) {
		c.escalate(senior)
	}
	if reached(due.protection) {
		c.WarnedOf = new(c.Verdict.ProtectedUntil.Truncate(time.Microsecond))
		c.notify(models.NoticeProtectionEnds, c.standIns()...)
	}
	if reached(due.overdue) {
		c.noticeOverdue()
	}
}

// renewDeadlineIfReopened comes before the verdict is saved, since the rules read the deadline.
func (c *Change) renewDeadlineIfReopened() {
	if c.Saved.State.Closed() && !c.Verdict.State.Closed() {
		c.DueAt = c.now.Add(c.catalog.Workflow(c.Workflow).ResolveWithin)
		c.Reminders = models.Reminders{WarnedOf: c.WarnedOf}
		c.reconsider()
	}
}

// longestWait keeps a slip in the year from hiding an operation for good.
const longestWait = 90 * 24 * time.Hour

// interruptWait ends a wait that this change has overtaken. A note, or a check that finds nothing new, does not.
func (c *Change) interruptWait() {
	switch {
	case c.WaitingUntil == nil || c.Saved.WaitingUntil == nil:
	case c.State.Closed():
		c.WaitingUntil, c.WaitingFor = nil, ""
	case *c.OwnerID != *c.Saved.OwnerID:
		c.WaitingUntil, c.WaitingFor = nil, ""
		c.observe(c.event("wait:new_owner"))
	case c.Verdict.Version != c.versionFound || c.Outcome != c.Saved.Outcome:
		c.endWait("wait:news")
	}
}

func (c *Change) endWait(code rules.Code) {
	c.WaitingUntil, c.WaitingFor = nil, ""
	c.observe(c.event(code))
	if c.by.ID != *c.OwnerID {
		c.notify(models.NoticeWaitOver, c.standIns()...)
	}
}

// Wait puts an operation off until a time, or until its evidence changes. Its age, its
// deadline, its warnings and whatever the inbox does by itself all go on.
func (c *Change) Wait(until time.Time, reason string) error {
	c.record(c.event("wait:began", until.Format(models.TimeLayout)).Saying(reason))
	c.WaitingUntil, c.WaitingFor = new(until.UTC().Truncate(time.Microsecond)), c.lastWords()
	return CheckWait(until, reason, c.now)
}

// CheckWait returns the FieldError that Wait would give, if any.
func CheckWait(until time.Time, reason string, now time.Time) error {
	switch ahead := until.Sub(now); {
	case ahead <= 0:
		return invalid("date", "must be in the future")
	case ahead > longestWait:
		return invalid("date", "must be within 90 days")
	}
	return CheckWords("reason", reason)
}

// StopWaiting brings an operation back early. It does nothing to one that is back already.
func (c *Change) StopWaiting() error {
	if c.WaitingUntil != nil {
		c.WaitingUntil, c.WaitingFor = nil, ""
		c.record(c.event("wait:stopped"))
	}
	return nil
}
