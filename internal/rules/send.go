package rules

import (
	"slices"
)

// findObstacles lists what stands against any send, whoever starts it, the gravest first.
// The check that must precede a send is the one clause that maySend adds.
func (a *assessment) findObstacles() []Permission {
	var found []Permission
	for _, clause := range []func() Permission{
		a.notErased, a.noCleanup, a.isOpen, a.isEligible, a.hasDestination, a.noAttemptOut, a.noLiveEffect, a.notAlreadyMade, a.noProposalWaits,
		a.noOtherUndo, a.stillNeeded, a.staysOnRoute, a.stillReplaces,
		a.noLookalike, a.isSettledOrProtected, a.restoreAccountedFor, a.isWellFormed, a.suitsPayment,
		a.hasUsableKey, a.stepsApplied, a.noRelativeHolds, a.policyAgrees, a.withinLimit, a.hasCredentials, a.notPaused,
	} {
		if answer := clause(); answer.Obstacle != "" {
			found = append(found, answer)
		}
	}
	return found
}

func (a *assessment) obstacle(kinds ...Obstacle) (Permission, bool) {
	index := slices.IndexFunc(a.obstacles, func(p Permission) bool { return slices.Contains(kinds, p.Obstacle) })
	if index < 0 {
		return Permission{}, false
	}
	return a.obstacles[index], true
}

// obstaclesBut lists the obstacles that are of none of the kinds.
func (a *assessment) obstaclesBut(kinds ...Obstacle) []Permission {
	return filter(a.obstacles, func(p Permission) bool { return !slices.Contains(kinds, p.Obstacle) })
}

func (a *assessment) maySend(actor Actor) Permission {
	if len(a.obstacles) > 0 {
		return a.obstacles[0]
	}
	if a.isStopped() {
		return a.stop()
	}
	if flow := a.flowAllows(actor); flow.Obstacle != "" {
		return flow
	}
	if !actor.IsPerson() {
		if turn, reason := a.automaticSend(); reason != nil {
			return blocked(NotAutomatic, reason)
		} else if a.now.Before(turn) {
			return blocked(NotAutomatic, NotItsTurn).until(turn)
		}
	}
	return a.checkedForThisSend()
}

// checkedForThisSend is the last clause, so its answer says why the whole send is safe.
func (a *assessment) checkedForThisSend() Permission {
	if !a.checksFirst() {
		return allowed(a.whySafe())
	}
	if a.Occasion == Browsing || len(a.recentChecks()) == 0 {
		return blocked(NotChecked, CheckMissing)
	}
	check := a.Checks[len(a.Checks)-1]
	if check.Succeeded() {
		return allowed(append(a.whySafe(), CheckFoundNothing))
	}
	if check.NothingToSeek && a.outcome == NotSent {
		return allowed(a.whySafe())
	}
	if a.findingStandsInForCheck() {
		return allowed(append(a.whySafe(), FindingStandsIn))
	}
	return blocked(NotChecked, CheckFailed{check.Failure})
}

// checksFirst reports whether the next send or claim starts with a check.
// A first one that may go without still needs it to hold the payment's currency against a limit.
func (a *assessment) checksFirst() bool {
	needsCurrency := len(a.contract.ApprovalAbove) > 0 && a.contract.ReadsPayments
	spared := a.contract.Lookup.SkipsFirst && len(a.Attempts)+len(a.Checks) == 0 && !needsCurrency
	return a.contract.Lookup.Available && !spared
}

// hasUnusedFinding reports whether a finding of absence was approved after the last attempt.
func (a *assessment) hasUnusedFinding() bool {
	finding, _ := a.lastDecision(DecidedAbsent)
	return finding.Seq > a.lastAttemptSeq()
}

// findingStandsInForCheck ends as a proposal does, because anyone may have refunded by hand since.
func (a *assessment) findingStandsInForCheck() bool {
	finding, _ := a.lastDecision(DecidedAbsent)
	return a.hasUnusedFinding() && !a.changedPayloadSince(finding.Seq) && a.now.Before(finding.At.Add(proposalLife))
}

// changedPayloadSince tells a repair, which may name another payment, from a fresh key for the same bytes.
func (h *History) changedPayloadSince(seq Seq) bool {
	earlier, _ := last(h.Revisions, func(r Revision) bool { return r.Seq < seq })
	return earlier.Wire != h.Revision().Wire
}

// whySafe adds the doubts, since a person's send releases them.
func (a *assessment) whySafe() Reasons { return append(Reasons{a.whyNoRepeat()}, a.doubtReasons()...) }

func (a *assessment) whyNoRepeat() Reason {
	switch {
	case a.outcome == NotSent:
		return NothingReached
	case len(a.open) == 0:
		return NoEarlierEffect
	case a.contract.Repeatable:
		return CannotRepeat
	default:
		return KeyProtects
	}
}

