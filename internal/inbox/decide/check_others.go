package decide

import (
	"slices"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// awaitsConfirmation reports whether its workflow was told of a success, and so has no reason to try again.
func (c *Case) awaitsConfirmation() bool {
	return c.Verdict.State == rules.Checking && slices.ContainsFunc(c.Verdict.Effects, func(e rules.KnownEffect) bool { return e.Unconfirmed && e.Live() })
}

// hasChangedIn reports whether another's lookup shows an effect otherwise than it is recorded, or confirms it.
func (c *Case) hasChangedIn(found *Lookup) bool {
	listed := found.effects()
	return slices.ContainsFunc(c.Verdict.Effects, func(known rules.KnownEffect) bool {
		if known.ID == "" || !known.Live() && !known.Undone || known.SeenAt.After(found.Check.StartedAt) {
			return false
		}
		if index := slices.IndexFunc(listed, func(e rules.Effect) bool { return e.ID == known.ID }); index >= 0 {
			return known.Unconfirmed || listed[index].Status != known.Status
		}
		// A listing leaves out the others' effects that have failed.
		return found.Listing.ListedPayment && !known.Undone
	})
}

// hasNewEffectIn reports whether another's listing has an effect under this one's reference that nobody has recorded.
func (c *Case) hasNewEffectIn(listing destination.Listing, recorded []string) bool {
	var nameless int
	for _, marked := range listing.Others {
		effect, reference := marked.Effect, c.Revision().Reference
		if effect.Key != "" {
			reference = c.Key
		}
		switch {
		case marked.Key != reference:
		case effect.ID == "":
			nameless++
		case !slices.Contains(recorded, effect.ID) && !slices.ContainsFunc(c.Verdict.Lookalikes, func(e rules.Effect) bool { return e.ID == effect.ID }):
			return true
		}
	}
	return nameless > len(rules.StandingIDs(c.Verdict.Effects))
}

// Readable reports whether a check can be made of it.
func (c *Case) Readable() bool {
	_, listsEffects := c.catalog.DestinationOf(c.Operation).(destination.EffectLister)
	return c.Contract.Lookup.Available && (!c.Erased() || listsEffects)
}

// MayShow leaves out of the relatives those in flight, whose reply is yet to come, and those at another address than the lookup's.
func (c *Case) MayShow(found *Lookup, relatives []models.Relative) []models.Relative {
	return slices.DeleteFunc(c.inSameAccount(relatives), func(r models.Relative) bool {
		return r.State == rules.InFlight || r.Compensator != "" || c.catalog.DestinationOf(r.Operation).Route("").Address != found.Check.Route.Address
	})
}

// IsBehind reports whether another's lookup shows something of its effects that it has not recorded. Recorded is what anybody has.
func (c *Case) IsBehind(found *Lookup, recorded []string) bool {
	return c.Readable() && (c.hasChangedIn(found) || c.hasNewEffectIn(found.Listing, recorded))
}

// MustArriveBeforeCheckOf reports whether a new operation would be held for having met this twin stuck. Settled
// a moment before the arrival, the twin would hold nothing, and a rerun under a new key would pay again.
func (c *Case) MustArriveBeforeCheckOf(relative models.Relative, twin *Case, now time.Time) bool {
	if !c.IsNew() || twin.awaitsConfirmation() {
		return false
	}
	paid, draft := relative.ForRules(), *c
	paid.State, paid.Outcome, paid.UnknownFrom = rules.Resolved, rules.Applied, time.Time{}
	draft.surroundings.Relatives = []rules.Relative{paid}
	return slices.ContainsFunc(draft.evaluate(rules.Actor{}, rules.Browsing, now).Holds, func(hold rules.Hold) bool { return hold.Ground == rules.ArrivedStuck })
}
