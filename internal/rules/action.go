package rules

import (
	"slices"
)

// Action is something that a person can do to an operation.
type Action string

// The actions. Their values are the last part of their forms' addresses.
const (
	ActionHandOver   Action = "hand-over"
	ActionNote       Action = "note"
	ActionCheck      Action = "check"
	ActionReveal     Action = "reveal"
	ActionRetry      Action = "retry"
	ActionFinding    Action = "finding"
	ActionRevise     Action = "revise"
	ActionLink       Action = "link"
	ActionComplete   Action = "complete"
	ActionCompensate Action = "compensate"
	ActionResolve    Action = "resolve"
	ActionExclude    Action = "exclude"
	ActionReopen     Action = "reopen"
	// ActionWait is not among Actions, since it is no step towards an outcome. Verdict.Wait answers for it.
	ActionWait Action = "wait"
)

// Actions lists every action but ActionWait.
func Actions() []Action {
	return []Action{
		ActionHandOver, ActionNote, ActionCheck, ActionReveal, ActionRetry, ActionFinding,
		ActionRevise, ActionLink, ActionComplete, ActionCompensate, ActionResolve, ActionExclude, ActionReopen,
	}
}

// onItsMerits answers for an action whoever asks.
func (a *assessment) onItsMerits(action Action, state State) Permission {
	if action == ActionRetry && len(a.openHolds(state)) > 0 {
		// To want it sent is to call it separate, which can be settled whatever else is in the way.
		return proposes(SameWouldRepeat)
	}
	answer := a.givenPayload(action, state)
	if a.Erased && slices.Contains(needPayload, action) && answer.Obstacle != Irrelevant {
		return erased
	}
	return answer
}

func (a *assessment) givenPayload(action Action, state State) Permission {
	switch action {
	case ActionHandOver, ActionNote, ActionReveal:
		return allowed(ChangesNothing)
	case ActionCheck:
		return a.mayCheck()
	case ActionRetry:
		return a.mayRetry()
	case ActionCompensate:
		return a.mayCompensateAtAll()
	case ActionReopen:
		return a.mayReopen(state)
	default:
		return a.maySettle(action, state)
	}
}

// maySettle answers for the actions that need the operation open and no call under way.
func (a *assessment) maySettle(action Action, state State) Permission {
	if state.Closed() {
		return blocked(Irrelevant, Reasons{AlreadyClosed, ReopenFirst})
	}
	var answer Permission
	switch action {
	case ActionFinding:
		answer = a.mayRecordFinding()
	case ActionRevise:
		answer = a.mayRevise()
	case ActionLink:
		answer = onlyIf(len(a.lookalikes)+len(a.holds) > 0 && !a.hasResult(),
			allowed(LinkSendsNothing), NothingToLink)
	case ActionComplete:
		answer = onlyIf(a.contract.Manual && a.outcome != Applied, allowed(TaskIsOpen), NoOpenTask)
		if answer.Possible() && a.undoIsEarly() {
			answer = blocked(Premature, NotThroughYet)
		}
	case ActionResolve:
		answer = onlyIf(a.finished(), allowed(ShownFinished), NotShownApplied)
	default:
		answer = a.mayExclude()
	}
	if out, ok := a.obstacle(AttemptOut); ok && answer.Obstacle != Irrelevant {
		return out
	}
	return answer
}

func onlyIf(relevant bool, answer Permission, otherwise Reason) Permission {
	if !relevant {
		return blocked(Irrelevant, otherwise)
	}
	return answer
}

func (a *assessment) mayCheck() Permission {
	switch {
	case a.contract.Manual:
		return blocked(Irrelevant, TaskHasNoProvider)
	case !a.contract.Lookup.Available:
		return blocked(NoDestination, NoLookup)
	}
	return allowed(OnlyReads)
}

// mayRetry leaves who may press it to roles.go, and whether the send then goes out to maySend.
func (a *assessment) mayRetry() Permission {
	if a.mayRenewKey() {
		return proposes(FreshKeyIsNew)
	}
	if a.workflowCalls() {
		return a.mayRelease()
	}
	grave := a.obstaclesBut(waivable...)
	// The check that a retry starts with may itself prove the open attempts absent.
	byProof := len(grave) > 0 && grave[0].Obstacle == Unsettled && grave[0].From.IsZero() && a.provable()
	if byProof {
		grave = grave[1:]
	}
	if len(grave) > 0 {
		return grave[0]
	}
	if waiver, ok := a.obstacle(waivable...); ok {
		if unsettled, ok := a.obstacle(Unsettled); ok {
			return unsettled
		}
		return proposes(waiver.Reason)
	}
	if byProof {
		return allowed(SentIfProvedAbsent)
	}
	return allowed(a.whySafe())
}

