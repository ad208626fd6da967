package flow

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// patience is how long a person or a caller waits for room before being told that there is none.
	patience = 2 * time.Second
	// leaseMargin covers the waits and commits between two requests of a visit.
	leaseMargin = 15 * time.Second
)

var errNoRoom = errors.New("the destination's limits left no room for the request")

func VisitOf(ctx context.Context) *Visit {
	v, _ := destination.MeterOf(ctx).(*Visit)
	return v
}

func (v *Visit) Unlimited() bool { return v.Concurrency == 0 && v.rateAt(v.control.Now()) == 0 }

// Together makes two reads at once. Only an unlimited visit can, since any other has one place and one slot.
func (v *Visit) Together(ctx context.Context, first, second func(context.Context)) {
	beside := *v
	var group sync.WaitGroup
	group.Go(func() { second(destination.WithMeter(ctx, &beside)) })
	defer func() {
		group.Wait()
		v.err, v.toldToWait, v.Trouble = errors.Join(v.err, beside.err), v.toldToWait || beside.toldToWait, cmp.Or(v.Trouble, beside.Trouble)
	}()
	first(ctx)
}

// enter lets someone who is waiting for the answer go ahead of the line of jobs.
func (v *Visit) enter(ctx context.Context, subject *decide.Case, requests int, waiting bool) error {
	now, gate := v.control.Now(), v.gate
	if gate.Busy(now) {
		return &decide.RefusedError{Case: subject, Permission: rules.Busy(*gate.BusyUntil)}
	}
	if v.Unlimited() {
		return nil
	}
	for giveUp := now.Add(patience); ; {
		turn, err := v.tryEnter(ctx, requests, waiting, giveUp)
		if err != nil {
			return err
		}
		if turn.IsZero() {
			return v.control.queue.SleepUntil(ctx, v.slotAt)
		}
		if !waiting || turn.After(giveUp) {
			return &decide.RefusedError{Case: subject, Permission: rules.AtLimit(turn)}
		}
		if err := v.control.queue.SleepUntil(ctx, turn); err != nil {
			return err
		}
	}
}

// tryEnter takes a place and the first slot, or else returns when to come back.
func (v *Visit) tryEnter(ctx context.Context, requests int, waiting bool, giveUp time.Time) (turn time.Time, err error) {
	err = v.withSlots(ctx, func(tx *gorm.DB, gate models.Gate, taken map[models.SlotKind][]time.Time, now time.Time) error {
		gap, room := v.placeGap(taken, now), v.roomFor(requests, taken, now)
		switch {
		case waiting && (gap > 0 || room.After(giveUp)):
			turn = rules.Latest(room, now.Add(max(gap, shortestCall)))
			return nil
		case !waiting && (gap > 0 || room.After(now)):
			turn = v.joinLine(&gate, rules.Latest(room, now.Add(gap+time.Microsecond)), requests, gap)
			return tx.Save(&gate).Error
		}
		if v.Concurrency > 0 {
			v.place = models.NewID()
			place := models.Slot{ID: v.place, Destination: gate.Destination, Kind: models.SlotConcurrency, FreeAt: now.Add(v.lease)}
			if err := tx.Create(&place).Error; err != nil {
				return err
			}
		}
		return v.takeSlot(tx, taken, now)
	})
	return turn, err
}

func (v *Visit) withSlots(ctx context.Context, do func(*gorm.DB, models.Gate, map[models.SlotKind][]time.Time, time.Time) error) error {
	return v.control.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		gate, err := models.LockGate(tx, v.destination)
		if err != nil {
			return err
		}
		now := v.control.Now()
		taken, err := models.TakenSlots(tx, gate.Destination, now)
		if err != nil {
			return err
		}
		return do(tx, gate, taken, now)
	})
}

func (v *Visit) takeSlot(tx *gorm.DB, taken map[models.SlotKind][]time.Time, now time.Time) error {
	if v.slot = uuid.Nil; v.rateAt(now) == 0 {
		return nil
	}
	v.slot, v.slotAt = models.NewID(), v.roomFor(1, taken, now)
	return tx.Create(&models.Slot{
		ID: v.slot, Destination: v.destination, Kind: models.SlotRate, FreeAt: v.slotAt.Add(longestTransit + rateWindow),
	}).Error
}

