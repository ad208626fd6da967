package decide

import (
	"fmt"
	"slices"
	"time"

	"recovery-inbox/internal/rules"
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
