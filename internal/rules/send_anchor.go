package rules

import (
	"maps"
	"slices"
	"time"
)

// Which operations on a payment must be judged again when one of them changes. Were it all of them, the work would
// grow with the square of their number. No send rests on this: each asks the rules under the payment's lock.

// Anchors names a few things on the payment. While none of them changes, what others do cannot change how the operation stands.
type Anchors struct {
	// Operations holds ids, and is empty unless another operation holds this one.
	Operations []string
	// Effects holds the names of lookalikes.
	Effects []string
	// TwinEnded is set while it has that doubt, so that the end of one more twin adds nothing.
	TwinEnded bool
}

// anchors takes one hold of each sort, since it stays held until the last has ended.
func (a *assessment) anchors(state State) (anchors Anchors) {
	anchors.TwinEnded = slices.ContainsFunc(a.doubts, func(d doubt) bool { return d.reason == TwinEnded })
	var byGround map[Ground][]string
	var lookalikes []string
	for _, hold := range a.openHolds(state) {
		if hold.Other != nil {
			put(&byGround, hold.Ground, append(byGround[hold.Ground], hold.Name()))
		} else {
			lookalikes = append(lookalikes, hold.Name())
		}
	}
	for names := range maps.Values(byGround) {
		// A hold may last only as long as another run of this request rests on it.
		holder := a.anyOf(names)
		anchors.Operations = slices.Concat(anchors.Operations, holder, a.anyOf(a.restingOn[holder[0]]), a.anyOf(a.restingRuns))
	}
	if anchors.Effects = a.anyOf(lookalikes); len(lookalikes) > 0 && len(a.open) > 0 {
		// A check becomes proof of absence once the last of its lookalikes, or of its near ones, is explained.
		for _, unexplained := range a.unexplainedIn {
			near := filter(unexplained, func(e Effect) bool { return e.Near })
			anchors.Effects = slices.Concat(anchors.Effects, a.anyOf(namesOf(unexplained)), a.anyOf(namesOf(near)))
		}
	}
	if len(a.lookalikes) > 0 && a.isAsked(func(Ask) bool { return true }) {
		// A proposal is bound to them all.
		anchors.Effects = append(anchors.Effects, namesOf(a.lookalikes)...)
	}
	for _, names := range []*[]string{&anchors.Operations, &anchors.Effects} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return anchors
}

// anyOf draws one by lot, if there is one. Each operation draws differently, so in whatever
// order n holds end, it can expect to lose its anchor only about log n times.
func (a *assessment) anyOf(names []string) (drawn []string) {
	var lowest string
	for i, name := range names {
		if lot := fingerprint(a.ID + name); i == 0 || lot < lowest {
			lowest, drawn = lot, names[i:i+1]
		}
	}
	return drawn
}

func namesOf(effects []Effect) (names []string) {
	for _, effect := range effects {
		names = append(names, effect.Name())
	}
	return names
}

// Bystander is an open operation that no other held when it was last saved. Its MetStuck is with the one that has changed.
type Bystander struct {
	Relative
	// Amended is set if it once asked for another amount. HoldsTwins is its contract's, and TwinEnded as in its Anchors.
	Amended, HoldsTwins, TwinEnded bool
}

// Stirs returns a test of whether an operation, as it now stands, may hold a bystander or give it a doubt.
// The test asks the rules for holds, and assumes the worst of whatever only the bystander's history could show.
func Stirs(changed Relative, relatives []Relative, now time.Time) func(Bystander) bool {
	resting := map[string][]Relative{}
	var duplicates []Relative
	for _, r := range filter(relatives, Relative.rests) {
		if resting[r.RequestID] = append(resting[r.RequestID], r); r.Duplicate && r.DuplicateOf == changed.ID {
			duplicates = append(duplicates, r)
		}
	}
	return func(b Bystander) bool {
		if b.live() {
			return false
		}
		other := changed
		other.MetStuck = b.MetStuck
		a := b.standIn(other, now)
		if a.mayBeEqual(other) || len(duplicates) > 0 {
			for _, runs := range [][]Relative{duplicates, resting[b.RequestID]} {
				if run, ok := last(runs, func(r Relative) bool { return r.ID != b.ID && a.isRerunOf(r) }); ok {
					a.noteRestingRun(run)
				}
			}
		}
		_, ground := a.holdBy(other)
		// Through a run that rests, a third operation may come to hold it.
		passesOn := other.rests() && a.isRerunOf(other) && (len(a.restingRuns) == 0 || other.Duplicate && other.DuplicateOf != "")
		return ground != "" || passesOn || !b.Held && !b.TwinEnded && len(a.outlivedTwins()) > 0
	}
}

// standIn is the bystander alone with the other operation, with no waiver and no time before which a payment is another's.
func (b Bystander) standIn(other Relative, now time.Time) *assessment {
	a := &assessment{now: now, contract: Contract{HoldsTwins: b.HoldsTwins}, revision: Revision{Amount: b.Amount, Unbounded: b.Unbounded}}
	a.Provenance, a.Relatives, a.Revisions = b.Provenance, []Relative{other}, []Revision{a.revision}
	if b.Amended {
		a.Revisions = append(a.Revisions, Revision{Amount: other.Amount})
	}
	return a
}
