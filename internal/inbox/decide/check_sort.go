package decide

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// sortEffects keeps to the rule that an effect belongs to at most one operation.
func (c *Change) sortEffects(found *Lookup) rules.Check {
	check, listing := found.Check, found.Listing
	check.Reference, check.ListedPayment, check.Gone = c.savedReference(listing.Reference, c.Request().Payload), listing.ListedPayment, listing.Gone
	check.Sums = c.sumsOf(found)
	check.Reliable = check.Reliable && !listing.Inconclusive && (check.Sums == nil || check.Sums.Unlisted == 0)
	met := idsOf(c.lookalikesMet())
	for _, failed := range listing.Failed {
		if failed.ID != "" && slices.Contains(met, failed.ID) {
			check.FailedLookalikes = append(check.FailedLookalikes, failed.ID)
		}
		ended := rules.Ended{ID: failed.ID, CreatedAt: failed.CreatedAt, Warning: failed.Warning}
		if failed.Warning != "" {
			check.Warned = append(check.Warned, ended)
		}
		if failed.Cancelled() && (c.Amount == nil || failed.Amount == nil || *c.Amount == failed.Amount.Minor) {
			check.Cancelled = append(check.Cancelled, ended)
		}
	}
	own, others := listing.Own, slices.Clone(listing.Unmarked)
	mayHavePaid := func(other models.Namesake) bool { return !other.Outcome.WithoutEffect() }
	if len(own) > 0 && c.Compensator == "" && slices.ContainsFunc(c.sharing(listing.Reference), mayHavePaid) {
		// What the reference finds may be the other operation's, so a person must say whose it is.
		check.Reference, own = "", nil
		for _, effect := range listing.Own {
			if c.ownsEffect(effect.ID) {
				own = append(own, effect)
			} else if effect.Live() && effect.ID != "" {
				others = append(others, effect)
			}
		}
	}
	markers := map[string]string{}
	for _, marked := range listing.Others {
		others, markers[marked.Effect.Name()] = append(others, marked.Effect), marked.Key
	}
	owners := c.owners()
	for _, effect := range own {
		if owner, owned := owners[effect.ID]; owner == c.ID || !owned && c.tie(effect.ID) {
			check.Effects = append(check.Effects, effect)
		} else if effect.Live() {
			// It carries this operation's reference, so it may have been given to the wrong one.
			check.Reliable = false
		}
	}
	accountedFor := c.accountsForMarked()
	for _, effect := range others {
		switch owner, owned := owners[effect.ID]; {
		case owner == c.ID:
			check.Effects = append(check.Effects, effect)
		case owned && c.leavesTo(owner, effect), accountedFor(effect, markers[effect.Name()]):
		default:
			check.Lookalikes = append(check.Lookalikes, effect)
		}
	}
	return check
}

// sumsOf lets another operation's refund account for its money while the list lags, since the rules for relatives cover that.
func (c *Change) sumsOf(found *Lookup) *rules.Sums {
	if found.Read.Funds == nil || found.Failed() {
		return nil
	}
	unlisted := found.Unlisted()
	if unlisted > 0 {
		listed := slices.Concat(found.EffectIDs(), idsOf(found.Listing.Failed))
		for _, other := range c.OtherRefunds() {
			live := other.State != rules.Compensated && (other.Outcome == rules.Applied || other.Outcome == rules.Pending)
			earlier := other.PaidAt != nil && !other.PaidAt.After(found.Check.StartedAt)
			if paid := cmp.Or(other.Paid, other.Amount); live && earlier && paid != nil && other.ProviderID != "" && !slices.Contains(listed, other.ProviderID) {
				unlisted -= *paid
			}
		}
	}
	return &rules.Sums{Payment: c.Revision().Payment, Unlisted: max(unlisted, 0), Disputed: found.Read.Funds.Disputed}
}

// sharing lists the other operations of the destination that carry the reference. Compensations that a part of it carries out do not count.
func (c *Case) sharing(reference string) []models.Namesake {
	return slices.DeleteFunc(slices.Clone(c.Namesakes), func(other models.Namesake) bool {
		return !other.Carries(reference) || other.ID == c.ID || other.Destination != c.Destination || other.Compensator != ""
	})
}

// accountsForMarked returns a test of whether the operation whose reference an effect carries is on the payment, and expects it.
// The rules for relatives then cover it. One that knows its effects expects no other, but an effect without an id
// cannot be told from those. A near reference may be this operation's own, changed.
func (c *Change) accountsForMarked() func(effect rules.Effect, reference string) bool {
	byKey, byID, byReference := map[string][]*models.Relative{}, map[uuid.UUID]*models.Relative{}, map[string][]*models.Relative{}
	for i := range c.Relatives {
		relative := &c.Relatives[i]
		byKey[relative.Key], byID[relative.ID] = []*models.Relative{relative}, relative
	}
	for _, namesake := range c.Namesakes {
		if relative := byID[namesake.ID]; relative != nil {
			digest := models.Digest(namesake.Reference)
			byReference[digest] = append(byReference[digest], relative)
		}
	}
	return func(effect rules.Effect, reference string) bool {
		if effect.Near || !destination.IsID(reference) {
			return false
		}
		carriers := byKey[reference]
		if effect.Key == "" {
			carriers = byReference[models.Digest(reference)]
		}
		return slices.ContainsFunc(carriers, func(relative *models.Relative) bool {
			expects := relative.State == rules.InFlight || relative.Outcome == rules.Unknown
			return expects || !relative.Outcome.WithoutEffect() && (effect.ID == "" || relative.ProviderID == "")
		})
	}
}

// tie makes an effect this operation's, unless it belongs to another. It must be one of MayTie.
func (c *Change) tie(id string) (ours bool) {
	if id == "" || c.ownsEffect(id) {
		return true
	}
	for _, tied := range c.Ties {
		if tied.ProviderID == id && tied.Destination == c.Destination {
			return tied.OperationID == c.ID
		}
	}
	c.Unsaved.Effects = append(c.Unsaved.Effects, models.Effect{Destination: c.Destination, ProviderID: id, OperationID: c.ID})
	c.AddIdentifiers(models.ByReference, id)
	c.ownEffects[id] = true
	return true
}

// ownsEffect reports whether the history shows the effect, or this change has tied it.
func (c *Change) ownsEffect(id string) bool {
	if c.ownEffects == nil {
		c.ownEffects = map[string]bool{}
		for _, shown := range c.EffectIDs() {
			c.ownEffects[shown] = true
		}
	}
	return c.ownEffects[id]
}
