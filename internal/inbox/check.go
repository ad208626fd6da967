package inbox

import (
	"context"
	"slices"
	"strings"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Check reads the provider and records what it shows. It is never stale.
func (i *Inbox) Check(ctx context.Context, command Command) (*Case, error) {
	seen, err := i.View(ctx, command.Operation, command.Actor)
	if err != nil {
		return nil, err
	}
	if permission := seen.Verdict.Actions[rules.ActionCheck]; !permission.Possible() {
		return nil, &RefusedError{Case: seen, Permission: permission}
	}
	return i.check(ctx, seen, person(command.Actor))
}

func (i *Inbox) check(ctx context.Context, seen *Case, by agent) (*Case, error) {
	return i.visiting(ctx, seen, by, seen.checkRequests(), func(ctx context.Context) (*Case, error) {
		found, err := i.lookUp(ctx, seen)
		if err != nil {
			return nil, err
		}
		return i.edit(ctx, seen.ID, by, func(c *change) error { return c.recordLookup(found) })
	})
}

// lookup is a read of the provider that has yet to be recorded.
type lookup struct {
	check   rules.Check
	listing destination.Listing
	payment *models.PaymentFact
	// digest is of the payload that it was made for.
	digest string
}

// lookUp fails only if the inbox does: a provider that cannot be read is evidence too.
func (i *Inbox) lookUp(ctx context.Context, seen *Case) (lookup, error) {
	request, err := seen.request(i.db.WithContext(ctx))
	if err != nil {
		return lookup{}, err
	}
	found := lookup{digest: seen.Revision().Digest, check: rules.Check{
		StartedAt: i.now(), Route: seen.surroundings.Route, Reliable: seen.Contract.Lookup.Reliable,
	}}
	lookupCtx, cancel := context.WithTimeout(ctx, seen.Contract.Timeout)
	defer cancel()
	if found.listing, err = seen.destination.Lookup(lookupCtx, request, seen.effectIDs()); err != nil {
		failure := seen.quote(err.Error(), request.Payload)
		found.check.Failure = strings.TrimSuffix(destination.Shorten(failure), ".")
	}
	if len(seen.Payment().IDs) > 0 {
		return found, nil
	}
	if payment := found.listing.Payment; payment != nil {
		found.payment = paymentFact(seen, *payment)
	} else if found.check.Succeeded() {
		found.payment = i.readPayment(ctx, seen)
	}
	return found, nil
}

// outdatesCheckOf reports whether a check of the operation as it was seen cannot stand for a send or a claim:
// it began before another attempt was over, or was for another revision.
func (c *Case) outdatesCheckOf(seen *Case) bool {
	return len(c.Attempts) != len(seen.Attempts) || len(c.Revisions) != len(seen.Revisions) || seen.Verdict.State == rules.InFlight
}

func (c *change) recordLookup(found lookup) error {
	if found.digest != c.Revision().Digest {
		return nil
	}
	if found.payment != nil && len(c.Payment().IDs) == 0 {
		c.notePayment(*found.payment, c.now)
		// The payment's other id can bring other operations into view.
		if err := c.survey(c.tx, c.now); err != nil {
			return err
		}
	}
	check, err := c.sortEffects(found)
	if err != nil {
		return err
	}
	c.record(models.Event{
		Kind: models.EventCheck, Text: c.describeCheck(check), Fact: &models.Fact{Check: &check},
		ContentID: c.AddContent(found.listing.Raw),
	})
	return nil
}

// sortEffects keeps to the rule that an effect belongs to at most one operation.
func (c *change) sortEffects(found lookup) (rules.Check, error) {
	check, listing := found.check, found.listing
	check.Reference, check.ListedPayment = listing.Reference, listing.ListedPayment
	shared, err := c.sharesReference(listing)
	if err != nil {
		return check, err
	}
	if shared {
		// What the reference finds may be the other operation's, so a person must say whose it is.
		check.Reference, listing.Own = "", nil
		for _, effect := range found.listing.Own {
			if slices.Contains(c.effectIDs(), effect.ID) {
				listing.Own = append(listing.Own, effect)
			} else if effect.Live() && effect.ID != "" {
				listing.Unmarked = append(listing.Unmarked, effect)
			}
		}
	}
	for _, effect := range listing.Own {
		ours := true
		if effect.ID != "" {
			var err error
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
	forgotten, err := c.forgottenEffects(listing)
	if err != nil {
		return check, err
	}
	listing.Unmarked = slices.Concat(listing.Unmarked, forgotten)
	var ids []string
	for _, effect := range listing.Unmarked {
		ids = append(ids, effect.ID)
	}
	owners, err := models.EffectOwners(c.tx, c.Destination, ids)
	for _, effect := range listing.Unmarked {
		if owner, owned := owners[effect.ID]; !owned {
			check.Lookalikes = append(check.Lookalikes, effect)
		} else if owner == c.ID {
			check.Effects = append(check.Effects, effect)
		}
	}
	return check, err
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

func (c *change) describeCheck(check rules.Check) string {
	const mostNamed = 5
	if !check.Succeeded() {
		return "The check at " + c.Contract.Provider + " failed: " + check.Failure + "."
	}
	var found []string
	for _, effect := range check.Effects {
		found = append(found, c.describeEffect(effect))
	}
	if len(found) == 0 {
		found = []string{"no " + c.Noun() + " for this operation"}
	}
	for _, effect := range check.Lookalikes {
		found = append(found, "an unmarked "+c.describeEffect(effect))
	}
	if len(found) > mostNamed {
		found = slices.Concat(found[:mostNamed], []string{"more"})
	}
	return "Checked " + c.Contract.Provider + " and found " + strings.Join(found, ", and ") + "."
}

// LastCheck returns the newest check's event.
func (c *Case) LastCheck() (models.Event, bool) {
	for _, event := range slices.Backward(c.Facts) {
		if event.Fact.Check != nil {
			return event, true
		}
	}
	return models.Event{}, false
}