func (a *assessment) mayRecordFinding() Permission {
	unsettled := a.outcome == Unknown
	unreadable := !a.contract.Lookup.Available || a.lookupFailing()
	stuck := a.outcome == Pending && unreadable || len(a.standing) == 0 && a.lookupFailing()
	if !unsettled && !stuck {
		return blocked(Irrelevant, NothingToFind)
	}
	if at := a.allSettledAt(); a.now.Before(at) {
		return blocked(Premature, Reasons{MayStillLand, WaitThenLook}).until(at)
	}
	return proposes(FindingIsSigned)
}

// mayRenewKey follows the rule that a new revision needs no attempt open and no live effect.
func (a *assessment) mayRenewKey() bool {
	_, grave := a.obstacle(IsClosed, Ineligible, NoDestination, AttemptOut, HasEffect, HasOtherUndo, Moved, HasLookalike, Unsettled, NeedsRepair, InDispute)
	return !grave && !a.compensated() && a.keySpent()
}

func (a *assessment) mayExclude() Permission {
	if a.outcome == Unknown || a.outcome == Pending || a.outcome == Mismatch {
		return proposes(a.withWhatStays(ExclusionIsSigned))
	}
	return allowed(a.withWhatStays(OutcomeKnown))
}

// withWhatStays adds that an exclusion does not stop a pending effect, or mend a wrong one.
func (a *assessment) withWhatStays(reason Reason) Reason {
	switch {
	case a.outcome == Pending:
		return Reasons{reason, PendingGoesOn}
	case a.wrong():
		return Reasons{ExclusionAccepts, reason}
	}
	return reason
}

func (a *assessment) mayReopen(state State) Permission {
	// Evidence can reopen declined work, but only an approver makes it sendable.
	unsendable := a.ineligible() && len(a.standing) == 0
	other, replaced := a.obstacle(HasOtherUndo)
	switch {
	case a.contract.FlagsOnReopening(state):
		return allowed(FlagReopens)
	case !state.Closed() && !unsendable:
		return blocked(Irrelevant, AlreadyOpen)
	case state == Excluded && replaced:
		return other
	case a.ineligible():
		return proposes(ReinstatingIsSigned)
	}
	return allowed(ReopensOnly)
}

func (a *assessment) mayWait(state State, actor Actor) Permission {
	answer := onlyIf(!state.Closed(), allowed(WaitChangesNothing), AlreadyClosed)
	return a.forActor(ActionWait, answer, actor)
}

var erased = blocked(IsClosed, PayloadErased)

var needPayload = []Action{ActionCheck, ActionReveal, ActionRetry, ActionRevise, ActionCompensate}

// suggest picks the one action that moves the operation forward most safely.
func (a *assessment) suggest(state State) Action {
	if state.Closed() || state == InFlight || state == Queued || state == AwaitingApproval {
		return ""
	}
	unchecked := a.contract.Lookup.Available && !a.checkedAfter(a.lastAttemptSeq())
	_, undoing := a.undoUnderWay()
	var candidates []Action
	switch {
	case a.Erased && a.wrong():
		return ActionExclude
	case a.Erased && (a.outcome == Unknown || a.outcome == Pending):
		return ActionFinding
	case a.wrong() && (a.canUndo() || !undoing && a.mayApologise().Possible()):
		return ActionCompensate
	case a.wrong() && undoing:
		return ""
	case a.wrong():
		return ActionExclude
	case a.finished():
		return ActionResolve
	case a.outcome.WithoutEffect() && a.stillNeeded().Obstacle != "":
		return ActionExclude
	case a.Erased:
		candidates = []Action{ActionComplete}
	case a.needsDescription():
		return ActionRevise
	case a.outcome == Pending:
		candidates = []Action{ActionCheck, ActionFinding}
	case a.lookalikeHolds(), a.waitsOnHold(state):
		return ActionLink
	case a.outcome == Unknown && a.lookupFailing() && state != Checking:
		candidates = []Action{ActionFinding, ActionCheck}
	case a.outcome == Unknown && (unchecked || a.provable() && !a.now.Before(a.allSettledAt())):
		return ActionCheck
	case a.outcome == Unknown:
		candidates = []Action{ActionRetry, ActionFinding, ActionCheck}
	case a.contract.Configured && (a.refusedAsInvalid() || a.revision.Problem != "" || a.suitsPayment().Obstacle != ""):
		candidates = []Action{ActionRevise, ActionRetry}
	default:
		candidates = []Action{ActionComplete, ActionRetry}
	}
	for _, action := range candidates {
		if answer := a.givenPayload(action, state); answer.Possible() || answer.Obstacle == IsPaused {
			return action
		}
	}
	if a.outcome == Unknown {
		return ActionFinding
	}
	return ActionExclude
}
