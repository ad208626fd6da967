package rules

import (
	"fmt"
	"slices"
	"time"
)

// isStopped reports whether only a person can release the operation.
func (a *assessment) isStopped() bool {
	return len(a.standing) == 0 && (a.stoppedByPerson() || len(a.doubts) > 0)
}

// stoppedByPerson counts a proposal from the moment that it lapses, and an exclusion until its reopening is
// on record: either may come about in the very change that would send.
func (a *assessment) stoppedByPerson() bool {
	return a.Stopped || a.contradicted() || slices.ContainsFunc(a.Proposals, func(p Proposal) bool { return !p.Ask.Question && !a.isPending(p) })
}

func (a *assessment) stop() Permission {
	if len(a.doubts) > 0 {
		return blocked(IsStopped, append(a.doubtReasons(), OwnerReleases))
	}
	return blocked(IsStopped, Reasons{NotApproved, OwnerReleases})
}

// doubt holds nothing, but a person has yet to weigh it before a send. A later one of its kind has a later place in the history.
type doubt struct {
	reason Reason
	since  Seq
}

func (a *assessment) findDoubts() (doubts []doubt) {
	release, _ := a.lastDecision(DecidedRelease)
	raise := func(since Seq, reason Reason) { doubts = append(doubts, doubt{reason, since}) }
	if overtaken := a.overtakenStop(); overtaken != 0 {
		raise(overtaken, StopCameLate)
	}
	if outlived, _ := a.lastDecision(DecidedOutlived); outlived.Seq > release.Seq || len(a.outlivedTwins()) > 0 {
		raise(0, TwinEnded)
	}
	if a.paidOtherwise() && !a.setAside() && a.closure().Seq > release.Seq {
		raise(0, WasPaidOtherwise)
	}
	if warning, warned := a.newest(func(c Check) []Ended { return c.Warned }, time.Time{}); warned > release.Seq {
		raise(warned, OtherFailed{warning.Warning})
	}
	unweighed := func(id string) bool { return !a.decided(DecidedRelease, id) }
	if slices.ContainsFunc(a.RelativesInDispute(), unweighed) && a.notInDispute().Obstacle == "" {
		raise(0, OtherInDispute)
	}
	disputed, unlisted := a.newsInSums()
	if disputed > release.Seq && a.notInDispute().Obstacle == "" {
		raise(disputed, DisputeShown)
	}
	if unlisted > release.Seq {
		raise(unlisted, MoneyUnlisted)
	}
	if hint, _ := last(a.Sightings, func(s Sighting) bool { return s.Source == FromHint }); hint.Seq > release.Seq && !a.contract.Lookup.Available {
		raise(hint.Seq, EventUncompared)
	}
	// What was cancelled before this one was asked for is no word against it.
	allowed, _ := last(a.Attempts, Attempt.allowedByInbox)
	_, cancelled := a.newest(func(c Check) []Ended { return c.Cancelled }, a.askedSince())
	if cancelled > max(release.Seq, allowed.Seq) && a.Occasion != AtIntake && !a.isCompensation() {
		raise(cancelled, EqualCancelled)
	}
	return doubts
}

// newsInSums returns where the payment last came to show a dispute, and where its unlisted money last grew.
// That money is no doubt once it is listed. A dispute stays one, since a payment may stop showing one that was lost.
func (a *assessment) newsInSums() (disputed, unlisted Seq) {
	var known Sums
	for _, check := range a.Checks {
		sums := check.Sums
		if sums == nil {
			continue
		}
		if sums.Payment != known.Payment {
			known, disputed = Sums{}, 0
		}
		if sums.Disputed && !known.Disputed {
			disputed = check.Seq
		}
		if sums.Unlisted > known.Unlisted {
			unlisted = check.Seq
		} else if sums.Unlisted == 0 {
			unlisted = 0
		}
		known = *sums
	}
	return disputed, unlisted
}

// RelativesInDispute counts closed ones too, since the inbox never learns how a dispute ends. A release names those that it covers.
func (s *Surroundings) RelativesInDispute() (ids []string) {
	for _, other := range s.Relatives {
		if other.InDispute {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// doubtReasons gives them all, since one release covers them all.
func (a *assessment) doubtReasons() (reasons Reasons) {
	for _, doubt := range a.doubts {
		reasons = append(reasons, doubt.reason)
	}
	return reasons
}

// printOfDoubts binds a form or a proposal to the doubts that its author was shown.
func (a *assessment) printOfDoubts() string {
	if len(a.doubts) > 0 && len(a.standing) == 0 {
		return fingerprint(fmt.Sprintf("%#v", a.doubts))
	}
	return ""
}

// releasesUnseen reports whether approving the ask would end a doubt that came after it.
func (a *assessment) releasesUnseen(ask Ask) bool {
	return ask.Releases() && !slices.Contains([]string{"", ask.Doubts}, a.doubtsPrint)
}

// Releases reports whether its approval ends the operation's doubts.
func (ask Ask) Releases() bool { return ask.Send || ask.Separates }

// overtakenStop is where a person's word against the send came too late, unless they have released or closed it since.
func (a *assessment) overtakenStop() Seq {
	release, _ := a.lastDecision(DecidedRelease)
	if overtaken, _ := a.lastDecision(DecidedStop); overtaken.Seq > max(release.Seq, a.closure().Seq) {
		return overtaken.Seq
	}
	return 0
}

// newest returns the last that a check showed for the first time, since a release covers only what was known. Those without
// an id are told apart by their number. One that had ended by the first check is no news, if it was made before the given time.
func (a *assessment) newest(shown func(Check) []Ended, oldBefore time.Time) (newest Ended, at Seq) {
	known, first := map[string]int{}, slices.IndexFunc(a.Checks, Check.Succeeded)
	for index, check := range a.Checks {
		listed := map[string]int{}
		for _, ended := range shown(check) {
			if listed[ended.ID]++; listed[ended.ID] <= known[ended.ID] {
				continue
			}
			known[ended.ID]++
			if old := !ended.CreatedAt.IsZero() && ended.CreatedAt.Before(oldBefore); !old || index > first {
				newest, at = ended, check.Seq
			}
		}
	}
	return newest, at
}

// openDoubt leaves it out where there is no send left to weigh.
func (a *assessment) openDoubt(state State) Reason {
	if len(a.doubts) == 0 || state.Closed() || state == InFlight || len(a.standing) > 0 || a.undone() {
		return nil
	}
	return a.doubtReasons()
}