// AwaitSlot returns once the next request may start. A slot left unused for half its transit time is replaced.
func (v *Visit) AwaitSlot(ctx context.Context) error {
	now := v.control.Now()
	if v.rateAt(now) == 0 || v.slot != uuid.Nil && now.Sub(v.slotAt) < longestTransit/2 {
		return nil
	}
	err := v.withSlots(ctx, func(tx *gorm.DB, _ models.Gate, taken map[models.SlotKind][]time.Time, now time.Time) error {
		return v.takeSlot(tx, taken, now)
	})
	if err != nil {
		return err
	}
	return v.control.queue.SleepUntil(ctx, v.slotAt)
}

// Admit implements destination.Meter.
func (v *Visit) Admit(ctx context.Context) error {
	if v.toldToWait {
		return errors.New("the provider has asked not to be called for a while")
	}
	if v.AwaitSlot(ctx) != nil || v.free(ctx, v.place, v.control.Now().Add(v.lease)) != nil {
		return errNoRoom
	}
	return nil
}

// Observe implements destination.Meter.
func (v *Visit) Observe(ctx context.Context, call destination.Call, exchange destination.Exchange) {
	if now := v.control.Now(); now.Before(v.slotAt.Add(longestTransit)) {
		v.err = errors.Join(v.err, v.free(ctx, v.slot, now.Add(rateWindow)))
	}
	v.slot, v.Trouble = uuid.Nil, cmp.Or(outageCause(exchange), v.Trouble)
	// A closed tab says nothing about the provider.
	if !errors.Is(ctx.Err(), context.Canceled) {
		v.err = errors.Join(v.err, v.noteHealth(context.WithoutCancel(ctx), call, exchange))
	}
}

func (v *Visit) leave(ctx context.Context) error {
	now := v.control.Now()
	return errors.Join(v.err, v.free(ctx, v.slot, now), v.free(ctx, v.place, now))
}

func (v *Visit) free(ctx context.Context, slot uuid.UUID, at time.Time) error {
	if slot == uuid.Nil {
		return nil
	}
	return models.FreeSlotAt(v.control.db.WithContext(context.WithoutCancel(ctx)), slot, at)
}

// SpareNewWork keeps the visit's failures from stopping automatic sends, as those of a few
// disconnected accounts would at every round. A Retry-After still counts.
func (v *Visit) SpareNewWork() { v.contract.Retry.Automatic = false }

// Visit is one operation's run of requests to its provider, one after another: the pages of
// a check, then perhaps a send. It takes one place of the concurrency limit, and a slot of the rate for each request.
type Visit struct {
	// ReadIsProbe is set when a read that works ends a suspension.
	ReadIsProbe bool
	// Trouble is the kind of the last failure that a request met, if the provider or the network was at fault.
	Trouble rules.Cause

	pace
	control     *Control
	destination string
	// gate is as it stood when the operation was read.
	gate models.Gate
	// contract is that of the destination itself, whose limits its compensations share.
	contract rules.Contract
	place    uuid.UUID
	// slot is for the next request, or the one under way, and may be used from slotAt.
	slot   uuid.UUID
	slotAt time.Time
	// toldToWait is set once an answer has carried Retry-After.
	toldToWait bool
	// err is a failure to keep the books. It must not cost an answer, so it is returned at the end.
	err error
}

// Visiting runs work that makes about that many requests, in the visit that is under way or one of its own.
// Where the limits leave no room, it refuses the work as rules.Throttled before it has begun.
func (f *Control) Visiting(ctx context.Context, subject *decide.Case, by decide.Agent, requests int, work func(context.Context) (*decide.Case, error)) (result *decide.Case, err error) {
	if VisitOf(ctx) != nil {
		return work(ctx)
	}
	contract := f.ContractNamed(subject.Destination)
	v := &Visit{control: f, destination: subject.Destination, gate: subject.Flow.Gate, contract: contract, pace: pace{
		Limits: contract.Limits, rampFrom: subject.Flow.RampFrom, lease: contract.Timeout + leaseMargin,
	}}
	if requests == Committed {
		v.rampFrom = time.Time{}
	} else {
		err = v.enter(ctx, subject, requests, by.IsPerson() || by.Token != "" || IsProbe(ctx))
	}
	if err != nil {
		return nil, cmp.Or(v.leave(ctx), err)
	}
	result, err = work(destination.WithMeter(ctx, v))
	return result, cmp.Or(err, v.leave(ctx))
}

// Committed stands for the requests of a call that has been committed outside a visit, and so cannot be refused.
// Only a destination without limits allows that, and only for new work, which is no backlog to ramp up.
const Committed = -1
