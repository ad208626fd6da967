package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Cancelled reports whether the provider's word says that somebody ended it, as opposed to its having failed.
func (e Effect) Cancelled() bool { return e.CancellingWord() != "" }

// CancellingWords is the pattern of those words in lower case, for Go and PostgreSQL alike.
const CancellingWords = "([a-z]*(cancel|void|revers|revok|delet|withdr)[a-z]*)"

var cancellingWords = regexp.MustCompile(CancellingWords)

// CancellingWord is all that the rules read of the provider's status.
func (e Effect) CancellingWord() string {
	if e.Live() {
		return ""
	}
	return cancellingWords.FindString(strings.ToLower(e.ProviderStatus))
}

// TakesBack reports whether it is an undo by other means than the effect's removal, which does harm if there is no effect.
func (c Compensation) TakesBack() bool { return c.Undoes && !c.Removes }

// comesBeforeMoney reports whether it would take back a refund that has not reached the customer.
// Other pending work is spared, since a call or a task may be the only way to stop it.
func (c Compensation) comesBeforeMoney(noun string, effect KnownEffect) bool {
	return c.TakesBack() && noun == "refund" && effect.Status == EffectPending
}

// isEarly is comesBeforeMoney for the effect that it was asked for.
func (asked AskedCompensation) isEarly(noun string, effects []KnownEffect) bool {
	return slices.ContainsFunc(effects, func(e KnownEffect) bool { return e.knownAs(asked.EffectID) && asked.comesBeforeMoney(noun, e) })
}

// undoIsEarly is the same from the compensation's side: a refund can go back to pending after the approval.
func (a *assessment) undoIsEarly() bool {
	p := a.Approval
	return p != nil && p.Asked.isEarly(p.OriginalNoun, p.Effects)
}

// stillNeeded keeps an undo from taking back what the customer never got, and spares people a cancel that has come too late.
func (a *assessment) stillNeeded() Permission {
	p := a.Approval
	if p == nil {
		return Permission{}
	}
	effects := filter(p.Effects, func(e KnownEffect) bool { return e.knownAs(p.Asked.EffectID) })
	if p.Asked.OnlyCancellable && a.outcome == NotApplied && len(effects) > 0 && !effects[0].Cancellable {
		return blocked(NothingToUndo, TooLateToCancel)
	}
	if !p.Asked.TakesBack() {
		return Permission{}
	}
	if a.undoIsEarly() {
		return blocked(NothingToUndo, NotThroughYet)
	}
	ended := len(effects) > 0 && !slices.ContainsFunc(effects, KnownEffect.Live)
	// Its own unanswered call may be what cancelled it.
	if !ended || len(a.open) > 0 && effects[0].Cancelled() {
		return Permission{}
	}
	return blocked(NothingToUndo, NothingToTakeBack)
}

// failedAfterAll is where an effect that was taken back by other means was seen to fail, unless a person has closed it since.
func (a *assessment) failedAfterAll() Seq {
	closed, _ := a.lastDecision(DecidedResolve)
	effect, _ := last(a.effects, func(e KnownEffect) bool {
		return e.takenBack && e.failedSeq > closed.Seq && !e.Gone && !e.Cancelled()
	})
	return effect.failedSeq
}

// cameAfterUndo reports whether an effect has turned up since people decided on an undo, and not by a send that they allowed.
func (a *assessment) cameAfterUndo() bool {
	allowed, _ := last(a.Attempts, Attempt.allowedByInbox)
	return slices.ContainsFunc(a.standing, func(e KnownEffect) bool {
		return e.knownSince() > a.closure().Seq && slices.ContainsFunc(a.undoneEffects, func(undone KnownEffect) bool {
			return allowed.Seq < undone.undoSeq && undone.undoSeq < e.knownSince()
		})
	})
}

// calledOff reports whether its not paying may be somebody's wish: they spoke against it, reopened it, approved an undo, or had its effect deleted.
func (a *assessment) calledOff() bool {
	closure := a.closure()
	return a.overtakenStop() != 0 || closure.Kind == DecidedReopen && !closure.ByEvidence ||
		slices.ContainsFunc(a.Followups, func(f Followup) bool { return f.Undoes && !f.Abandoned() }) ||
		slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Gone })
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

// accountedForByUndone returns a test of whether any effect that was undone accounts for a call.
func (a *assessment) accountedForByUndone() func(Attempt) bool {
	var tests []func(Attempt) bool
	for _, effect := range a.undoneEffects {
		if !a.lookedAlike(effect) {
			tests = append(tests, a.accountsFor(effect))
		}
	}
	return func(attempt Attempt) bool {
		return slices.ContainsFunc(tests, func(accounts func(Attempt) bool) bool { return accounts(attempt) })
	}
}

// accountsFor returns a test of whether the effect is all that a call can have made:
// every call that may have made it is this one or a repeat of it.
func (a *assessment) accountsFor(e KnownEffect) func(Attempt) bool {
	makers := filter(a.reached, func(t Attempt) bool { return t.made(e) })
	if len(makers) == 0 {
		makers = filter(a.reached, func(t Attempt) bool { return t.reply().Result == ResultOpen && t.Seq < e.knownSince() })
	}
	furthest := outermost(makers)
	return func(attempt Attempt) bool {
		apart := func(t Attempt) bool { return !t.isOneWith(attempt) }
		itself := makers[countBefore(makers, attempt.Seq):countBefore(makers, attempt.Seq+1)]
		return attempt.Seq < e.knownSince() && !slices.ContainsFunc(furthest, apart) && !slices.ContainsFunc(itself, apart)
	}
}

// isOneWith reports whether the two can have made only one effect between them.
func (t Attempt) isOneWith(other Attempt) bool {
	if t.Seq == other.Seq {
		return t.Maker != Unlisted
	}
	timed := !t.StartedAt.IsZero() && !other.StartedAt.IsZero()
	// A report that gives no start is taken to have started when the customer asked, so only a deadline says how late it was.
	apart := max(t.Deadline.Sub(other.StartedAt), other.Deadline.Sub(t.StartedAt))
	remembered := timed && apart < KeyWindow(min(t.Retention, other.Retention), max(t.Settle, other.Settle), 0)
	return t.Key != "" && t.Key == other.Key && t.Route == other.Route && remembered
}

func (h *History) lookedAlike(e KnownEffect) bool {
	return slices.ContainsFunc(h.Checks, func(c Check) bool {
		return slices.ContainsFunc(c.Lookalikes, func(other Effect) bool { return e.knownAs(other.ID) })
	})
}

// mayStand passes over an effect that has been undone, before or since it was seen.
func (a *assessment) mayStand(seen Effect) bool {
	return seen.Live() && !slices.ContainsFunc(a.undoneEffects, func(e KnownEffect) bool { return e.knownAs(seen.ID) })
}
