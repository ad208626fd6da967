package wording

import (
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/rules"
)

func (x *explainer) explainOutcome() Explanation {
	question := x.say(x.Question)
	e := Explanation{Question: question.because, OnlyReported: len(x.Standing) == 1 && x.Standing[0].Source == rules.FromReport}
	if x.State != rules.AwaitingRepair {
		e.Question = join(question.because, question.unblock)
	}
	switch {
	case x.CleanedUp:
		x.explainCleanup(&e)
	case x.Compensated:
		e.say("Undone", "the %s was %s", x.noun, x.undone())
	case x.Contract.Manual:
		x.explainTask(&e)
	case x.Outcome == rules.Applied:
		x.explainApplied(&e, x.Standing[0])
	case x.Outcome == rules.Pending:
		x.explainPending(&e, x.Standing[0])
	case x.Outcome == rules.Mismatch:
		x.explainMismatch(&e, x.Standing)
	case x.Outcome == rules.Unknown:
		x.explainUnknown(&e)
	default:
		x.explainUnapplied(&e)
	}
	return e
}

func (x *explainer) explainTask(e *Explanation) {
	switch {
	case x.Outcome == rules.Applied:
		e.say("Done", "a person carried out this task and recorded the evidence")
	case slices.ContainsFunc(x.Open, rules.Attempt.Forgotten):
		e.say("Unknown", "someone may already have carried out this task")
		e.Detail = "The inbox was restored from a backup, and has forgotten what was done after it. Find out before doing it."
	case x.State.Closed():
		e.say("Not done", "this task was set aside")
	case x.Needless:
		e.say("Not needed", "do not do this task")
	default:
		e.say("To do", "a person must carry out this task")
	}
}

func (x *explainer) explainApplied(e *Explanation, effect rules.KnownEffect) {
	word := "Applied"
	if x.noun == refundNoun {
		word = "Refunded"
	}
	switch effect.Source {
	case rules.FromReport:
		e.say("Reported as applied", "only the workflow says that the %s was made, and %s cannot be checked", x.noun, x.provider)
	case rules.FromFinding:
		e.say(word, "a person saw the %s at %s, and an approver signed that", x.noun, x.provider)
	default:
		e.say(word, "%s confirms the %s", x.provider, x.noun)
	}
	e.Detail = x.describe(effect)
	if x.Missed {
		e.say(word, "%s answered that it made the %s, but the last check did not find it", x.provider, x.noun)
		e.Detail += " It may well be there: the check may have come too early or during an undo, or read another account."
	}
	if x.Unchecked != nil {
		further := " A further call was reported afterwards"
		if x.Unchecked.Forgotten() {
			further = " A restore from backup may have lost a later call"
		}
		e.Detail += further + ", and nobody has checked whether it made a second one."
	}
}

func (x *explainer) explainPending(e *Explanation, effect rules.KnownEffect) {
	e.say("Pending", "%s is still processing the %s", x.provider, x.noun)
	e.Detail = x.describe(effect)
	x.explainAwaited(e, effect.Awaits)
	if effect.Source == rules.FromReport {
		e.say("Reported as pending", "only the workflow says that the %s is on its way, and %s cannot be checked", x.noun, x.provider)
	}
}

// explainAwaited says who must do what by when.
func (x *explainer) explainAwaited(e *Explanation, awaited rules.Awaited) {
	var by string
	if !awaited.By.IsZero() {
		by = " by " + awaited.By.UTC().Format("2 January 2006, 15:04 UTC")
	}
	switch awaited.Need {
	case rules.NeedsBankDetails:
		e.say("Pending", "the customer must give %s their bank details%s", x.provider, by)
	case rules.NeedsCustomer:
		e.say("Pending", "the customer must take a step at %s%s", x.provider, by)
	case rules.NeedsBalance:
		e.say("Pending", "your balance at %s is too low, and someone must add to it%s", x.provider, by)
	}
}

