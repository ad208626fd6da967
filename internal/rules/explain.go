package rules

import (
	"fmt"
	"slices"
	"strings"
)

// Explanation puts the verdict into words that claim no more than the evidence.
type Explanation struct {
	// Headline says what is known, in one sentence.
	Headline string
	// Detail says how it is known.
	Detail string
	// Question is what is still to be found out or decided, if anything.
	Question string
	// ForCustomer can be passed on as it is.
	ForCustomer string
	// ForCaller tells a workflow what is known and what it should and should not do.
	ForCaller string
	// OnlyReported is set when nothing but the caller's word shows the effect.
	OnlyReported bool

	// followups says how its unfinished compensations stand, and undoing is set if the headline is about one.
	followups string
	undoing   bool
	// reason is what a caller needs beside the headline, and pages show in other places.
	reason string
}

func (a *assessment) explain(state State, question string) Explanation {
	e := Explanation{Question: question, OnlyReported: len(a.standing) == 1 && a.standing[0].Source == FromReport}
	switch {
	case a.cleanedUp():
		a.explainCleanup(&e)
	case a.compensated():
		// One that was cancelled while pending never happened, so this does not say that it did.
		e.Headline = fmt.Sprintf("Undone: the %s has been reversed.", a.noun())
		e.ForCustomer = fmt.Sprintf("The %s was reversed.", a.noun())
	case a.contract.Manual:
		a.explainTask(&e, state)
	case a.outcome == Applied:
		a.explainApplied(&e, a.standing[0])
	case a.outcome == Pending:
		a.explainPending(&e, a.standing[0])
	case a.outcome == Mismatch:
		a.explainMismatch(&e, a.standing)
	case a.outcome == Unknown:
		a.explainUnknown(&e, state)
	default:
		a.explainUnapplied(&e, state)
	}
	a.explainReason(&e, state)
	a.explainWrong(&e, state)
	a.explainHold(&e, state)
	a.explainExported(&e)
	a.explainOwed(&e)
	a.explainAfterUndo(&e, state)
	a.explainFollowups(&e, state)
	if state == Declined {
		e.ForCustomer = "This request was found not to be eligible."
	}
	e.Detail = upperFirst(e.Detail)
	e.advise(state, a.outcome)
	return e
}

// explainExported never says "not refunded": a check looks only under the key, which the listed effect need not carry.
func (a *assessment) explainExported(e *Explanation) {
	if a.AlreadyMade && len(a.effects) == 0 {
		e.Headline = fmt.Sprintf("Listed as made: %s's own export shows this %s, and no check has matched it.", a.provider(), a.noun())
		e.Detail = "It is never sent from here, and should not be made by hand."
		e.ForCustomer = fmt.Sprintf("Our records show your %s as made. Please tell us if you do not see it.", a.noun())
	}
}

// advise writes ForCaller, from the headline as it stands.
func (e *Explanation) advise(state State, outcome Outcome) {
	next := advice(state, outcome)
	if e.undoing {
		next = "Do not send it again, undo it yourself, or count on it to stand."
	}
	e.ForCaller = strings.Join(filter([]string{e.Headline, e.reason, e.followups, next}, func(s string) bool { return s != "" }), " ")
}

func (a *assessment) explainTask(e *Explanation, state State) {
	switch {
	case a.outcome == Applied:
		e.Headline = "Done: a person carried out this task and recorded the evidence."
	case slices.ContainsFunc(a.open, Attempt.Forgotten):
		e.Headline = "Unknown: someone may already have carried out this task."
		e.Detail = "The inbox was restored from a backup, and has forgotten what was done after it. Find out before doing it."
	case state.Closed():
		e.Headline = "Not done: this task was set aside."
	case a.stillNeeded().Obstacle != "":
		e.Headline = "Do not do this task."
	default:
		e.Headline = "To do: a person must carry out this task."
	}
}

func (a *assessment) explainApplied(e *Explanation, effect KnownEffect) {
	word := "Applied"
	e.ForCustomer = "Your request has been carried out."
	if a.noun() == "refund" {
		word, e.ForCustomer = "Refunded", "Your refund has been issued. It can take some days to show on your statement."
	}
	switch effect.Source {
	case FromReport:
		e.Headline = fmt.Sprintf("Reported as applied: only the workflow says so, and %s cannot be checked.", a.provider())
		e.ForCustomer = fmt.Sprintf("Our records show your %s as made. Please tell us if you do not see it.", a.noun())
	case FromFinding:
		e.Headline = fmt.Sprintf("%s: a person saw the %s at %s, and an approver signed that.", word, a.noun(), a.provider())
	default:
		e.Headline = fmt.Sprintf("%s: %s confirms the %s.", word, a.provider(), a.noun())
	}
	e.Detail = a.describe(effect)
	if _, missed := a.missed(); missed {
		e.Headline = fmt.Sprintf("%s: %s answered that it made the %s, but the last check did not find it.", word, a.provider(), a.noun())
		e.Detail += " That does not show it gone: the check may have come too early or during an undo, or read another account."
	}
	if newest, ok := last(a.Attempts, func(t Attempt) bool { return t.reply().Result == ResultOpen }); ok &&
		newest.Seq > effect.lastSeq && !a.checkedAfter(newest.Seq) {
		further := " A further call was reported afterwards"
		if newest.Forgotten() {
			further = " A restore from backup may have lost a later call"
		}
		e.Detail += further + ", and nobody has checked whether it made a second one."
	}
}

