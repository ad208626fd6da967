package rules

import (
	"slices"
	"time"
)

// applyAbsence ends an effect that the provider once showed and no longer has, unless the inbox is removing it.
func (a *assessment) applyAbsence(e *KnownEffect) {
	if !a.mayBeGone(*e) {
		return
	}
	for _, check := range a.checksSinceShown(*e) {
		if check.Succeeded() && a.showsGone(check, *e) {
			e.Status, e.Gone, e.Unconfirmed, e.failedSeq = EffectFailed, true, false, check.Seq
			return
		}
	}
}

// mayBeGone leaves a caller's word to stand until a person has looked: no read ever showed that effect.
func (a *assessment) mayBeGone(e KnownEffect) bool {
	return e.Live() && e.Source != FromReport && !slices.ContainsFunc(a.Followups, func(f Followup) bool {
		return f.Removes && a.undoes(f, e) && f.State != Excluded
	})
}

// checksSinceShown lists the checks that lack the effect, after the last that had it.
func (a *assessment) checksSinceShown(e KnownEffect) []Check {
	shown := e.lastSeq
	for _, check := range a.checksShowing(e) {
		shown = max(shown, check.Seq)
	}
	return a.checksAfter(shown)
}

func (a *assessment) showsGone(check Check, e KnownEffect) bool {
	if slices.Contains(check.Gone, e.ID) {
		return a.isAt(check, e)
	}
	// A list can lag behind a call, though not behind itself.
	listed := e.Source == FromCheck && check.StartedAt.After(e.SeenAt)
	return a.wouldList(check, e) && (listed || !check.StartedAt.Before(a.listedBy(e)))
}

// listedBy is when a reliable lookup must show the effect. A later call does not move that, or it would bring back what is gone.
func (a *assessment) listedBy(e KnownEffect) time.Time {
	at := e.SeenAt.Add(a.contract.Settle + time.Millisecond)
	if calls := countBefore(a.reached, e.lastSeq+1); calls > 0 {
		at = Latest(at, a.settledBy[calls-1])
	}
	return at
}

// wouldList reports whether the check searched reliably, where the effect is, by a reference that leads to it.
func (a *assessment) wouldList(check Check, e KnownEffect) bool {
	near := slices.ContainsFunc(check.Lookalikes, func(other Effect) bool { return other.Near })
	if !check.Reliable || !a.contract.Lookup.Reliable || check.Reference == "" || near || !a.isAt(check, e) {
		return false
	}
	return slices.ContainsFunc(a.callsMaking(e), func(t *Attempt) bool { return t.Reference == check.Reference }) ||
		slices.ContainsFunc(a.checksShowing(e), func(c *Check) bool { return c.Reference == check.Reference })
}

// isAt reports whether the check read the address and account that hold the effect.
func (a *assessment) isAt(check Check, e KnownEffect) bool {
	var routes []Route
	for _, earlier := range a.checksShowing(e) {
		routes = append(routes, earlier.Route)
	}
	// A report is given the route of its arrival, which may be a later one than its call's.
	wasRead := len(routes) > 0
	for _, attempt := range filter(a.callsMaking(e), func(t *Attempt) bool { return t.Route.Address != "" && (t.Maker != ByCaller || !wasRead) }) {
		routes = append(routes, attempt.Route)
	}
	if len(routes) == 0 {
		return !slices.ContainsFunc(a.reachedOn, func(route Route) bool { return route.Address != "" && !sameAccount(check, route) })
	}
	return slices.ContainsFunc(routes, func(route Route) bool { return sameAccount(check, route) })
}

func (t Attempt) made(e KnownEffect) bool {
	effect := t.reply().Effect
	return effect != nil && (effect.ID != "" && effect.ID == e.ID || t.ReplySeq == e.knownSince())
}

// missed returns a standing effect that a check has lacked without showing it gone:
// the check came too early to tell, or during its undo, or may have read another account.
func (a *assessment) missed() (KnownEffect, bool) {
	return last(a.standing, func(e KnownEffect) bool {
		return slices.ContainsFunc(a.checksSinceShown(e), func(c Check) bool {
			return c.Succeeded() && (a.wouldList(c, e) || slices.Contains(c.Gone, e.ID))
		})
	})
}
