package rules

import (
	"cmp"
	"slices"
	"time"
)

// KnownEffect is the best present knowledge of one of the operation's effects.
type KnownEffect struct {
	Effect
	Source Source
	SeenAt time.Time
	// Unconfirmed is set while a lookup has yet to back a caller's word or a replayed reply.
	Unconfirmed bool
	// Undone is set once a compensation has reversed it.
	Undone bool
	// Gone is set when it counts as failed because the provider no longer has it.
	Gone bool

	local    localID
	firstSeq Seq
	firstAt  time.Time
	lastSeq  Seq
	// askedSeq is where the call or the look behind its last sighting began.
	askedSeq Seq
	// calledAt is when that call began, if it was a call and anybody said.
	calledAt time.Time
	// liveSeq is the last look at the provider, as opposed to a reply, that showed it live.
	liveSeq Seq
	// namelessSeq is where it was first seen without its id, if it was.
	namelessSeq Seq
	// failedSeq is where it was first seen to have failed, if it was.
	failedSeq Seq
	// appliedSeq is where it was last seen to have become applied, if it is.
	appliedSeq Seq
	// takenBack is set if it was undone by other means than its removal.
	takenBack bool
	// undoSeq is where the finished undo of it was approved, whether or not that held.
	undoSeq Seq
	// old marks a reply that the provider may have stored long ago.
	old bool
}

// localID tells an operation's effects apart. The provider's id does where there is one. Otherwise they go by
// what made them (one key, one call, or any repeatable call) or what showed them (a source, and a place in its list).
type localID struct {
	provider, key string
	call          Seq
	source        Source
	place         int
}

// StandingIDs lists the provider ids of the standing effects, sorted.
func StandingIDs(effects []KnownEffect) []string {
	var ids []string
	for _, effect := range filter(effects, KnownEffect.Standing) {
		ids = append(ids, effect.ID)
	}
	slices.Sort(ids)
	return ids
}

// FailedLater reports whether it was known as live before it failed by itself, so that the customer may have been told of it.
func (e KnownEffect) FailedLater() bool { return e.failedSeq > e.firstSeq && !e.Gone && !e.Cancelled() }

func (e KnownEffect) tookEffect() bool { return e.Standing() || e.Undone }

func (e KnownEffect) fromCall() bool { return e.Source == FromReply || e.Source == FromReport }

func (a *assessment) knownEffects() []KnownEffect {
	var effects []KnownEffect
	places := map[localID]int{}
	for _, seen := range a.observations() {
		seen = a.withFindingsID(seen, effects)
		switch known, isKnown := places[seen.local]; {
		case !isKnown:
			places[seen.local], effects = len(effects), append(effects, seen)
		case supersedes(seen, effects[known]) && !a.lagsBehindWord(seen, effects[known]):
			seen.Differs, seen.BankReference = withKnownDifferences(seen, effects[known]), bankReference(seen, effects[known])
			seen.firstSeq, seen.firstAt = effects[known].firstSeq, effects[known].firstAt
			seen.liveSeq = max(seen.liveSeq, effects[known].liveSeq)
			if !seen.Live() {
				seen.failedSeq = cmp.Or(effects[known].failedSeq, seen.failedSeq)
			} else if seen.Status == EffectApplied {
				seen.appliedSeq = cmp.Or(effects[known].appliedSeq, seen.appliedSeq)
			}
			effects[known] = seen
		default:
			effects[known].BankReference = bankReference(effects[known], seen)
		}
	}
	effects = a.withoutNamelessDoubles(effects)
	for i := range effects {
		a.qualify(&effects[i])
	}
	return effects
}

// observations gathers every sighting from replies, checks, events and findings, in the order recorded.
func (a *assessment) observations() []KnownEffect {
	var all []KnownEffect
	// unanswered holds the keys of the calls so far that had no clear answer.
	unanswered := map[string]bool{}
	for _, attempt := range a.Attempts {
		if attempt.reply().Result == ResultOpen || attempt.Superseded() {
			unanswered[attempt.Key] = true
		}
		effect := attempt.reply().Effect
		if effect == nil {
			continue
		}
		source, local := FromReply, localID{call: attempt.Seq}
		if attempt.Maker != ByInbox {
			source = FromReport
		}
		if a.contract.Repeatable {
			local = localID{}
		} else if attempt.Key != "" && attempt.Retention > 0 {
			local = localID{key: attempt.Key}
		}
		seen := observe(Sighting{Seq: attempt.ReplySeq, Source: source, At: attempt.RecordedAt, Effect: *effect}, local)
		seen.askedSeq, seen.calledAt, seen.old = attempt.Seq, attempt.StartedAt, a.mayBeReplay(attempt, unanswered)
		all = append(all, seen)
	}
	for _, check := range a.Checks {
		for i, effect := range check.Effects {
			all = append(all, observe(Sighting{Seq: check.Seq, Source: FromCheck, At: check.StartedAt, Effect: effect}, localID{source: FromCheck, place: i + 1}))
		}
	}
	for _, sighting := range a.Sightings {
		if sighting.Source != FromHint {
			all = append(all, observe(sighting, localID{source: sighting.Source}))
		}
	}
	slices.SortStableFunc(all, func(x, y KnownEffect) int { return cmp.Compare(x.lastSeq, y.lastSeq) })
	return all
}