func (x *explainer) explainMismatch(e *Explanation, standing []rules.KnownEffect) {
	switch {
	case len(standing) > 1 && x.noun == refundNoun:
		e.say("Mismatch", "%s has %d refunds where there should be one", x.provider, len(standing))
		return
	case len(standing) > 1:
		e.say("Mismatch", "%s has %d of this %s where there should be one", x.provider, len(standing), x.noun)
		return
	case onlyMoneyDiffers(standing[0].Effect):
		e.say("Mismatch", "the %s at %s is for the wrong amount", x.noun, x.provider)
	default:
		e.say("Mismatch", "the %s at %s is not what was asked for", x.noun, x.provider)
	}
	e.Detail = join(x.describe(standing[0]), x.difference(standing[0].Effect))
}

// difference names both amounts where they are known, and the fields where that does not say it all.
func (x *explainer) difference(effect rules.Effect) string {
	fields := "It differs in: " + strings.Join(effect.Differs, ", ") + "."
	made, asked := moneyOf(effect.Amount, x.History, x.decimals), moneyOf(x.History.Revision().Amount, x.History, x.decimals)
	if !knownToDiffer(made, asked) {
		return fields
	}
	amounts := "It is for " + english.money(made) + ", but " + english.money(asked) + " was asked for."
	if onlyMoneyDiffers(effect) {
		return amounts
	}
	return join(amounts, fields)
}

func (x *explainer) explainUnknown(e *Explanation) {
	e.say("Unknown", "%s may already have this %s", x.provider, x.noun)
	if x.noun == refundNoun {
		e.say("Unknown", "the customer may already have been refunded")
	}
	if x.Undone {
		e.say("Unknown", "one %s was %s, but another attempt may have made a second", x.noun, x.undone())
	}
	switch {
	case x.State == rules.InFlight:
		e.Detail = "We are sending the " + x.noun + " to " + x.provider + ", and waiting for the answer."
	case x.Unconfirmed:
		e.Detail = "It was reported as done, but no check at " + x.provider + " has confirmed it."
	case slices.ContainsFunc(x.Open, rules.Attempt.Forgotten):
		e.Detail = "It may have been sent, because " + forgotten + "."
	case x.OpenReply != nil:
		e.Detail = x.recount(x.OpenReply)
	default:
		e.Detail = "The workflow did not say that it listed every call, so one may have gone through unseen."
	}
	if x.LastCheck != nil && len(x.Lookalikes) == 0 {
		e.Detail += " " + x.whyNoProof(x.LastCheck)
	}
}

func (x *explainer) whyNoProof(check *rules.Check) string {
	found := "The last check found nothing"
	if len(check.Effects) > 0 {
		found = "The last check found no " + x.noun + " that went through"
	}
	switch {
	case check.NoToken:
		return "Nothing was sent again, because " + check.Failure + "."
	case !check.Succeeded():
		return "The last check failed: " + check.Failure + "."
	case !x.Contract.Lookup.Reliable:
		return found + ", but checks at " + x.provider + " can miss things."
	case !check.Reliable:
		return found + ", but that answer proves nothing."
	case x.NeedsProviderWord:
		return found + ", but after a server error " + x.provider + " may still finish the request later."
	case check.StartedAt.Before(x.SettledAt):
		return found + ", but it was too early to be sure."
	case x.Unconfirmed:
		return "The last check did not find it."
	case x.Described:
		return found + ", but it went by a person's description, which may not be what was sent."
	default:
		return found + ", but it could not have seen what that attempt made."
	}
}