func (a *assessment) isOpen() Permission {
	if a.undone() || a.cleanedUp() {
		return blocked(IsClosed, WasUndone)
	}
	if _, replaced := a.replacement(); replaced {
		return blocked(IsClosed, WasReplaced)
	}
	if a.setAside() && !a.ineligible() {
		return blocked(IsClosed, WasExcluded)
	}
	return Permission{}
}

func (a *assessment) isEligible() Permission {
	if a.ineligible() {
		return blocked(Ineligible, WasDeclined)
	}
	return Permission{}
}

func (a *assessment) hasDestination() Permission {
	switch {
	case a.contract.Former && !a.contract.Configured:
		return blocked(NoDestination, FormerDestination)
	case !a.contract.Configured:
		return blocked(NoDestination, NotConnected)
	case a.contract.Manual:
		return blocked(Irrelevant, IsTask)
	}
	return Permission{}
}

// workflowCalls reports whether the inbox could not make the call, which its workflow has claimed.
func (a *assessment) workflowCalls() bool {
	return a.Claimed && !a.contract.Former && (!a.contract.Configured || a.contract.NoCredentials)
}

func (a *assessment) hasCredentials() Permission {
	if a.workflowCalls() {
		return blocked(WorkflowCalls, WorkflowHasCredentials)
	}
	return Permission{}
}

// noProposalWaits keeps a send from overtaking a person who has asked for something else.
func (a *assessment) noProposalWaits() Permission {
	if a.isAsked(func(Ask) bool { return true }) {
		return blocked(Proposed, ProposalWaits)
	}
	return Permission{}
}

func (a *assessment) noAttemptOut() Permission {
	if out, ok := a.attemptOut(); ok {
		return blocked(AttemptOut, CallUnderWay).until(out.Deadline)
	}
	return Permission{}
}

func (a *assessment) noLiveEffect() Permission {
	if len(a.standing) > 0 {
		return blocked(HasEffect, AlreadyThere)
	}
	if a.unconfirmed() {
		return blocked(HasEffect, SuccessUnconfirmed)
	}
	return Permission{}
}

// notAlreadyMade holds whatever a check finds: a row may add up several effects, none of which resembles it.
func (a *assessment) notAlreadyMade() Permission {
	if a.AlreadyMade {
		return blocked(WasExported, ListedInExport)
	}
	return Permission{}
}

func (a *assessment) isSettledOrProtected() Permission {
	if len(a.open) == 0 {
		return Permission{}
	}
	gap := a.keyGap()
	if gap == nil {
		return Permission{}
	}
	answer := blocked(Unsettled, Unprotected{Gap: gap, Provable: a.provable()})
	if at := a.allSettledAt(); a.now.Before(at) {
		answer.From = at
	}
	return answer
}

func (a *assessment) isWellFormed() Permission {
	if problem := a.revision.Problem; problem != "" {
		return blocked(NeedsRepair, Malformed{problem})
	}
	return Permission{}
}

// suitsPayment holds the request against what the provider has said of its payment.
func (a *assessment) suitsPayment() Permission {
	if a.otherCurrency() {
		return blocked(NeedsRepair, WrongCurrency{Asked: a.revision.Amount.Currency, Payment: a.Currency})
	}
	if checks := a.checksAfter(a.revision.Seq); len(checks) > 0 && checks[len(checks)-1].UnknownPayment && len(a.open) == 0 {
		return blocked(NeedsRepair, PaymentUnknown)
	}
	return Permission{}
}

func (a *assessment) otherCurrency() bool {
	asked := a.revision.Amount
	return asked != nil && asked.Currency != "" && a.Currency != "" && asked.Currency != a.Currency
}

func (a *assessment) hasUsableKey() Permission {
	if a.keySpent() {
		return blocked(SpentKey, FailureStored)
	}
	return Permission{}
}

func (a *assessment) stepsApplied() Permission {
	waiting := filter(a.Steps, func(s Step) bool { return s.State != Resolved })
	if ended, ok := last(waiting, func(s Step) bool {
		return s.State.Closed() && (s.Outcome != Applied || s.State == Compensated)
	}); ok {
		return blocked(StepFailed, StepEnded{ended.Key})
	}
	if reopened, ok := last(waiting, func(s Step) bool { return s.Outcome == Applied && !s.State.Closed() }); ok {
		return blocked(StepFailed, StepReopened{reopened.Key})
	}
	if missing, ok := last(waiting, Step.missing); ok && !a.DueAt.IsZero() && !a.now.Before(a.DueAt) {
		return blocked(StepFailed, StepMissing{missing.Key})
	}
	if step, ok := last(waiting, func(s Step) bool { return s.Outcome != Applied }); ok {
		return blocked(StepWaiting, StepUnapplied{step.Key})
	}
	return Permission{}
}

func (s Step) missing() bool { return s.State == "" }

func (a *assessment) notPaused() Permission {
	if len(a.Paused) > 0 {
		return blocked(IsPaused, Reasons{a.Paused, CanBeResumed})
	}
	return Permission{}
}