func observe(s Sighting, nameless localID) KnownEffect {
	seen := KnownEffect{
		Effect: s.Effect, Source: s.Source, SeenAt: s.At, local: cmp.Or(localID{provider: s.Effect.ID}, nameless),
		firstSeq: s.Seq, firstAt: s.At, lastSeq: s.Seq, askedSeq: s.Seq,
	}
	if !seen.Live() {
		seen.failedSeq = s.Seq
	} else if !seen.fromCall() {
		seen.liveSeq = s.Seq
	}
	if seen.Status == EffectApplied {
		seen.appliedSeq = s.Seq
	}
	return seen
}

func (a *assessment) mayBeReplay(attempt Attempt, unanswered map[string]bool) bool {
	if attempt.reply().Replayed || a.contract.MarksReplays {
		return attempt.reply().Replayed
	}
	// A call that nobody listed may have carried any key.
	return attempt.Retention > 0 && (unanswered[attempt.Key] || unanswered[""])
}

// knownLookalikes takes the last complete list, and whatever a broken-off check has met since. Events can tell of more.
func (a *assessment) knownLookalikes() []Effect {
	complete, _ := last(a.Checks, Check.Succeeded)
	var lookalikes []Effect
	met := map[string]bool{}
	for _, own := range a.effects {
		met[own.Name()] = true
	}
	for _, check := range a.checksAfter(complete.Seq - 1) {
		for _, effect := range a.unexplained(check) {
			if !met[effect.Name()] {
				met[effect.Name()], lookalikes = true, append(lookalikes, effect)
			}
		}
	}
	for _, effect := range a.toldOf() {
		failed := slices.ContainsFunc(a.Checks, func(c Check) bool { return slices.Contains(c.FailedLookalikes, effect.ID) })
		if !met[effect.Name()] && !failed && a.isUnexplained(effect) {
			lookalikes = append(lookalikes, effect)
		}
	}
	return lookalikes
}

// toldOf returns the other effects that events have shown.
func (a *assessment) toldOf() (effects []Effect) {
	for _, sighting := range a.Sightings {
		told := sighting.Lookalike
		if told == nil {
			continue
		}
		switch known := slices.IndexFunc(effects, func(e Effect) bool { return e.ID == told.ID }); {
		case known < 0:
			effects = append(effects, *told)
		case supersedes(KnownEffect{Effect: *told, Source: FromEvent}, KnownEffect{Effect: effects[known], Source: FromEvent}):
			effects[known] = *told
		}
	}
	return effects
}

// bankReference takes one from any first-hand sighting in the same status, since it often comes in an event that says nothing else new.
func bankReference(best, other KnownEffect) string {
	if other.secondHand() || other.Status != best.Status {
		return best.BankReference
	}
	return cmp.Or(best.BankReference, other.BankReference)
}

// withKnownDifferences keeps an event that leaves a field out from clearing a mismatch in it.
func withKnownDifferences(seen, known KnownEffect) []string {
	if seen.Source != FromEvent || known.secondHand() {
		return seen.Differs
	}
	return slices.Concat(known.Differs, newDifferences(seen, known))
}

func newDifferences(seen, known KnownEffect) []string {
	return filter(seen.Differs, func(field string) bool { return !slices.Contains(known.Differs, field) })
}

// lagsBehindWord reports whether an event is an early one that came after a caller's or a replayed
// word that the effect is finished. Where there is a lookup, the read that follows decides instead.
func (a *assessment) lagsBehindWord(seen, known KnownEffect) bool {
	return !a.contract.Lookup.Available && seen.Source == FromEvent && seen.Status == EffectPending && known.Status == EffectApplied
}
