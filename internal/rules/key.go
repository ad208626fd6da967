package rules

import (
	"slices"
	"time"
)

// keyGap says why the provider might not recognise a resend as a repeat, or nil if it is certain to.
func (a *assessment) keyGap() Reason {
	switch {
	case a.keySpent():
		return AnswerStored
	case a.contract.Repeatable:
		return nil
	case slices.ContainsFunc(a.open, Attempt.Forgotten):
		return CallsForgotten
	case a.contract.Retention == 0:
		return NoKeys
	}
	for _, attempt := range a.open {
		switch {
		case attempt.Maker == Unlisted && attempt.Key == "":
			return UnlistedCalls
		case attempt.Key != a.revision.Key || attempt.Retention == 0:
			return OtherKey
		case attempt.Wire != a.revision.Wire:
			return OtherBytes
		case attempt.Route != a.Route:
			return OtherRoute
		}
	}
	until, known := a.keySafeUntil()
	if !known {
		return KeyAgeUnknown
	}
	if !a.now.Before(until) {
		return KeyExpired
	}
	return nil
}

// keySafeUntil is the last moment at which a send can start and still end before the provider
// may forget the key. It counts from the key's first use, and is unknown if that is.
func (a *assessment) keySafeUntil() (until time.Time, known bool) {
	var firstUse time.Time
	retention, settle := a.contract.Retention, a.contract.Settle
	for _, attempt := range a.Attempts {
		used := attempt.Key == a.revision.Key || attempt.Maker == Unlisted && a.revision.KeyReported
		if !used || attempt.reply().Result == ResultNotSent {
			continue
		}
		if attempt.StartedAt.IsZero() {
			return time.Time{}, false
		}
		firstUse = earliest(firstUse, attempt.StartedAt)
		retention, settle = min(retention, attempt.Retention), max(settle, attempt.Settle)
	}
	return firstUse.Add(KeyWindow(retention, settle, a.contract.Timeout)), !firstUse.IsZero()
}

// KeyWindow is how long after a key's first use a send can still start under its protection. It may be negative.
func KeyWindow(retention, settle, timeout time.Duration) time.Duration {
	margin := max(retention/20, settle)
	return retention - margin - timeout
}

func (a *assessment) protectedUntil() time.Time {
	if len(a.open) == 0 || a.outcome != Unknown || a.contract.Repeatable || a.keyGap() != nil {
		return time.Time{}
	}
	until, _ := a.keySafeUntil()
	return until
}

// keySpent reports whether a resend of this revision could only repeat a failure.
func (a *assessment) keySpent() bool {
	failed := slices.ContainsFunc(a.effects, func(e KnownEffect) bool {
		return !e.Live() && e.firstSeq > a.revision.Seq
	})
	return failed || slices.ContainsFunc(a.Attempts, func(attempt Attempt) bool {
		reply := attempt.reply()
		return attempt.Key == a.revision.Key && (reply.KeySpent || reply.Cause == CauseKeyMismatch)
	})
}
