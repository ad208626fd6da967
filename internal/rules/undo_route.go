package rules

import (
	"slices"
	"strings"
)

// isOnRoute reports whether the effect is where a call would go now.
// Anywhere else its id may be something else's, and "does not exist" would pass for an undo.
func (h *History) isOnRoute(effectID string) bool {
	return h.foundOnRoute(effectID, 0) || !h.wasElsewhere(effectID)
}

// foundOnRoute reports whether a check since that place in the history has met the effect where a call would go now.
func (h *History) foundOnRoute(effectID string, since Seq) bool {
	return slices.ContainsFunc(h.checksAfter(since), func(c Check) bool { return c.Route == h.Route && c.met(effectID) })
}

func (h *History) wasElsewhere(effectID string) bool {
	return slices.ContainsFunc(h.reached(), func(t Attempt) bool { return t.Route != h.Route }) ||
		slices.ContainsFunc(h.Checks, func(c Check) bool { return c.Route != h.Route && c.met(effectID) })
}

// met takes any effect of the operation's own for one whose id is not known.
func (c Check) met(effectID string) bool {
	if effectID == "" {
		return len(c.Effects) > 0
	}
	return slices.ContainsFunc(slices.Concat(c.Effects, c.Lookalikes), func(e Effect) bool { return e.ID == effectID })
}

// undoRerouted reports whether the destination has moved since an undo call was asked for.
func (a *assessment) undoRerouted(asked AskedCompensation) bool {
	if asked.Cleanup {
		return slices.ContainsFunc(a.inDoubt(), func(t Attempt) bool { return t.Route != a.Route })
	}
	return asked.Undoes && !asked.Manual && !a.isOnRoute(asked.EffectID)
}

// staysOnRoute binds an undo call to where it was approved to go.
func (a *assessment) staysOnRoute() Permission {
	if p := a.Approval; p == nil || !p.Asked.Undoes || p.Asked.Manual || !a.contract.Configured || a.goesAsApproved(p) {
		return Permission{}
	}
	return blocked(Moved, ApprovedElsewhere)
}

func (a *assessment) goesAsApproved(p *Approval) bool {
	approved, effect := p.Asked.Route, p.Asked.EffectID
	if approved == (Route{}) {
		return a.goesWithOriginal(p)
	}
	// A new credential opens the same account if the effect has since been found with it.
	renewed := p.Original.wasElsewhere(effect) && p.Original.foundOnRoute(effect, p.Seq)
	return a.Route.samePlace(approved) && (a.Route.Credential == approved.Credential || renewed)
}

// goesWithOriginal is for an approval that names no route, as none did up to schema 19.
func (a *assessment) goesWithOriginal(p *Approval) bool {
	if !p.Original.isOnRoute(p.Asked.EffectID) {
		return false
	}
	if calls := a.ownAttempts(); len(calls) > 0 {
		return a.Route.samePlace(calls[0].Route)
	}
	return a.Route.origin() == p.Original.Route.origin()
}

func (r Route) samePlace(other Route) bool {
	return r.Address == other.Address && r.Account == other.Account
}

func (r Route) origin() string {
	scheme, rest, _ := strings.Cut(r.Address, "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}
