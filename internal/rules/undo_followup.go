package rules

import (
	"fmt"
	"slices"
)

// Approval is, for a compensation, what was approved and the operation that it follows.
type Approval struct {
	Asked AskedCompensation
	// Seq is where the approval stands in the original's history.
	Seq Seq
	// Original has that operation's present Route and its Followups.
	Original      History
	OriginalState State
	OriginalNoun  string
	// Effects are the original's.
	Effects []KnownEffect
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
func (p *Approval) rivals() []Followup {
	return filter(p.Original.Followups, func(f Followup) bool {
		// An effect whose id was not known yet may be any of them.
		sameEffect := f.EffectID == p.Asked.EffectID || f.EffectID == "" || p.Asked.EffectID == ""
		return f.Seq != p.Seq && f.Name != ApologyName && sameEffect && (f.Undoes && p.Asked.Undoes || f.Name == p.Asked.Name)
	})
}

// unfinishedFollowups lists the compensations of which more must be done or found out.
func (a *assessment) unfinishedFollowups() []Followup {
	return filter(a.Followups, func(f Followup) bool { return f.State != Resolved && f.State != Compensated && !f.Abandoned() })
}

// undoUnderWay returns an unfinished undo of something that may still stand.
func (a *assessment) undoUnderWay() (Followup, bool) {
	return last(a.unfinishedFollowups(), func(f Followup) bool {
		return f.Cleanup && a.outcome == Unknown || slices.ContainsFunc(a.standing, func(e KnownEffect) bool { return a.undoes(f, e) })
	})
}
