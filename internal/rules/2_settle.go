package rules

import (
	"slices"
	"time"
)

// What settles an attempt. A call with no clear answer may have taken effect, and time alone never says that it did not.

// openAttempts lists the attempts with no clear answer that nothing has settled since. Only three things do:
// an effect is found that accounts for it, it is proved absent, or a finding is approved.
func (a *assessment) openAttempts() []Attempt {
	finding, _ := a.lastDecision(DecidedAbsent)
	found, undoneAsIts, empty := slices.ContainsFunc(a.effects, KnownEffect.Standing), a.accountedForByUndone(), a.emptyChecks()
	return filter(a.Attempts, func(attempt Attempt) bool {
		if attempt.out(a.now) {
			return true
		}
		if attempt.reply().Result != ResultOpen || found || undoneAsIts(attempt) || finding.Seq > attempt.Seq {
			return false
		}
		// It is proved absent by a check that found nothing, and that would have shown its effect.
		return !slices.ContainsFunc(empty, func(check Check) bool { return a.wouldShow(check, attempt) })
	})
}

// emptyChecks lists those that can be relied on, and found nothing that is or may be the operation's.
func (a *assessment) emptyChecks() []Check {
	return a.strongest(filter(a.Checks, func(check Check) bool {
		if !check.Succeeded() || !check.Reliable || !a.contract.Lookup.Reliable {
			return false
		}
		return !slices.ContainsFunc(check.Effects, a.mayStand) && !slices.ContainsFunc(a.unexplained(check), func(e Effect) bool { return e.Near })
	}))
}

// wouldShow reports whether the check read late enough, at the right place and by the right means to meet the attempt's effect.
// What it reads of the check, strongest must know of.
func (a *assessment) wouldShow(check Check, attempt Attempt) bool {
	if check.Seq < attempt.Seq || check.StartedAt.Before(a.settledAt(attempt)) || attempt.reply().MayFinishLater {
		return false
	}
	if description, ok := a.describedSince(attempt, check); ok {
		// A person's description proves only the calls that it lists, and only by a list of the whole payment.
		// A call that was reported before its destination was set up has no address to compare.
		reachable := attempt.Route.Address == "" || sameAccount(check, attempt.Route)
		return inOrder(description.Provable, attempt.Seq) && reachable && check.ListedPayment && len(a.unexplained(check)) == 0
	}
	if !sameAccount(check, attempt.Route) {
		return false
	}
	// After a key mismatch the call that counts is an earlier one, which may have carried no reference.
	byReference := attempt.Reference != "" && attempt.Reference == check.Reference &&
		attempt.reply().Cause != CauseKeyMismatch
	return byReference || check.ListedPayment && len(a.unexplained(check)) == 0
}

// sameAccount accepts another credential only if the provider knew the payment under it.
func sameAccount(check Check, route Route) bool {
	return check.Route.Address == route.Address && check.Route.Account == route.Account &&
		(check.Route.Credential == route.Credential || check.ListedPayment)
}

// settledAt is when the attempt can no longer land unseen.
func (a *assessment) settledAt(attempt Attempt) time.Time {
	return attempt.Deadline.Add(max(attempt.Settle, a.contract.Settle))
}

// allSettledAt is that moment for the last of the attempts that are open or unconfirmed.
func (a *assessment) allSettledAt() time.Time {
	if len(a.reached) == 0 {
		return time.Time{}
	}
	return a.settledBy[len(a.reached)-1]
}

// provable reports whether a check made late enough could settle every open attempt by finding nothing.
func (a *assessment) provable() bool {
	if !a.contract.Lookup.Reliable || a.unconfirmed() || a.checkedSince(a.allSettledAt()) {
		return false
	}
	description, _ := a.lastDecision(DecidedDescribed)
	return !a.mayFinishLater() && !slices.ContainsFunc(a.open, func(attempt Attempt) bool {
		return attempt.Seq < description.Seq && !inOrder(description.Provable, attempt.Seq)
	})
}

// mayFinishLater counts a call that a pending effect has settled too, since a finding of absence overrules that effect.
func (a *assessment) mayFinishLater() bool {
	description, _ := a.lastDecision(DecidedDescribed)
	finding, _ := a.lastDecision(DecidedAbsent)
	return slices.ContainsFunc(a.Attempts, func(attempt Attempt) bool {
		return attempt.Seq > finding.Seq && (attempt.reply().MayFinishLater || inOrder(description.Unfinished, attempt.Seq))
	})
}

func (a *assessment) attemptOut() (Attempt, bool) {
	return last(a.open, func(attempt Attempt) bool { return attempt.out(a.now) })
}
