package rules

// ReplacementName names the compensation that sends the saved payload once more, after its wrong effect was undone.
const ReplacementName = "built-in.replacement"

// LeavesOwed reports whether, with the effect undone, the customer is or would be left without what they asked for.
func (v Verdict) LeavesOwed(effectID string) bool {
	standing := filter(v.Effects, KnownEffect.Standing)
	return v.Owed || len(standing) == 1 && standing[0].knownAs(effectID) && len(standing[0].Differs) > 0
}

// undoneAsWrong reports whether the last effect to be undone was not the one asked for, and none is left.
func (a *assessment) undoneAsWrong() bool {
	var newest KnownEffect
	for _, effect := range a.effects {
		if effect.Undone && effect.undoSeq >= newest.undoSeq {
			newest = effect
		}
	}
	calledOff := a.paidOtherwise() || a.closure().setsAside() && a.closure().Seq > newest.undoSeq
	return a.compensated() && len(newest.Differs) > 0 && !a.ineligible() && !calledOff && a.failedAfterAll() == 0
}

// replacement returns the newest one that has paid or still may.
func (a *assessment) replacement() (Followup, bool) {
	return last(a.Followups, func(f Followup) bool {
		return f.Name == ReplacementName && (f.SettledElsewhere || f.counts())
	})
}

// owed reports whether it is known that this operation and its replacements have paid nothing that stands.
func (a *assessment) owed() bool {
	replacement, replaced := a.replacement()
	return a.undoneAsWrong() && (!replaced || replacement.Outcome.WithoutEffect() && !replacement.SettledElsewhere)
}

func (a *assessment) offerReplacement() Offer {
	compensation := Compensation{Name: ReplacementName, Approvals: 1}
	offer := compensation.offer(Target{}, a.mayCompensate(compensation, ""))
	replacement, replaced := a.replacement()
	switch {
	case replaced:
		offer.Permission = blocked(Proposed, ReplacedBy{replacement})
	case !a.contract.Configured || a.workflowCalls():
		offer.Permission = blocked(WorkflowCalls, CannotCall)
	case a.revision.Reference != "" && !a.contract.AddsReference:
		offer.Permission = blocked(WorkflowCalls, SameReference)
	}
	return offer
}

// stillReplaces keeps a replacement from adding to an effect whose undo did not hold, or to a call that came to light since.
func (a *assessment) stillReplaces() Permission {
	if p := a.Approval; p != nil && p.Asked.Name == ReplacementName && p.OriginalState != Compensated {
		return blocked(StepFailed, OriginalStands)
	}
	return Permission{}
}
