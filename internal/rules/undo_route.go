package rules

import (
	"slices"
	"strings"
)

// whereabouts says, by their ids, where a check last met effects: where a call would go now, or elsewhere.
type whereabouts struct {
	here, elsewhere map[string]Seq
	calledElsewhere bool
}

// whereabouts takes any effect of the operation's own for one whose id is not known.
func (h *History) whereabouts() (w whereabouts) {
	w.calledElsewhere = slices.ContainsFunc(h.Attempts, func(t Attempt) bool { return t.mayHaveReached() && t.Route != h.Route })
	for _, check := range h.Checks {
		met := &w.here
		if check.Route != h.Route {
			met = &w.elsewhere
		}
		if len(check.Effects) > 0 {
			put(met, "", check.Seq)
		}
		for _, effect := range slices.Concat(check.Effects, check.Lookalikes) {
			if effect.ID != "" {
				put(met, effect.ID, check.Seq)
			}
		}
	}
	return w
}

// isOnRoute reports whether the effect is where a call would go now.
// Anywhere else its id may be something else's, and "does not exist" would pass for an undo.
func (w whereabouts) isOnRoute(effectID string) bool {
	return w.here[effectID] > 0 || !w.wasElsewhere(effectID)
}

func (w whereabouts) wasElsewhere(effectID string) bool {
	return w.calledElsewhere || w.elsewhere[effectID] > 0
}

// undoRerouted reports whether the destination has moved since an undo call was asked for.
func (a *assessment) undoRerouted(asked AskedCompensation) bool {
	if asked.Cleanup {
		return slices.ContainsFunc(a.inDoubt(), func(t Attempt) bool { return t.Route != a.Route })
	}
	return asked.Undoes && !asked.Manual && !a.whereabouts().isOnRoute(asked.EffectID)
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
	found := p.Original.whereabouts()
	renewed := found.wasElsewhere(effect) && found.here[effect] > p.Seq
	return a.Route.samePlace(approved) && (a.Route.Credential == approved.Credential || renewed)
}

// goesWithOriginal is for an approval that names no route, as none did up to schema 19.
func (a *assessment) goesWithOriginal(p *Approval) bool {
	if !p.Original.whereabouts().isOnRoute(p.Asked.EffectID) {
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
