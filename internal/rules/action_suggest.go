package rules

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