func (a *assessment) explainPending(e *Explanation, effect KnownEffect) {
	e.Headline = fmt.Sprintf("Pending: %s has the %s and has not finished it.", a.provider(), a.noun())
	e.Detail = a.describe(effect)
	e.ForCustomer = fmt.Sprintf("Your %s has been accepted and is still being processed.", a.noun())
	if effect.Source == FromReport {
		e.Headline = fmt.Sprintf("Reported as pending: only the workflow says so, and %s cannot be checked.", a.provider())
		e.ForCustomer = fmt.Sprintf("Our records show your %s as still being processed.", a.noun())
	}
}

func (a *assessment) explainMismatch(e *Explanation, standing []KnownEffect) {
	e.ForCustomer = a.problemFound()
	if len(standing) > 1 {
		e.Headline = fmt.Sprintf("Mismatch: %s has %d of this %s where there should be one.", a.provider(), len(standing), a.noun())
		return
	}
	e.Headline = fmt.Sprintf("Mismatch: the %s at %s is not what was asked for.", a.noun(), a.provider())
	e.Detail = a.describe(standing[0]) + " It differs in: " + strings.Join(standing[0].Differs, ", ") + "."
}

func (a *assessment) explainUnknown(e *Explanation, state State) {
	e.Headline = fmt.Sprintf("Unknown: %s may already have this %s.", a.provider(), a.noun())
	if a.noun() == "refund" {
		e.Headline = "Unknown: the customer may already have been refunded."
	}
	e.ForCustomer = fmt.Sprintf("We are confirming whether your %s went through, and will tell you as soon as we know.", a.noun())
	if state.Closed() {
		e.ForCustomer = fmt.Sprintf("We could not confirm whether your %s went through.", a.noun())
	}
	if a.undone() {
		e.Headline = fmt.Sprintf("Unknown: one %s was reversed, but another call may have made a second.", a.noun())
		e.ForCustomer = fmt.Sprintf("The %s was reversed. We have not yet confirmed that it was made only once.", a.noun())
	}
	switch {
	case state == InFlight:
		e.Detail = "A call to " + a.provider() + " is under way."
	case a.unconfirmed():
		e.Detail = "A success was reported or replayed, but no check at " + a.provider() + " has confirmed it."
	default:
		attempt, listed := last(a.open, func(t Attempt) bool { return t.Maker != Unlisted })
		e.Detail = "The workflow did not say that it listed every call, so one may have gone through unseen."
		if slices.ContainsFunc(a.open, Attempt.Forgotten) {
			e.Detail = "It may have been sent, because " + forgottenBecause + "."
		} else if listed {
			e.Detail = a.recount(attempt.reply())
		}
	}
	if checks := a.recentChecks(); len(checks) > 0 && len(a.lookalikes) == 0 {
		e.Detail += " " + a.whyNoProof(checks[len(checks)-1])
	}
}

func (a *assessment) whyNoProof(check Check) string {
	_, described := a.lastDecision(DecidedDescribed)
	found := "The last check found nothing"
	if len(check.Effects) > 0 {
		found = "The last check found no live " + a.noun()
	}
	switch {
	case !check.Succeeded():
		return "The last check failed: " + check.Failure + "."
	case !a.contract.Lookup.Reliable:
		return found + ", but this lookup can miss things."
	case !check.Reliable:
		return found + ", but that answer proves nothing."
	case a.mayFinishLater():
		return found + ", but after a server error " + a.provider() + " may still finish the request later."
	case check.StartedAt.Before(a.allSettledAt()):
		return found + ", but it was too early to be sure."
	case a.unconfirmed():
		return "The last check did not find it."
	case described:
		return found + ", but it went by a person's description, which may not be what was sent."
	default:
		return found + ", but it could not have seen what that call made."
	}
}

