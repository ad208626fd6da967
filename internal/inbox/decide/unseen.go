package decide

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// UnseenCall says why an open operation may have made a call that its history lacks. It is empty if there is no such reason.
type UnseenCall rules.Code

const (
	mayBeLost   = UnseenCall(rules.CallMayBeLost)
	mayBeUnread = UnseenCall(rules.CallMayBeUnread)
)

// Stated is the outcome that anybody is told. The saved one stays, in case there was no such call.
func (u UnseenCall) Stated(state rules.State, outcome rules.Outcome) rules.Outcome {
	if u != "" && outcome.WithoutEffect() && !state.Closed() {
		return rules.Unknown
	}
	return outcome
}

func (f Flow) UnseenCall() UnseenCall {
	switch {
	case f.Suspected:
		return mayBeLost
	case f.unread.own:
		return mayBeUnread
	}
	return ""
}

// qualify takes back from the rules' verdict what only a whole history can show, and keeps the outcome to save.
func (c *Case) qualify(verdict rules.Verdict, history rules.History, actor rules.Actor, now time.Time) rules.Verdict {
	if c.Flow.unread.nearby {
		verdict = afterUnreadReports(verdict, now)
	}
	c.Flow.sayWhoEndsTheStop(&verdict)
	unseen := c.Flow.UnseenCall()
	c.outcomeOnRecord, verdict.Outcome = verdict.Outcome, unseen.Stated(verdict.State, verdict.Outcome)
	if verdict.Outcome == c.outcomeOnRecord {
		return verdict
	}
	verdict.Evidence.Withheld = rules.Code(unseen)
	c.putOffRepairs(verdict)
	if verdict.Actions[rules.ActionExclude].Possible() {
		history.Attempts = append(slices.Clone(history.Attempts), rules.Attempt{
			Seq: c.Seq + 1, Maker: rules.Unlisted, Revision: c.Revision().Number, RecordedAt: now, Deadline: now,
			Reply: &rules.Reply{Result: rules.ResultOpen}, ReplySeq: c.Seq + 1, RepliedAt: now,
		})
		verdict.Actions[rules.ActionExclude] = rules.Evaluate(history, c.Contract, actor, now).Actions[rules.ActionExclude]
	}
	return verdict
}

// putOffRepairs keeps the payload by which a check would find such a call.
func (c *Case) putOffRepairs(verdict rules.Verdict) {
	refusal := rules.Permission{Obstacle: rules.IsPaused, Reason: rules.Reasons{verdict.Evidence.Withheld, rules.PayloadStays}}
	if verdict.Actions[rules.ActionRevise].Possible() && !verdict.Describes {
		verdict.Actions[rules.ActionRevise] = refusal
	}
	for _, proposal := range c.Proposals {
		if standing := verdict.Proposals[proposal.ID.String()]; proposal.Ask.Repairs() && standing.Decide.Possible() {
			standing.Decide = refusal
			verdict.Proposals[proposal.ID.String()] = standing
		}
	}
}

// sayWhoEndsTheStop is for the stops that the rules take for a pause, but that nobody can resume.
func (f Flow) sayWhoEndsTheStop(verdict *rules.Verdict) {
	var wayOut rules.Reason
	switch {
	case f.Suspected:
		wayOut = rules.AdminSettlesLoss
	case f.restore.Unfinished() && len(f.Pauses) == 0:
		wayOut = rules.EndsByItself
	default:
		return
	}
	reword := func(permission rules.Permission) rules.Permission {
		if permission.Obstacle == rules.IsPaused {
			permission.Reason = rules.Reasons{permission.Reason, wayOut}
		}
		return permission
	}
	verdict.Send, verdict.Claim = reword(verdict.Send), reword(verdict.Claim)
	for action, permission := range verdict.Actions {
		verdict.Actions[action] = reword(permission)
	}
}

// doubtIfSetAsideWhileSuspected saves the doubt with an operation that closes, since a declared restore marks only open ones.
func (c *Change) doubtIfSetAsideWhileSuspected() {
	setAside := c.Verdict.State == rules.Excluded || c.Verdict.State == rules.Declined
	if !c.Flow.Suspected || !setAside || c.Saved.State.Closed() || !c.Verdict.Outcome.WithoutEffect() {
		return
	}
	attempt, revision := c.attemptTemplate(rules.Unlisted), c.Revision()
	attempt.Wire, attempt.Reference = revision.Wire, revision.Reference
	attempt.StartedAt, attempt.Deadline = new(c.ReceivedAt), c.now.Add(c.Contract.Timeout)
	c.addUnlisted(attempt, fmt.Sprint("unlisted:suspicion:", c.Seq), "attempt:maybe_lost")
	c.reconsider()
}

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
