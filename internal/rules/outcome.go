package rules

import (
	"cmp"
	"slices"
	"time"
)

// openAttempts lists the attempts that nothing has settled. Only three things do:
// a live effect is found, it is proved absent, or a finding is approved.
func (a *assessment) openAttempts() []Attempt {
	finding, _ := a.lastDecision(DecidedAbsent)
	return filter(a.Attempts, func(attempt Attempt) bool {
		if attempt.out(a.now) {
			return true
		}
		found := slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Standing() || e.Undone && a.accountsFor(e, attempt) })
		if attempt.reply().Result != ResultOpen || found || finding.Seq > attempt.Seq {
			return false
		}
		return !slices.ContainsFunc(a.Checks, func(check Check) bool { return a.provesAbsent(check, attempt) })
	})
}

// accountsFor reports whether an effect that was undone is all that the call can have made:
// it is no lookalike, and every call that may have made it is this one or a repeat of it.
func (a *assessment) accountsFor(e KnownEffect, attempt Attempt) bool {
	makers := filter(a.reached(), func(t Attempt) bool { return t.made(e) })
	if len(makers) == 0 {
		makers = filter(a.reached(), func(t Attempt) bool { return t.reply().Result == ResultOpen && t.Seq < e.knownSince() })
	}
	return attempt.Seq < e.knownSince() && !a.lookedAlike(e) && !slices.ContainsFunc(makers, func(t Attempt) bool { return !t.isOneWith(attempt) })
}

// isOneWith reports whether the two can have made only one effect between them.
func (t Attempt) isOneWith(other Attempt) bool {
	if t.Seq == other.Seq {
		return t.Maker != Unlisted
	}
	timed := !t.StartedAt.IsZero() && !other.StartedAt.IsZero()
	remembered := timed && t.StartedAt.Sub(other.StartedAt).Abs() < KeyWindow(min(t.Retention, other.Retention), max(t.Settle, other.Settle), 0)
	return t.Key != "" && t.Key == other.Key && t.Route == other.Route && remembered
}

func (h *History) lookedAlike(e KnownEffect) bool {
	return slices.ContainsFunc(h.Checks, func(c Check) bool {
		return slices.ContainsFunc(c.Lookalikes, func(other Effect) bool { return e.knownAs(other.ID) })
	})
}

// mayStand passes over an effect that has been undone, before or since it was seen.
func (a *assessment) mayStand(seen Effect) bool {
	return seen.Live() && !slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Undone && e.knownAs(seen.ID) })
}

// provesAbsent reports whether the check would have shown the attempt's effect, and did not.
func (a *assessment) provesAbsent(check Check, attempt Attempt) bool {
	if !check.Succeeded() || !check.Reliable || !a.contract.Lookup.Reliable || attempt.reply().MayFinishLater {
		return false
	}
	if check.Seq < attempt.Seq || check.StartedAt.Before(a.settledAt(attempt)) {
		return false
	}
	if slices.ContainsFunc(check.Effects, a.mayStand) || slices.ContainsFunc(a.unexplained(check), func(e Effect) bool { return e.Near }) {
		return false
	}
	if description, ok := a.describedSince(attempt, check); ok {
		// A call that was reported before its destination was set up has no address to compare.
		reachable := attempt.Route.Address == "" || sameAccount(check, attempt.Route)
		return slices.Contains(description.Provable, attempt.Seq) && reachable && check.ListedPayment && len(a.unexplained(check)) == 0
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
	var at time.Time
	for _, attempt := range a.reached() {
		at = Latest(at, a.settledAt(attempt))
	}
	return at
}

// provable reports whether a check made late enough could settle every open attempt by finding nothing.
func (a *assessment) provable() bool {
	if !a.contract.Lookup.Reliable || a.unconfirmed() || a.checkedSince(a.allSettledAt()) {
		return false
	}
	description, _ := a.lastDecision(DecidedDescribed)
	return !a.mayFinishLater() && !slices.ContainsFunc(a.open, func(attempt Attempt) bool {
		return attempt.Seq < description.Seq && !slices.Contains(description.Provable, attempt.Seq)
	})
}

func (a *assessment) checkedSince(t time.Time) bool {
	return slices.ContainsFunc(a.Checks, func(c Check) bool { return c.Succeeded() && !c.StartedAt.Before(t) })
}

// mayFinishLater counts a call that a pending effect has settled too, since a finding of absence overrules that effect.
func (a *assessment) mayFinishLater() bool {
	description, _ := a.lastDecision(DecidedDescribed)
	finding, _ := a.lastDecision(DecidedAbsent)
	return slices.ContainsFunc(a.Attempts, func(attempt Attempt) bool {
		return attempt.Seq > finding.Seq && (attempt.reply().MayFinishLater || slices.Contains(description.Unfinished, attempt.Seq))
	})
}

func (a *assessment) attemptOut() (Attempt, bool) {
	return last(a.open, func(attempt Attempt) bool { return attempt.out(a.now) })
}

func (a *assessment) unconfirmed() bool {
	return slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Unconfirmed })
}

// compensated waits for every open call and unconfirmed success, since an undo reaches only the effect that it was for.
func (a *assessment) compensated() bool {
	mayStand := slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Unconfirmed && !e.Undone })
	return a.undone() && !mayStand && len(a.open) == 0 || a.cleanedUp()
}

// undone reports whether an undo left nothing standing. Undoing a duplicate does not,
// even if the effect that was kept fails afterwards.
func (a *assessment) undone() bool {
	var undone, failed Seq
	for _, effect := range a.effects {
		if effect.Undone {
			undone = max(undone, effect.undoSeq)
		} else if !effect.Live() {
			failed = max(failed, cmp.Or(effect.failedSeq, effect.lastSeq))
		}
	}
	return len(a.standing) == 0 && undone > failed
}

// finished reports whether the evidence shows a result that can close the operation.
func (a *assessment) finished() bool { return a.outcome == Applied || a.compensated() }

func (a *assessment) deriveOutcome() Outcome {
	live := a.standing
	if a.compensated() {
		// An effect reversed by other means is still there at the provider.
		live = filter(a.effects, func(e KnownEffect) bool { return e.Undone && e.Live() })
	}
	switch {
	case len(live) > 1, len(live) == 1 && len(live[0].Differs) > 0:
		return Mismatch
	case len(live) == 1 && live[0].Status == EffectPending:
		return Pending
	case len(live) == 1:
		return Applied
	case len(a.open) > 0 || a.unconfirmed():
		return Unknown
	case len(a.effects) > 0 || slices.ContainsFunc(a.Attempts, func(t Attempt) bool { return t.reply().Result != ResultNotSent }):
		return NotApplied
	default:
		return NotSent
	}
}

// unknownFrom spares an operation that is merely in flight, until its deadline, and one of which an undo has left nothing.
func (a *assessment) unknownFrom() time.Time {
	if a.outcome != Unknown || a.compensated() && !a.disputed() {
		return time.Time{}
	}
	if out, ok := a.attemptOut(); ok && len(a.open) == 1 {
		return out.Deadline
	}
	// Any recent time could still lie ahead of a replica whose clock is behind.
	return time.Unix(0, 0).UTC()
}
