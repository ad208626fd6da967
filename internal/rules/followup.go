package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Approval is, for a compensation, what was approved and the operation that it follows.
type Approval struct {
	Asked AskedCompensation
	// Seq is where the approval stands in the original's history.
	Seq Seq
	// Original has that operation's present Route and its Followups.
	Original      History
	OriginalState State
	// Effects are the original's.
	Effects []KnownEffect
}

// Ask fixes the offer as a proposal holds it. Its Summary, Destination and Route are the caller's to add.
func (o Offer) Ask() AskedCompensation {
	return AskedCompensation{
		Name: o.Name, Title: o.Title, EffectID: o.EffectID, Undoes: o.Undoes, Removes: o.Removes, Approvals: o.Approvals, Approvers: o.Approvers,
		Manual: o.Manual, OutOfReach: o.OutOfReach, Unlike: o.Unlike, BuiltFrom: o.BuiltFrom, Cleanup: o.Blind, Earlier: o.Earlier,
		OnlyCancellable: o.OnlyCancellable,
	}
}

// Key is that of the operation which carries it out. There is one for each time that it can be asked for,
// so that the database itself refuses a second.
func (asked AskedCompensation) Key(original, proposal string) string {
	key := CompensationPrefix + original + ":" + asked.Name
	if asked.Earlier > 0 {
		// No configured name can hold a dot.
		key += fmt.Sprint(".", asked.Earlier+1)
	}
	if asked.EffectID != "" {
		key += ":" + asked.EffectID
	}
	if asked.Name == ApologyName {
		// A result that goes wrong in a new way needs a new apology.
		key += ":" + proposal
	}
	return key
}

// rivals lists the original's other compensations that would do the same thing.
func (p Approval) rivals() []Followup {
	return filter(p.Original.Followups, func(f Followup) bool {
		// An effect whose id was not known yet may be any of them.
		sameEffect := f.EffectID == p.Asked.EffectID || f.EffectID == "" || p.Asked.EffectID == ""
		return f.Seq != p.Seq && f.Name != ApologyName && sameEffect && (f.Undoes && p.Asked.Undoes || f.Name == p.Asked.Name)
	})
}

// unfinishedFollowups lists the compensations of which more must be done or found out.
func (a *assessment) unfinishedFollowups() []Followup {
	return filter(a.Followups, func(f Followup) bool { return f.State != Resolved && f.State != Compensated && !f.abandoned() })
}

// undoUnderWay returns an unfinished undo of something that may still stand.
func (a *assessment) undoUnderWay() (Followup, bool) {
	return last(a.unfinishedFollowups(), func(f Followup) bool {
		return a.isCleanup(f) && a.outcome == Unknown || slices.ContainsFunc(a.standing, func(e KnownEffect) bool { return a.undoes(f, e) })
	})
}

// Standing says, after its title, how far it has got.
func (f Followup) Standing() string {
	switch {
	case f.abandoned():
		return "was set aside without being done"
	case f.State == InFlight:
		return "is under way"
	case f.Outcome == Unknown:
		return "may or may not have gone through"
	case f.Outcome == Pending:
		return "was accepted and is not finished"
	case f.Outcome == Mismatch:
		return "did something else than was asked for"
	case f.Outcome == Applied && f.State == Resolved:
		return "is done"
	case f.Outcome == Applied:
		return "went through, and is in question again"
	case f.Outcome == NotApplied:
		return "was tried and did not go through"
	}
	return "is approved and not done yet"
}

func (f Followup) sentence() string {
	return "“" + cmp.Or(f.Title, f.Name) + "” " + f.Standing() + "."
}

// explainFollowups keeps the original from reading as settled while a compensation of it is not.
func (a *assessment) explainFollowups(e *Explanation, state State) {
	undo, undoing := a.undoUnderWay()
	if undoing {
		a.explainUndo(e, undo, state)
	}
	for _, followup := range a.unfinishedFollowups() {
		if followup.Seq != undo.Seq && followup.Name != ReplacementName {
			e.followups = strings.TrimSpace(e.followups + " " + followup.sentence())
		}
	}
	if newest, ok := last(a.Followups, func(f Followup) bool { return f.Undoes }); ok && newest.abandoned() && len(a.standing) > 0 {
		e.followups = strings.TrimSpace(e.followups + " " + newest.sentence())
	}
	e.followups = strings.TrimSpace(e.followups + " " + a.explainMissed())
	e.Detail = strings.TrimSpace(e.Detail + " " + e.followups)
}

// explainMissed speaks of an undo that was done before a difference came to light.
func (a *assessment) explainMissed() string {
	for _, effect := range a.standing {
		for _, undo := range a.Followups {
			if missed := a.missedBy(undo, effect); undo.State == Resolved && a.undoes(undo, effect) && len(missed) > 0 {
				return fmt.Sprintf("“%s” is done, but was built from the %s that was asked for, so it does not count as undoing this %s. Settle the difference by hand.",
					cmp.Or(undo.Title, undo.Name), strings.Join(missed, " and "), a.noun())
			}
		}
	}
	return ""
}

func (a *assessment) explainUndo(e *Explanation, undo Followup, state State) {
	before := e.Headline
	e.Headline = "Not undone yet: " + undo.sentence()
	e.ForCustomer = fmt.Sprintf("We are reversing your %s, and that is not done yet.", a.noun())
	if undo.Outcome == NotApplied {
		e.ForCustomer = fmt.Sprintf("We have tried to reverse your %s, and that did not go through.", a.noun())
	}
	if !undo.Outcome.WithoutEffect() {
		e.Headline = "Undo not confirmed: " + undo.sentence()
		e.ForCustomer = fmt.Sprintf("We are confirming whether your %s has been reversed.", a.noun())
	}
	e.Detail = strings.TrimSpace("Apart from that, this is what was last known. " + before + " " + upperFirst(e.Detail))
	e.undoing = true
	if state == InReview {
		e.Question = "Can “" + cmp.Or(undo.Title, undo.Name) + "” be finished?"
	}
}
