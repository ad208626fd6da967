package rules

import "time"

var blockedByErasure = Permission{
	Obstacle: IsClosed,
	Because:  "Its payload was erased, so the inbox can no longer send it or look for it.",
	Unblock:  "Look at the provider yourself. A new request needs a new key.",
}

var needPayload = []Action{
	ActionCheck, ActionReveal, ActionRetry, ActionFreshKey, ActionRepair,
	ActionDescribe, ActionCompensate, ActionApologise,
}

// afterErasure takes out of a verdict all that needs the payload. The outcome stays as the evidence has it.
func (v *Verdict) afterErasure(h History, c Contract, actor Actor, now time.Time) {
	// What a person may settle, and when to wake, are as for a provider that cannot be read.
	unreadable := c
	unreadable.Lookup, unreadable.Events, h.PersonOnly = Lookup{}, false, true
	blind := evaluate(h, unreadable, actor, now)
	v.Next, v.WakeAt, v.ProtectedUntil, v.Offers = Plan{}, blind.WakeAt, time.Time{}, nil
	v.Send, v.Claim = blockedByErasure, blockedByErasure
	if finding := blind.Actions[ActionFinding]; finding.Possible() {
		v.Actions[ActionFinding] = finding
	}
	for _, action := range needPayload {
		if was, ok := v.Actions[action]; ok && was.Obstacle != WrongRole && was.Obstacle != Irrelevant {
			v.Actions[action] = blockedByErasure
		}
	}
	if v.State.Closed() || v.State == AwaitingApproval {
		return
	}
	v.State, v.StoppedAtLimit = InReview, false
	switch {
	case v.Wrong:
		v.Suggested = ActionAccept
	case v.Outcome == Unknown || v.Outcome == Pending:
		v.Suggested = ActionFinding
	case v.Suggested != ActionResolve && v.Suggested != ActionComplete:
		v.Suggested = ActionExclude
	}
	v.Explanation.Detail = blockedByErasure.Because
	v.Explanation.Question = "What does " + c.Provider + " show, and is anything still owed?"
	v.Explanation.advise(v.State, v.Outcome)
}
