package inbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// mostCheckedAlong bounds the wait of whoever asked for the check. Jobs see to the rest.
	mostCheckedAlong = 5
	// A job's check that fails is repeated after a minute, doubling, for about four hours.
	mostRecheckFailures = 8
)

// checkOthers checks the operations of whose effects the lookup shows something that they have not recorded,
// and returns those that it leaves to a job. It holds no lock, and their checks go no further.
func (i *Inbox) checkOthers(ctx context.Context, seen *Case, found lookup) (left []models.Operation, err error) {
	subject := *seen
	subject.surroundings.Route = found.check.Route
	behind, err := subject.relativesBehind(ctx, found)
	if err != nil {
		return nil, err
	}
	room := mostCheckedAlong
	for _, relative := range behind {
		var other *Case
		if room > 0 {
			if other, err = i.View(ctx, relative.ID, rules.Actor{}); err != nil {
				return nil, err
			}
		}
		if room == 0 || !other.awaitsConfirmation() && subject.mustArriveBeforeCheckOf(relative) {
			left = append(left, relative.Operation)
			continue
		}
		checkCtx := ctx
		if relative.Destination != seen.Destination {
			// It has limits of its own.
			checkCtx = destination.WithMeter(ctx, nil)
		}
		other, err = i.checkBy(checkCtx, other, agent{}, i.readProvider)
		if err != nil && !isRefused(err) && !errors.Is(err, ErrAside) {
			return nil, err
		}
		if room--; err != nil || other.lastCheckFailed() {
			left, room = append(left, relative.Operation), 0
		}
	}
	return left, nil
}

// awaitsConfirmation reports whether its workflow was told of a success, and so has no reason to try again.
func (c *Case) awaitsConfirmation() bool {
	return c.Verdict.State == rules.Checking && slices.ContainsFunc(c.Verdict.Effects, func(e rules.KnownEffect) bool { return e.Unconfirmed && e.Live() })
}

// mustArriveBeforeCheckOf reports whether a new operation would be held for having met this twin stuck. Settled
// a moment before the arrival, the twin would hold nothing, and a rerun under a new key would pay again.
func (c *Case) mustArriveBeforeCheckOf(relative models.Relative) bool {
	if !c.IsNew() {
		return false
	}
	paid, draft := relative.ForRules(), *c
	paid.State, paid.Outcome, paid.UnknownFrom = rules.Resolved, rules.Applied, time.Time{}
	draft.surroundings.Relatives = []rules.Relative{paid}
	return slices.ContainsFunc(draft.evaluate(rules.Actor{}, rules.Browsing, c.inbox.now()).Holds, func(hold rules.Hold) bool {
		return hold.Ground == rules.ArrivedStuck
	})
}

// relativesBehind leaves out those in flight, whose reply is yet to come, and those that no check can read.
func (c *Case) relativesBehind(ctx context.Context, found lookup) (behind []models.Relative, err error) {
	payments := c.PaymentIDs()
	if found.payment != nil {
		payments = slices.Concat(payments, found.payment.IDs)
	}
	if len(payments) == 0 || !found.check.Succeeded() {
		return nil, nil
	}
	relatives, err := c.relativesOn(c.inbox.db.WithContext(ctx), payments)
	relatives = slices.DeleteFunc(relatives, func(r models.Relative) bool {
		return r.State == rules.InFlight || r.Compensator != "" || c.inbox.destinationOf(r.Operation).Route("").Address != found.check.Route.Address
	})
	if err != nil || len(relatives) == 0 {
		return nil, err
	}
	var operations []models.Operation
	for _, relative := range relatives {
		operations = append(operations, relative.Operation)
	}
	err = c.inbox.read(ctx, func(tx *gorm.DB) error {
		records, err := models.LoadRecords(tx, operations)
		if err != nil {
			return err
		}
		others, recorded := make([]*Case, len(records)), c.effectIDs()
		for index, record := range records {
			other := c.inbox.caseOf(record)
			other.Verdict = other.evaluate(rules.Actor{}, rules.Browsing, c.inbox.now())
			others[index], recorded = other, append(recorded, other.effectIDs()...)
		}
		for index, other := range others {
			readable := other.Contract.Lookup.Available && (!other.Erased() || listsEffects(c.inbox.destinationOf(other.Operation)))
			if readable && (other.hasChangedIn(found) || other.hasNewEffectIn(found.listing, recorded)) {
				behind = append(behind, relatives[index])
			}
		}
		return nil
	})
	return behind, err
}

// hasChangedIn reports whether another's lookup shows an effect otherwise than it is recorded, or confirms it.
func (c *Case) hasChangedIn(found lookup) bool {
	listed := slices.Concat(found.listing.Own, found.listing.Unmarked)
	for _, marked := range found.listing.Others {
		listed = append(listed, marked.Effect)
	}
	return slices.ContainsFunc(c.Verdict.Effects, func(known rules.KnownEffect) bool {
		if known.ID == "" || !known.Live() && !known.Undone || known.SeenAt.After(found.check.StartedAt) {
			return false
		}
		if index := slices.IndexFunc(listed, func(e rules.Effect) bool { return e.ID == known.ID }); index >= 0 {
			return known.Unconfirmed || listed[index].Status != known.Status
		}
		// A listing leaves out the others' effects that have failed.
		return found.listing.ListedPayment && !known.Undone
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

func (c *Case) lastCheckFailed() bool {
	event, checked := c.LastCheck()
	return checked && !event.Fact.Check.Succeeded()
}

// scheduleOthers is part of the lookup's own transaction, so that no job runs before a new operation has arrived.
func (c *change) scheduleOthers(found lookup) error {
	for _, other := range found.left {
		if err := c.inbox.queue.Add(c.tx, jobs.Recheck{Operation: other.ID, Since: found.check.StartedAt}, jobs.To(other.Destination), c.now); err != nil {
			return err
		}
	}
	return nil
}

func (i *Inbox) recheck(ctx context.Context, job jobs.Recheck) error {
	seen, err := i.View(ctx, job.Operation, rules.Actor{})
	if err != nil || !seen.Contract.Lookup.Available {
		return err
	}
	if last, checked := seen.LastCheck(); checked && last.Fact.Check.Succeeded() && last.Fact.Check.StartedAt.After(job.Since) {
		return nil
	}
	checked, err := i.checkBy(ctx, seen, agent{}, i.readProvider)
	again, noRoom := throttled(err)
	if !noRoom {
		if err != nil || !checked.lastCheckFailed() || job.Failures == mostRecheckFailures {
			return err
		}
		again = i.now().Add(time.Minute << job.Failures)
		job.Failures++
	}
	return i.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error { return i.queue.Add(tx, job, jobs.To(seen.Destination), again) })
}