func (x *explainer) explainUnapplied(e *Explanation) {
	e.say("Not applied", "this %s did not go through at %s", x.noun, x.provider)
	if x.Outcome == rules.NotSent {
		e.say("Not sent", "this %s has not reached %s", x.noun, x.provider)
	}
	switch failed := x.Failed; {
	case failed != nil && failed.Source == rules.FromFinding:
		e.Detail = "A person found nothing at " + x.provider + " that went through, and an approver signed that."
	case failed != nil && failed.Gone:
		e.say("Not applied", "%s no longer has the %s", x.provider, x.noun)
		e.Detail = strings.TrimSpace(upperFirst(x.noun)+" "+failed.ID) + " was there, and a later check found it gone."
	case failed != nil && failed.Cancelled():
		e.say("Not applied", "the %s was cancelled at %s", x.noun, x.provider)
		e.Detail = x.describe(*failed)
	case failed != nil:
		e.say("Not applied", "the %s failed at %s", x.noun, x.provider)
		e.Detail = strings.TrimSpace(x.describe(*failed) + " " + failed.Warning)
	case x.LastCheck != nil && x.LastCheck.NoToken && !x.State.Closed():
		e.Detail = "The send could not start, because " + x.LastCheck.Failure + "."
	case x.LastReply != nil && x.LastReply.Result != rules.ResultOpen:
		e.Detail = x.recount(x.LastReply)
	case x.FoundAbsent && x.DescribedSince:
		e.Detail = "Before anyone had said what was sent or where, a person found nothing, and an approver signed that."
	case len(x.History.Attempts) > 0 && x.FoundAbsent:
		e.Detail = "A person found nothing at " + x.provider + ", and an approver signed that."
	case len(x.History.Attempts) > 0 && x.LookalikeHolds:
		e.Detail = "Our own attempt did not go through, as a check at " + x.provider + " has shown. The " + x.noun + " on the payment is another, made outside this operation."
	case len(x.History.Attempts) > 0:
		e.Detail = "A check at " + x.provider + ", late enough to be sure, found no " + x.noun + " for this operation."
	case x.State == rules.Declined:
		e.Detail = "The request was declined as not eligible."
	case x.LastCheck != nil && !x.LastCheck.Succeeded() && !x.State.Closed():
		e.Detail = "The check that comes before a send failed: " + x.LastCheck.Failure + "."
	}
	if x.InDispute {
		e.say("Not applied", "%s refused the %s, because the payment is disputed", x.provider, x.noun)
	}
}

// recount says what came back from a call that made no known effect.
func (x *explainer) recount(reply *rules.Reply) string {
	var told string
	switch reply.Cause {
	case rules.CauseUnreachable:
		return x.provider + " could not be reached."
	case rules.CauseNoAnswer:
		if reply.Elsewhere {
			return "A person reported trying the " + x.noun + " at " + x.provider + ", outside the inbox."
		}
		if reply.Message == "" {
			// The sender may have died before anything left.
			return "We started to send the " + x.noun + " to " + x.provider + ", and no answer came."
		}
		return "We sent the " + x.noun + " to " + x.provider + ", and no answer came."
	case rules.CauseTemporary:
		told = x.provider + " was too busy to take the request"
	case rules.CauseAccess:
		told = x.provider + " refused access"
	case rules.CauseInvalid, rules.CauseDisputed:
		told = x.provider + " refused the request"
	case rules.CauseServerError:
		told = fmt.Sprintf("The answer was a server error (%d), which does not say whether the request went through", reply.Status)
	case rules.CauseKeyMismatch:
		told = x.provider + " says that it clashes with an earlier request, which had other details"
	case rules.CauseUnclear:
		told = "The answer does not say whether the request went through"
	}
	if reply.Message == "" {
		return told + "."
	}
	return told + ": " + strings.TrimSuffix(reply.Message, ".") + "."
}

func (x *explainer) describe(effect rules.KnownEffect) string {
	name := "The " + x.noun
	if effect.ID != "" {
		name = upperFirst(x.noun) + " " + effect.ID
	}
	status := statusWord(effect.Status)
	if effect.ProviderStatus != "" && effect.Source != rules.FromFinding {
		status = "marked “" + strings.ReplaceAll(effect.ProviderStatus, "_", " ") + "”"
	}
	if effect.FailureReason != "" {
		status += " (" + strings.ReplaceAll(effect.FailureReason, "_", " ") + ")"
	}
	return name + " is " + status + "."
}

// statusWord is for an effect whose provider has no word of its own.
func statusWord(status rules.EffectStatus) string {
	if status == rules.EffectApplied {
		return "done"
	}
	return string(status)
}

// onlyMoneyDiffers reports whether it is for another amount or currency, and otherwise what was asked for.
func onlyMoneyDiffers(effect rules.Effect) bool {
	return len(effect.Differs) > 0 && !slices.ContainsFunc(effect.Differs, func(field string) bool {
		return !strings.Contains(field, "amount") && !strings.Contains(field, "currency")
	})
}