func (a *assessment) explainUnapplied(e *Explanation, state State) {
	e.ForCustomer = fmt.Sprintf("Your %s has not gone through yet. We are working on it.", a.noun())
	if state.Closed() {
		e.ForCustomer = fmt.Sprintf("We did not make this %s.", a.noun())
	}
	e.Headline = fmt.Sprintf("Not applied: no call for this operation has a live %s at %s.", a.noun(), a.provider())
	if a.outcome == NotSent {
		e.Headline = "Not sent: nothing has reached " + a.provider() + "."
	}
	attempt, attempted := a.lastListed()
	failed, hasFailed := last(a.effects, func(e KnownEffect) bool { return !e.Undone && e.firstSeq > a.revision.Seq })
	overruled := hasFailed && failed.Source == FromFinding
	switch {
	case overruled:
		e.Detail = "A person found nothing live at " + a.provider() + ", and an approver signed that."
	case hasFailed && failed.Gone:
		e.Headline = fmt.Sprintf("Not applied: %s no longer has the %s.", a.provider(), a.noun())
		e.Detail = strings.TrimSpace(upperFirst(a.noun())+" "+failed.ID) + " was there, and a later check found it gone."
	case hasFailed && failed.Cancelled():
		e.Headline = fmt.Sprintf("Not applied: the %s was cancelled at %s.", a.noun(), a.provider())
		e.Detail = a.describe(failed)
	case hasFailed:
		e.Headline = fmt.Sprintf("Not applied: the %s failed at %s.", a.noun(), a.provider())
		e.Detail = strings.TrimSpace(a.describe(failed) + " " + failed.Warning)
	case attempted && attempt.reply().Result != ResultOpen:
		e.Detail = a.recount(attempt.reply())
	case a.hasUnusedFinding() && a.describedSinceFinding():
		e.Detail = "Before anyone had said what was sent or where, a person found nothing, and an approver signed that."
	case len(a.Attempts) > 0 && a.hasUnusedFinding():
		e.Detail = "A person found nothing at " + a.provider() + ", and an approver signed that."
	case len(a.Attempts) > 0:
		e.Detail = "A check at " + a.provider() + ", late enough to be sure, found no " + a.noun() + " for this operation."
	case state == Declined:
		e.Detail = "The request was declined as not eligible."
	case a.lookupFailing() && !state.Closed():
		e.Detail = "The check that comes before a send failed: " + a.Checks[len(a.Checks)-1].Failure + "."
	}
	if a.lookalikeHolds() && state.Closed() {
		e.ForCustomer = fmt.Sprintf("We can see a %s on your payment, and did not make another.", a.noun())
	} else if a.lookalikeHolds() {
		e.ForCustomer = fmt.Sprintf("We can see a %s on your payment, and are confirming that it is the one you asked for.", a.noun())
	}
}

// recount says what came back from a call that made no known effect.
func (a *assessment) recount(reply Reply) string {
	var told string
	switch reply.Cause {
	case CauseUnreachable:
		return a.provider() + " could not be reached."
	case CauseNoAnswer:
		return "A call to " + a.provider() + " was started and no answer came."
	case CauseTemporary:
		told = a.provider() + " was too busy to take the request"
	case CauseAccess:
		told = a.provider() + " refused access"
	case CauseInvalid:
		told = a.provider() + " refused the request"
	case CauseServerError:
		told = fmt.Sprintf("The answer was a server error (%d), which does not say whether the request went through", reply.Status)
	case CauseKeyMismatch:
		told = a.provider() + " says that something else was sent under the same key before"
	case CauseUnclear:
		told = "The answer does not say whether the request went through"
	}
	if reply.Message == "" {
		return told + "."
	}
	return told + ": " + strings.TrimSuffix(reply.Message, ".") + "."
}

func (a *assessment) describe(effect KnownEffect) string {
	name := "The " + a.noun()
	if effect.ID != "" {
		name = upperFirst(a.noun()) + " " + effect.ID
	}
	status := string(effect.Status)
	if effect.ProviderStatus != "" && effect.Source != FromFinding {
		status = "marked “" + strings.ReplaceAll(effect.ProviderStatus, "_", " ") + "”"
	}
	if effect.FailureReason != "" {
		status += " (" + strings.ReplaceAll(effect.FailureReason, "_", " ") + ")"
	}
	return name + " is " + status + "."
}

func advice(state State, outcome Outcome) string {
	unapplied, next := outcome.WithoutEffect(), "The inbox is following it up."
	if state.NeedsPerson() {
		next = "It waits in the inbox for a person."
	} else if unapplied {
		next = "The inbox has kept it."
	}
	switch {
	case state == Resolved:
		return "Do not send it again; carry on with the next step."
	case state.Closed():
		return fmt.Sprintf("The operation is closed as %s and the inbox will not send it. Do not make the call yourself.", state)
	case unapplied:
		return next + " Do not make the call yourself or tell the customer that it is done."
	default:
		return next + " Do not make the call again, under this key or another, or tell the customer that it is done."
	}
}

func upperFirst(text string) string {
	for i := range text {
		if i > 0 {
			return strings.ToUpper(text[:i]) + text[i:]
		}
	}
	return strings.ToUpper(text)
}

// explainFailedTrigger replaces the words for a call that is still to be made, since no run got as far as one.
func (v *Verdict) explainFailedTrigger() {
	e := &v.Explanation
	e.Headline = "A problem of the workflow, with nothing to retry."
	e.Detail = "Its trigger failed, so no run started and no call was made."
	e.ForCustomer, e.reason = "", ""
	e.advise(v.State, v.Outcome)
	if !v.State.Closed() {
		e.Question = "Has the workflow been repaired in n8n? Then exclude this."
	}
}

func (a *assessment) problemFound() string {
	return "We have found a problem with your " + a.noun() + " and are looking into it."
}
