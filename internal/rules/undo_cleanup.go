package rules

import (
	"slices"
)

// mayCleanUp answers for cancelling, by its reference, an effect that may or may not exist.
// "Does not exist" will count as done, so the call must be sure to reach whatever was made.
func (a *assessment) mayCleanUp(compensation Compensation) Permission {
	if grave, ok := a.obstacle(AttemptOut, HasLookalike); ok {
		return grave
	}
	if a.noCleanup().Obstacle != "" || a.isAsked(func(ask Ask) bool { return ask.Compensation.Cleanup }) {
		return blocked(Proposed, CleanupAsked)
	}
	if at := a.allSettledAt(); a.now.Before(at) {
		return blocked(Premature, MayStillLand).until(at)
	}
	if slices.ContainsFunc(a.inDoubt(), a.beyondCleanup) {
		return blocked(Unsettled, BeyondReference)
	}
	return a.mayCompensate(compensation, "")
}

// inDoubt lists the calls that leave the outcome unknown: the open ones, and those whose success is unconfirmed.
func (a *assessment) inDoubt() []Attempt {
	if !a.unconfirmed() {
		return a.open
	}
	return slices.Concat(a.open, filter(a.Attempts, func(t Attempt) bool { return t.reply().Effect != nil }))
}

func (a *assessment) beyondCleanup(attempt Attempt) bool {
	reply := attempt.reply()
	return a.missesReference(attempt) || attempt.Route != a.Route || reply.MayFinishLater || reply.Cause == CauseKeyMismatch
}

// missesReference reports whether the call may have carried another reference than the present payload's.
func (a *assessment) missesReference(attempt Attempt) bool {
	_, described := last(a.descriptions, func(d Decision) bool { return d.Seq > attempt.Seq })
	carried := attempt.Wire == a.revision.Wire || attempt.Reference != "" && attempt.Reference == a.revision.Reference
	return described || !carried
}

// bearsReference reports whether a cleanup would reach the effect. Otherwise its "does not exist" would pass for an undo.
func (a *assessment) bearsReference(effect KnownEffect) bool {
	same := func(e Effect) bool { return effect.knownAs(e.ID) }
	first := slices.IndexFunc(a.Checks, func(c Check) bool { return c.Seq > a.revision.Seq && slices.ContainsFunc(c.Effects, same) })
	listed := first >= 0 && !a.namedBefore(a.Checks[first].Seq, effect)
	made := slices.ContainsFunc(a.Attempts, func(t Attempt) bool {
		return t.reply().Effect != nil && same(*t.reply().Effect) && !a.missesReference(t)
	})
	onlyTheirs := len(a.reached) > 0 && !a.namedBefore(effect.firstSeq+1, effect)
	return !a.lookedAlike(effect) && (listed || made || onlyTheirs && !slices.ContainsFunc(a.reached, func(t Attempt) bool {
		return a.missesReference(t) || t.reply().Cause == CauseKeyMismatch
	}))
}

// namedBefore reports whether a finding, or a call that may lack the reference, had given the effect's id by then.
// A check reads it by that id, whatever its reference.
func (a *assessment) namedBefore(seq Seq, effect KnownEffect) bool {
	names := func(e *Effect) bool { return e != nil && e.ID != "" && e.ID == effect.ID }
	return slices.ContainsFunc(a.Sightings, func(s Sighting) bool { return s.Seq < seq && s.Source == FromFinding && names(&s.Effect) }) ||
		slices.ContainsFunc(a.Attempts, func(t Attempt) bool { return t.ReplySeq < seq && names(t.reply().Effect) && a.missesReference(t) })
}

// undoes reports whether the compensation is meant to undo the effect.
// A cleanup is meant for whatever the calls before it made, whenever that comes to light.
func (a *assessment) undoes(f Followup, e KnownEffect) bool {
	if f.Cleanup {
		return countBefore(a.reached, e.firstSeq) <= countBefore(a.reached, f.Seq+1)
	}
	return f.Undoes && e.knownAs(f.EffectID)
}

// finishedCleanup returns the cleanup that has left nothing standing, with no call since.
func (a *assessment) finishedCleanup() (Followup, bool) {
	return last(a.Followups, func(f Followup) bool {
		return f.Cleanup && f.State == Resolved && len(a.standing) == 0 && countBefore(a.reached, f.Seq+1) == len(a.reached)
	})
}

func (a *assessment) cleanedUp() bool {
	_, done := a.finishedCleanup()
	return done
}

// noCleanup stops every send, since a cancel by reference could hit the new effect, or miss it.
func (a *assessment) noCleanup() Permission {
	if slices.ContainsFunc(a.Followups, func(f Followup) bool { return f.Cleanup && !f.Abandoned() }) {
		return blocked(IsClosed, CleanupApproved)
	}
	// The effect that it was meant for can fail first, and such an undo cannot tell that one from its replacement.
	if slices.ContainsFunc(a.Followups, func(f Followup) bool {
		return f.Undoes && (f.EffectID == "" || a.contract.compensation(f.Name).ByReference) && !f.Abandoned()
	}) {
		return blocked(IsClosed, UndoCouldHit)
	}
	return Permission{}
}
