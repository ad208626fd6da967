package inbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox/decide"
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
func (i *Inbox) checkOthers(ctx context.Context, seen *Case, found *decide.Lookup) (left []models.Operation, err error) {
	behind, err := i.relativesBehind(ctx, seen, found)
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
		if room == 0 || seen.MustArriveBeforeCheckOf(relative, other, i.Now()) {
			left = append(left, relative.Operation)
			continue
		}
		checkCtx := ctx
		if relative.Destination != seen.Destination {
			// It has limits of its own.
			checkCtx = destination.WithMeter(ctx, nil)
		}
		other, err = i.checkAlone(checkCtx, other)
		if err != nil && !isRefused(err) && !errors.Is(err, ErrAside) {
			return nil, err
		}
		if room--; err != nil || other.LastCheckFailed() {
			left, room = append(left, relative.Operation), 0
		}
	}
	return left, nil
}

func (i *Inbox) relativesBehind(ctx context.Context, seen *Case, found *decide.Lookup) (behind []models.Relative, err error) {
	payments := seen.PaymentIDs()
	if found.Payment != nil {
		payments = slices.Concat(payments, found.Payment.IDs)
	}
	if len(payments) == 0 || found.Failed() {
		return nil, nil
	}
	relatives, err := i.store.Outside(ctx).Relatives(seen.Operation, i.Siblings(seen.Destination), models.ByPayment, payments)
	if relatives = seen.MayShow(found, relatives); err != nil || len(relatives) == 0 {
		return nil, err
	}
	var operations []models.Operation
	for _, relative := range relatives {
		operations = append(operations, relative.Operation)
	}
	others, err := i.judgeAll(ctx, operations)
	recorded := seen.EffectIDs()
	for _, other := range others {
		recorded = append(recorded, other.EffectIDs()...)
	}
	for index, other := range others {
		if other.IsBehind(found, recorded) {
			behind = append(behind, relatives[index])
		}
	}
	return behind, err
}

// judgeAll reads the histories of many operations, but not their surroundings.
func (i *Inbox) judgeAll(ctx context.Context, operations []models.Operation) (judged []*Case, err error) {
	err = i.store.Snapshot(ctx, func(t Tables) error {
		records, err := t.Records(operations)
		for index := 0; index < len(records) && err == nil; index++ {
			judged = append(judged, i.Open(records[index]).Judge(rules.Actor{}, i.Now()))
		}
		return err
	})
	return judged, err
}

// CatchUp makes the check that another operation's left to a job.
func (i *Inbox) CatchUp(ctx context.Context, job jobs.Recheck) error {
	seen, err := i.View(ctx, job.Operation, rules.Actor{})
	if err != nil || !seen.Contract.Lookup.Available {
		return err
	}
	if last, checked := seen.LastCheck(); checked && last.Fact.Check.Succeeded() && last.Fact.Check.StartedAt.After(job.Since) {
		return nil
	}
	checked, err := i.checkAlone(ctx, seen)
	again, noRoom := throttled(err)
	if !noRoom {
		if err != nil || !checked.LastCheckFailed() || job.Failures == mostRecheckFailures {
			return err
		}
		again = i.Now().Add(time.Minute << job.Failures)
		job.Failures++
	}
	return i.plan(ctx, job, jobs.To(seen.Destination), again)
}
