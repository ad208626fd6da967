package inbox

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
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

// visit is one operation's run of requests to its provider, one after another: the pages of
// a check, then perhaps a send. It takes one place of the concurrency limit, and a slot of the rate for each request.
type visit struct {
	pace
	inbox   *Inbox
	subject *Case
	// contract is that of the destination itself, whose limits its compensations share.
	contract rules.Contract
	place    uuid.UUID
	// slot is for the next request, or the one under way, and may be used from slotAt.
	slot   uuid.UUID
	slotAt time.Time
	// readIsProbe is set when a read that works ends a suspension.
	readIsProbe bool
	// toldToWait is set once an answer has carried Retry-After.
	toldToWait bool
	// trouble is the kind of the last failure that a request met, if the provider or the network was at fault.
	trouble rules.Cause
	// err is a failure to keep the books. It must not cost an answer, so it is returned at the end.
	err error
}

func (i *Inbox) newVisit(subject *Case) *visit {
	contract := i.ContractNamed(subject.Destination)
	return &visit{inbox: i, subject: subject, contract: contract, pace: pace{
		Limits: contract.Limits, rampFrom: subject.Flow.RampFrom, lease: contract.Timeout + leaseMargin,
	}}
}

func visitOf(ctx context.Context) *visit {
	v, _ := destination.MeterOf(ctx).(*visit)
	return v
}

// visiting runs work that makes about that many requests, or refuses it as Throttled before it has begun.
func (i *Inbox) visiting(ctx context.Context, subject *Case, by agent, requests int, work func(context.Context) (*Case, error)) (*Case, error) {
	if visitOf(ctx) != nil {
		return work(ctx)
	}
	v := i.newVisit(subject)
	if err := v.enter(ctx, requests, by.IsPerson() || by.Token != "" || isProbe(ctx)); err != nil {
		return nil, cmp.Or(v.leave(ctx), err)
	}
	return v.run(ctx, work)
}

func (v *visit) run(ctx context.Context, work func(context.Context) (*Case, error)) (*Case, error) {
	result, err := work(destination.WithMeter(ctx, v))
	if left := v.leave(ctx); err == nil {
		err = left
	}
	return result, err
}

func (v *visit) unlimited() bool { return v.Concurrency == 0 && v.rateAt(v.inbox.now()) == 0 }

// together makes two reads at once. Only an unlimited visit can, since any other has one place and one slot.
func (v *visit) together(ctx context.Context, first, second func(context.Context)) {
	beside := *v
	var group sync.WaitGroup
	group.Go(func() { second(destination.WithMeter(ctx, &beside)) })
	defer func() {
		group.Wait()
		v.err, v.toldToWait, v.trouble = errors.Join(v.err, beside.err), v.toldToWait || beside.toldToWait, cmp.Or(v.trouble, beside.trouble)
	}()
	first(ctx)
}

// enter lets someone who is waiting for the answer go ahead of the line of jobs.
func (v *visit) enter(ctx context.Context, requests int, waiting bool) error {
	now, gate := v.inbox.now(), v.subject.Flow.Gate
	if gate.Busy(now) {
		return &RefusedError{Case: v.subject, Permission: rules.Busy(*gate.BusyUntil)}
	}
	if v.unlimited() {
		return nil
	}
	for giveUp := now.Add(patience); ; {
		turn, err := v.tryEnter(ctx, requests, waiting, giveUp)
		if err != nil {
			return err
		}
		if turn.IsZero() {
			return v.inbox.queue.SleepUntil(ctx, v.slotAt)
		}
		if !waiting || turn.After(giveUp) {
			return &RefusedError{Case: v.subject, Permission: rules.AtLimit(turn)}
		}
		if err := v.inbox.queue.SleepUntil(ctx, turn); err != nil {
			return err
		}
	}
}

// tryEnter takes a place and the first slot, or else returns when to come back.
func (v *visit) tryEnter(ctx context.Context, requests int, waiting bool, giveUp time.Time) (turn time.Time, err error) {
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

func (v *visit) withSlots(ctx context.Context, do func(*gorm.DB, models.Gate, map[models.SlotKind][]time.Time, time.Time) error) error {
	return v.inbox.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		gate, err := models.LockGate(tx, v.subject.Destination)
		if err != nil {
			return err
		}
		now := v.inbox.now()
		taken, err := models.TakenSlots(tx, gate.Destination, now)
		if err != nil {
			return err
		}
		return do(tx, gate, taken, now)
	})
}

func (v *visit) takeSlot(tx *gorm.DB, taken map[models.SlotKind][]time.Time, now time.Time) error {
	if v.slot = uuid.Nil; v.rateAt(now) == 0 {
		return nil
	}
	v.slot, v.slotAt = models.NewID(), v.roomFor(1, taken, now)
	return tx.Create(&models.Slot{
		ID: v.slot, Destination: v.subject.Destination, Kind: models.SlotRate, FreeAt: v.slotAt.Add(longestTransit + rateWindow),
	}).Error
}

// awaitSlot returns once the next request may start. A slot left unused for half its transit time is replaced.
func (v *visit) awaitSlot(ctx context.Context) error {
	now := v.inbox.now()
	if v.rateAt(now) == 0 || v.slot != uuid.Nil && now.Sub(v.slotAt) < longestTransit/2 {
		return nil
	}
	err := v.withSlots(ctx, func(tx *gorm.DB, _ models.Gate, taken map[models.SlotKind][]time.Time, now time.Time) error {
		return v.takeSlot(tx, taken, now)
	})
	if err != nil {
		return err
	}
	return v.inbox.queue.SleepUntil(ctx, v.slotAt)
}

// Admit implements destination.Meter.
func (v *visit) Admit(ctx context.Context) error {
	if v.toldToWait {
		return errors.New("the provider has asked not to be called for a while")
	}
	if v.awaitSlot(ctx) != nil || v.free(ctx, v.place, v.inbox.now().Add(v.lease)) != nil {
		return errNoRoom
	}
	return nil
}

// Observe implements destination.Meter.
func (v *visit) Observe(ctx context.Context, call destination.Call, exchange destination.Exchange) {
	if now := v.inbox.now(); now.Before(v.slotAt.Add(longestTransit)) {
		v.err = errors.Join(v.err, v.free(ctx, v.slot, now.Add(rateWindow)))
	}
	v.slot, v.trouble = uuid.Nil, cmp.Or(outageCause(exchange), v.trouble)
	// A closed tab says nothing about the provider.
	if !errors.Is(ctx.Err(), context.Canceled) {
		v.err = errors.Join(v.err, v.noteHealth(context.WithoutCancel(ctx), call, exchange))
	}
}

func (v *visit) leave(ctx context.Context) error {
	now := v.inbox.now()
	return errors.Join(v.err, v.free(ctx, v.slot, now), v.free(ctx, v.place, now))
}

func (v *visit) free(ctx context.Context, slot uuid.UUID, at time.Time) error {
	if slot == uuid.Nil {
		return nil
	}
	return models.FreeSlotAt(v.inbox.db.WithContext(context.WithoutCancel(ctx)), slot, at)
}

// throttled returns when to come back, if the error is a refusal that only needs waiting out.
func throttled(err error) (time.Time, bool) {
	refused, ok := errors.AsType[*RefusedError](err)
	if !ok || refused.Permission.Obstacle != rules.Throttled {
		return time.Time{}, false
	}
	return refused.Permission.From, true
}
