package rules

import (
	"slices"
	"time"
)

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
