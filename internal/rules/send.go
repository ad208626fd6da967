package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// findObstacles lists what stands against any send, whoever starts it, the gravest first.
// The check that must precede a send is the one clause that maySend adds.
func (a *assessment) findObstacles() []Permission {
	var found []Permission
	for _, clause := range []func() Permission{
		a.noCleanup, a.isOpen, a.isEligible, a.hasDestination, a.noAttemptOut, a.noLiveEffect, a.notAlreadyMade, a.noProposalWaits,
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
		if at, reason := a.automaticSend(); reason != "" || a.now.Before(at) {
			return Permission{Obstacle: NotAutomatic, Because: cmp.Or(reason, "It is not its turn yet."), From: at}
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
		return blocked(NotChecked, a.provider()+" has not been checked for this send.", "A retry checks first.")
	}
	check := a.Checks[len(a.Checks)-1]
	if check.Succeeded() {
		return allowed(a.whySafe() + " A check just before the send found nothing.")
	}
	if check.NothingToSeek && a.outcome == NotSent {
		return allowed(a.whySafe())
	}
	if a.findingStandsInForCheck() {
		return allowed(a.whySafe() + " The lookup is failing, and the approved finding allows this one send.")
	}
	return blocked(NotChecked, fmt.Sprintf("The check at %s failed: %s.", a.provider(), check.Failure),
		"Try again once it can be checked, or record what you see there for an approver to sign.")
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
func (h History) changedPayloadSince(seq Seq) bool {
	earlier, _ := last(h.Revisions, func(r Revision) bool { return r.Seq < seq })
	return earlier.Wire != h.Revision().Wire
}

func (a *assessment) whySafe() string {
	return strings.TrimSpace(a.whyNoRepeat() + " " + a.doubt())
}

func (a *assessment) whyNoRepeat() string {
	switch {
	case a.outcome == NotSent:
		return "No earlier call has reached " + a.provider() + "."
	case len(a.open) == 0:
		return "Every earlier call is known to have had no effect."
	case a.contract.Repeatable:
		return "This call cannot take effect twice."
	default:
		return fmt.Sprintf("It repeats the same request under the same key, so %s will not make a second %s.",
			a.provider(), a.noun())
	}
}

func (a *assessment) isOpen() Permission {
	if a.undone() || a.cleanedUp() {
		return blocked(IsClosed, "Its "+a.noun()+" was undone on purpose.", "A new request needs a new key.")
	}
	if _, replaced := a.replacement(); replaced {
		return blocked(IsClosed, "A replacement was approved in its place.", "Follow that one up instead.")
	}
	if a.setAside() && !a.ineligible() {
		return blocked(IsClosed, "It was excluded.", "Reopen it first.")
	}
	return Permission{}
}

func (a *assessment) isEligible() Permission {
	if a.ineligible() {
		return blocked(Ineligible, "The request was declined as not eligible.", "An approver can agree to reopen it.")
	}
	return Permission{}
}

func (a *assessment) hasDestination() Permission {
	switch {
	case a.contract.Former && !a.contract.Configured:
		return blocked(NoDestination, "Its destination is no longer configured, so nothing is sent or claimed under that name.",
			"If it is still to be made, have the workflow ask again under a new key, at a destination that is.")
	case !a.contract.Configured:
		return blocked(NoDestination, "The inbox has no connection to this provider.",
			"Settle it at the provider, then record what you found or exclude it.")
	case a.contract.Manual:
		return blocked(Irrelevant, "This is a task for a person; nothing is sent.", "")
	}
	return Permission{}
}

// workflowCalls reports whether the inbox could not make the call, which its workflow has claimed.
func (a *assessment) workflowCalls() bool {
	return a.Claimed && !a.contract.Former && (!a.contract.Configured || a.contract.NoCredentials)
}

func (a *assessment) hasCredentials() Permission {
	if a.workflowCalls() {
		return blocked(WorkflowCalls, "The inbox has no credentials for "+a.provider()+", so only the workflow makes this call.",
			"Rerun the workflow: its claim is granted if that is safe.")
	}
	return Permission{}
}

// noProposalWaits keeps a send from overtaking a person who has asked for something else.
func (a *assessment) noProposalWaits() Permission {
	if a.isAsked(func(Ask) bool { return true }) {
		return blocked(Proposed, "A proposal is waiting for an approver.", "It must be decided or withdrawn first.")
	}
	return Permission{}
}

func (a *assessment) noAttemptOut() Permission {
	if out, ok := a.attemptOut(); ok {
		return Permission{Obstacle: AttemptOut, Because: "A call is under way.", Unblock: "Wait for its answer.", From: out.Deadline}
	}
	return Permission{}
}

func (a *assessment) noLiveEffect() Permission {
	if len(a.standing) > 0 {
		return blocked(HasEffect, fmt.Sprintf("%s already has this %s.", a.provider(), a.noun()), "")
	}
	if a.unconfirmed() {
		return blocked(HasEffect, "A success is on record that has not been confirmed.",
			"Check the provider. If it is not there, record a finding for an approver to sign.")
	}
	return Permission{}
}

// notAlreadyMade holds whatever a check finds: a row may add up several effects, none of which resembles it.
func (a *assessment) notAlreadyMade() Permission {
	if a.AlreadyMade {
		return blocked(WasExported, "It came from "+a.provider()+"'s own export, which shows it as already made, so it is never sent.",
			"Check the provider to close it, or exclude it. If more is owed, that is a new request.")
	}
	return Permission{}
}

func (a *assessment) isSettledOrProtected() Permission {
	if len(a.open) == 0 {
		return Permission{}
	}
	holds, reason := a.keyHolds()
	if a.keySpent() {
		holds, reason = false, a.provider()+" would only repeat its stored answer"
	}
	if holds {
		return Permission{}
	}
	answer := blocked(Unsettled, "An earlier call may have gone through, and "+reason+".",
		"Look at "+a.provider()+" yourself and record a finding for an approver to sign.")
	if a.provable() {
		answer.Unblock = "A check can prove that it did not."
	}
	if at := a.allSettledAt(); a.now.Before(at) {
		answer.From = at
	}
	return answer
}

func (a *assessment) isWellFormed() Permission {
	if problem := a.revision.Problem; problem != "" {
		return blocked(NeedsRepair, "The saved request cannot be sent: "+problem+".",
			"Repair the payload, for an approver to sign.")
	}
	return Permission{}
}

// suitsPayment holds the request against what the provider has said of its payment.
func (a *assessment) suitsPayment() Permission {
	const repair = "Repair the request, for an approver to sign."
	if a.otherCurrency() {
		return blocked(NeedsRepair, "The request says "+a.revision.Amount.Currency+", but the payment is in "+a.Currency+".", repair)
	}
	if checks := a.checksAfter(a.revision.Seq); len(checks) > 0 && checks[len(checks)-1].UnknownPayment && len(a.open) == 0 {
		return blocked(NeedsRepair, upperFirst(a.provider())+" does not know this payment.", repair+" If the payment is right, check again.")
	}
	return Permission{}
}

func (a *assessment) otherCurrency() bool {
	asked := a.revision.Amount
	return asked != nil && asked.Currency != "" && a.Currency != "" && asked.Currency != a.Currency
}

func (a *assessment) hasUsableKey() Permission {
	if a.keySpent() {
		return blocked(SpentKey, a.provider()+" would only repeat the earlier failure under the saved key.",
			"Ask an approver for a fresh key.")
	}
	return Permission{}
}

func (a *assessment) stepsApplied() Permission {
	waiting := filter(a.Steps, func(s Step) bool { return s.State != Resolved })
	if ended, ok := last(waiting, func(s Step) bool {
		return s.State.Closed() && (s.Outcome != Applied || s.State == Compensated)
	}); ok {
		return blocked(StepFailed, "The earlier step "+ended.Key+" ended without being applied.",
			"Reopen and finish that step, or exclude this one.")
	}
	if reopened, ok := last(waiting, func(s Step) bool { return s.Outcome == Applied && !s.State.Closed() }); ok {
		return blocked(StepFailed, "The earlier step "+reopened.Key+" was reopened.", "Settle that step, or exclude this one.")
	}
	if missing, ok := last(waiting, Step.missing); ok && !a.DueAt.IsZero() && !a.now.Before(a.DueAt) {
		return blocked(StepFailed, "The earlier step "+missing.Key+" has not arrived by this one's deadline.",
			"Have the workflow send or report it, or exclude this one.")
	}
	if step, ok := last(waiting, func(s Step) bool { return s.Outcome != Applied }); ok {
		return blocked(StepWaiting, "The earlier step "+step.Key+" is not applied yet.", "It goes on when that step is.")
	}
	return Permission{}
}

func (s Step) missing() bool { return s.State == "" }

func (a *assessment) notPaused() Permission {
	if a.Paused != "" {
		return blocked(IsPaused, a.Paused, "An approver, a manager or an admin can resume it.")
	}
	return Permission{}
}

func (a *assessment) provider() string { return cmp.Or(a.contract.Provider, "the provider") }

func (a *assessment) noun() string { return cmp.Or(a.contract.Noun, DefaultNoun) }
