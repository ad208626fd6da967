package rules

import (
	"slices"
	"strings"
	"time"
)

// Cancelled reports whether the provider's word says that somebody ended it, as opposed to its having failed.
func (e Effect) Cancelled() bool {
	word := strings.ToLower(e.ProviderStatus)
	return !e.Live() && slices.ContainsFunc([]string{"cancel", "void", "revers", "revok", "delet", "withdr"}, func(stem string) bool {
		return strings.Contains(word, stem)
	})
}

// takesBack reports whether it is an undo by other means than the effect's removal, which does harm if there is no effect.
func (asked AskedCompensation) takesBack() bool {
	return asked.Undoes && !asked.Removes && !asked.Cleanup
}

// TakesBack reports whether the ask is for such an undo, which needs a fresh look at its effect.
func (ask Ask) TakesBack() bool { return ask.Kind == ActionCompensate && ask.Compensation.takesBack() }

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
	if !p.Asked.takesBack() {
		return Permission{}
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
		return e.knownSince() > a.closure().Seq && slices.ContainsFunc(a.effects, func(undone KnownEffect) bool {
			return undone.Undone && allowed.Seq < undone.undoSeq && undone.undoSeq < e.knownSince()
		})
	})
}

// checkAfterRemoval is when a read can tell whether the provider has really dropped an effect.
func (a *assessment) checkAfterRemoval() time.Time {
	removal, ok := last(a.Followups, func(f Followup) bool { return f.Removes && f.State == Resolved })
	due := removal.ClosedAt.Add(a.contract.Settle + time.Millisecond)
	unseen := slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Undone && e.undoSeq == removal.Seq && e.failedSeq == 0 })
	if !ok || !unseen || !a.contract.Lookup.Automatic || a.checkedSince(due) {
		return time.Time{}
	}
	return a.retryCheck(due)
}

// calledOff reports whether its not paying may be somebody's wish: they spoke against it, reopened it, approved an undo, or had its effect deleted.
func (a *assessment) calledOff() bool {
	closure := a.closure()
	return a.overtakenStop() != 0 || closure.Kind == DecidedReopen && !closure.ByEvidence ||
		slices.ContainsFunc(a.Followups, func(f Followup) bool { return f.Undoes && !f.Abandoned() }) ||
		slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Gone })
}
