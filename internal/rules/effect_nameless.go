package rules

import (
	"cmp"
	"slices"
)

// withFindingsID takes a finding that gives no id to be about the pending effect, if there is one.
// One that was last seen before a later send is not that: the send went out because it had ended.
func (a *assessment) withFindingsID(seen KnownEffect, effects []KnownEffect) KnownEffect {
	if seen.ID != "" || seen.Source != FromFinding {
		return seen
	}
	resent, _ := last(a.Attempts, func(t Attempt) bool { return t.allowedByInbox() && t.Seq < seen.lastSeq })
	if pending, ok := last(effects, func(e KnownEffect) bool { return e.Status == EffectPending && e.lastSeq > resent.Seq }); ok {
		seen.ID, seen.local = pending.ID, pending.local
	}
	return seen
}

// withoutNamelessDoubles drops an effect that has no id once a later look at the provider has
// turned up one that is taken to be the same.
func (a *assessment) withoutNamelessDoubles(effects []KnownEffect) []KnownEffect {
	if !slices.ContainsFunc(effects, func(e KnownEffect) bool { return e.ID == "" }) {
		return effects
	}
	var lookedAt []*KnownEffect
	for i, effect := range effects {
		if effect.liveSeq > 0 || !effect.fromCall() {
			lookedAt = append(lookedAt, &effects[i])
		}
	}
	dropped, empty := map[localID]bool{}, a.emptyChecks()
	for _, nameless := range effects {
		if nameless.ID != "" {
			continue
		}
		named := slices.IndexFunc(lookedAt, func(other *KnownEffect) bool { return a.isSameEffect(&nameless, other, empty) })
		if named < 0 {
			continue
		}
		dropped[nameless.local] = true
		if same := lookedAt[named]; nameless.Live() {
			same.namelessSeq, same.appliedSeq = nameless.firstSeq, min(same.appliedSeq, cmp.Or(nameless.appliedSeq, same.appliedSeq))
		}
	}
	return filter(effects, func(e KnownEffect) bool { return !dropped[e.local] })
}

func (a *assessment) isSameEffect(nameless, other *KnownEffect, empty []Check) bool {
	switch {
	case other.local == nameless.local:
		return false
	case other.liveSeq > nameless.askedSeq:
		return true
	case nameless.Source == FromReport && nameless.Live() && other.Live() && other.liveSeq > 0:
		// A report can come long after its call, so the look may be the later of the two after all.
		return !other.SeenAt.Before(nameless.calledAt)
	case other.fromCall() || other.firstSeq <= nameless.lastSeq:
		return false
	case !nameless.Live():
		return true
	}
	// One that was only ever seen failed may be an earlier call's, with the live one yet to show.
	calls := countBefore(a.reached, other.firstSeq)
	return calls <= 1 || slices.ContainsFunc(empty, func(check Check) bool {
		return check.Seq > nameless.lastSeq && a.wouldShow(check, a.reached[calls-1])
	})
}

// knownAs reports whether the effect has this id, or once had none and the id is empty.
func (e KnownEffect) knownAs(id string) bool { return e.ID == id || id == "" && e.namelessSeq != 0 }

// knownSince is where the effect was first seen, with or without its id.
func (e KnownEffect) knownSince() Seq { return min(cmp.Or(e.namelessSeq, e.firstSeq), e.firstSeq) }
