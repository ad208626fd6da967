package decide

import (
	"bytes"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// unreadPoll is about as long as a current replica can take to read a report that was passed on.
const unreadPoll = time.Second

func (c *Change) addUnreadable(report uuid.UUID) {
	c.addUnlisted(c.attemptTemplate(rules.Unlisted), "unlisted:quarantine:"+report.String(), "attempt:unreadable")
}

// doubtIfReportedUnreadably is NoteUnreadable for a report that came before the operation, or at a moment when it could not be noted.
func (c *Change) doubtIfReportedUnreadably() {
	if len(c.Flow.unreadable) == 0 || c.IsUnjudged() || c.Saved.State.Closed() || c.Saved.State == rules.InFlight {
		return
	}
	if c.reconsider(); len(rules.StandingIDs(c.Verdict.Effects)) == 0 {
		for _, report := range c.Flow.unreadable {
			c.addUnreadable(report)
		}
		c.reconsider()
	}
}

// unreadReports says whether reports that a replica passed on have yet to be read.
type unreadReports struct {
	// nearby is set if one may be on the operation's payment, and own if one has its key.
	nearby, own bool
}

// noteReports never clears what an earlier read of the change found: the operation that such a report
// has become since may be missing from the survey.
func (c *Case) noteReports(stops models.Stops) {
	for _, report := range stops.Reports {
		own := bytes.Equal(report.KeyDigest, models.DigestOfKey(c.Key)) && report.Token.Sees(c.Operation)
		if report.UnreadFor == nil {
			if own {
				c.Flow.unreadable = append(c.Flow.unreadable, report.ID)
			}
			continue
		}
		_, sharesPayments := stops.Current[*report.UnreadFor]
		c.Flow.unread.own = c.Flow.unread.own || own
		c.Flow.unread.nearby = c.Flow.unread.nearby || own || sharesPayments || *report.UnreadFor == c.Destination || *report.UnreadFor == ""
	}
}

// afterUnreadReports puts off any call. The operation asks again by itself, since the wait is too short to wake a whole destination for.
func afterUnreadReports(verdict rules.Verdict, now time.Time) rules.Verdict {
	wait := rules.Permission{Obstacle: rules.Throttled, Reason: rules.ReportUnread, From: now.Add(unreadPoll)}
	if verdict.Send.Mode == rules.Allowed {
		verdict.Send = wait
	}
	if wait.Obstacle = rules.IsPaused; verdict.Claim.Mode == rules.Allowed {
		verdict.Claim = wait
	}
	if verdict.Next.Task == rules.TaskSend {
		verdict.Next.At, verdict.WakeAt = rules.Latest(verdict.Next.At, wait.From), rules.Latest(verdict.WakeAt, wait.From)
	}
	return verdict
}

// NoteResubmitted records that a report passed through a person's hands. From then on only a person
// sends the operation, also if it was known before: its history is no longer the workflow's word alone.
func (c *Change) NoteResubmitted(kept time.Time) {
	c.PersonOnly = true
	// It lay elsewhere in the inbox, and may have been taken in after a backup too.
	if c.Flow.restore.Covers(kept) && !c.surroundings.Restore.Owed && !c.hasForgotten() {
		c.addForgotten(c.now)
	}
	c.record(c.event("received:resubmitted", kept.UTC().Format(models.TimeLayout)))
}

// NoteUnreadable says that a report with the operation's key is in the quarantine.
// It may be of another call, so the operation can no longer be taken to have had no effect.
func (c *Change) NoteUnreadable(report uuid.UUID) {
	if !c.Verdict.State.Closed() && c.outcomeOnRecord.WithoutEffect() {
		c.addUnreadable(report)
	}
}
