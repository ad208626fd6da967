package rules

import (
	"cmp"
	"slices"
)

// isStopped reports whether only a person can release the operation.
func (a *assessment) isStopped() bool {
	return len(a.standing) == 0 && (a.stoppedByPerson() || a.doubt() != "")
}

// stoppedByPerson counts a proposal from the moment that it lapses, and an exclusion until its reopening is
// on record: either may come about in the very change that would send.
func (a *assessment) stoppedByPerson() bool {
	return a.Stopped || a.contradicted() || slices.ContainsFunc(a.Proposals, func(p Proposal) bool { return !p.Ask.Question && !a.isPending(p) })
}

func (a *assessment) stop() Permission {
	return blocked(IsStopped, cmp.Or(a.doubt(), "A proposal about it was not approved, so only a person releases it."), "Its owner can release it, by Retry on its page.")
}

// doubt is what holds nothing, but what a person has yet to weigh before a send.
func (a *assessment) doubt() string {
	release, _ := a.lastDecision(DecidedRelease)
	allowed, _ := last(a.Attempts, Attempt.allowedByInbox)
	warning, warned := a.newest(func(c Check) []Ended { return c.Warned })
	_, cancelled := a.newest(func(c Check) []Ended { return c.Cancelled })
	hint, _ := last(a.Sightings, func(s Sighting) bool { return s.Source == FromHint })
	outlived, _ := a.lastDecision(DecidedOutlived)
	overtaken, _ := a.lastDecision(DecidedStop)
	switch {
	case overtaken.Seq > max(release.Seq, a.closure().Seq):
		return "Someone tried to exclude it, repair it or record a finding just as it changed."
	case outlived.Seq > release.Seq || len(a.outlivedTwins()) > 0:
		return "An equal operation on this payment was stopped, undone or reopened while this one waited."
	case a.paidOtherwise() && !a.setAside() && a.closure().Seq > release.Seq:
		return "It was recorded as settled another way before it reopened."
	case warned > release.Seq:
		return "Another " + a.noun() + " on this payment has failed. " + warning.Warning
	case hint.Seq > release.Seq && !a.contract.Lookup.Available:
		return a.provider() + " has told of another " + a.noun() + " on this payment, and there is no lookup to compare the two."
	// What was cancelled before this one was asked for is no word against it.
	case cancelled > max(release.Seq, allowed.Seq) && a.Occasion != AtIntake && !a.isCompensation():
		return "An equal " + a.noun() + " on this payment was cancelled, perhaps so that none would be made."
	}
	return ""
}

// newest returns the last that a check showed for the first time, since a release covers only what was known.
// Those without an id are told apart by their number.
func (a *assessment) newest(shown func(Check) []Ended) (newest Ended, at Seq) {
	known := map[string]int{}
	for _, check := range a.Checks {
		listed := map[string]int{}
		for _, ended := range shown(check) {
			if listed[ended.ID]++; listed[ended.ID] > known[ended.ID] {
				known[ended.ID], newest, at = listed[ended.ID], ended, check.Seq
			}
		}
	}
	return newest, at
}

// openDoubt leaves it out where there is no send left to weigh.
func (a *assessment) openDoubt(state State) string {
	if state.Closed() || state == InFlight || len(a.standing) > 0 || a.undone() {
		return ""
	}
	return a.doubt()
}
