package inbox

import (
	"slices"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// sortEffects keeps to the rule that an effect belongs to at most one operation.
func (c *change) sortEffects(found lookup) (rules.Check, error) {
	check, listing := found.check, found.listing
	check.Reference, check.ListedPayment, check.Gone = listing.Reference, listing.ListedPayment, listing.Gone
	check.Reliable = check.Reliable && !listing.Inconclusive
	for _, failed := range listing.Failed {
		ended := rules.Ended{ID: failed.ID, CreatedAt: failed.CreatedAt, Warning: failed.Warning}
		if failed.Warning != "" {
			check.Warned = append(check.Warned, ended)
		}
		if failed.Cancelled() && (c.Amount == nil || failed.Amount == nil || *c.Amount == failed.Amount.Minor) {
			check.Cancelled = append(check.Cancelled, ended)
		}
	}
	own, others := listing.Own, slices.Clone(listing.Unmarked)
	if shared, err := c.sharesReference(listing); err != nil {
		return check, err
	} else if shared {
		// What the reference finds may be the other operation's, so a person must say whose it is.
		check.Reference, own = "", nil
		for _, effect := range listing.Own {
			if slices.Contains(c.effectIDs(), effect.ID) {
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
	owners, err := c.ownersOf(c.tx, slices.Concat(own, others))
	if err != nil {
		return check, err
	}
	for _, effect := range own {
		owner, owned := owners[effect.ID]
		ours := !owned || owner == c.ID
		if !owned && effect.ID != "" {
			if ours, err = c.TieEffect(c.tx, effect.ID); err != nil {
				return check, err
			}
		}
		if ours {
			check.Effects = append(check.Effects, effect)
		} else if effect.Live() {
			// It carries this operation's reference, so it may have been given to the wrong one.
			check.Reliable = false
		}
	}
	for _, effect := range others {
		if owner, owned := owners[effect.ID]; owner == c.ID {
			check.Effects = append(check.Effects, effect)
		} else if owned && c.leavesTo(owner, effect) {
			continue
		} else if accounted, err := c.accountsForMarked(effect, markers[effect.Name()]); err != nil {
			return check, err
		} else if !accounted {
			check.Lookalikes = append(check.Lookalikes, effect)
		}
	}
	return check, nil
}

// accountsForMarked reports whether the operation whose reference the effect carries is on the payment, and expects it.
// The rules for relatives then cover it. One that knows its effects expects no other, but an effect without an id
// cannot be told from those. A near reference may be this operation's own, changed.
func (c *change) accountsForMarked(effect rules.Effect, reference string) (bool, error) {
	var paying []string
	for _, relative := range c.Relatives {
		expects := relative.State == rules.InFlight || relative.Outcome == rules.Unknown
		if expects || !relative.Outcome.WithoutEffect() && (effect.ID == "" || relative.ProviderID == "") {
			paying = append(paying, relative.Key)
		}
	}
	switch {
	case effect.Near || len(paying) == 0 || !destination.IsID(reference):
		return false, nil
	case effect.Key != "":
		return slices.Contains(paying, reference), nil
	}
	var count int64
	err := models.WithReference(c.tx, reference).Where("key IN ?", paying).Count(&count).Error
	return count > 0, err
}

// sharesReference reports whether the lookup found something by a reference that another operation has sent too.
func (c *change) sharesReference(listing destination.Listing) (bool, error) {
	if len(listing.Own) == 0 || listing.Reference == "" || c.Compensator != "" {
		return false, nil
	}
	var others int64
	err := atDestination(models.WithReference(c.tx, listing.Reference), c.Destination).
		Where("id <> ? AND outcome NOT IN ?", c.ID, rules.OutcomesWithoutEffect()).Count(&others).Error
	return others > 0, err
}
