package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/models"
)

const (
	// slotLead is how long before its time a slot is granted, so that a busy replica's delays take nothing from the rate.
	slotLead = 250 * time.Millisecond
	// slotGrain keeps a share small at any rate. Other replicas see a slot taken for up to that much longer.
	slotGrain = 10 * time.Millisecond
	// waitingLapses is when other replicas stop leaving room for work whose replica has gone quiet.
	waitingLapses = 10 * lookAgain
)

// plan is what a round will do if no other replica has written since the last.
type plan struct {
	at time.Time
	// starts says from when each ticket has room. It is zero for one that has none.
	starts map[*ticket]time.Time
	shares map[uuid.UUID]models.Share
}

// taken is all replicas' use of the limits.
type taken struct {
	places, slots int
	// freeSoon holds the ends of the slots that end within slotLead, earliest first.
	freeSoon []time.Time
}

func (t *taken) addSlots(count int, freeAt, now time.Time) {
	if t.slots += count; freeAt.Sub(now) <= slotLead {
		t.freeSoon = append(t.freeSoon, slices.Repeat([]time.Time{freeAt}, count)...)
	}
}

// startOf is when the ticket has room beside what is owed to others, or zero if that is not soon.
func (t *taken) startOf(asked *ticket, owed int, now time.Time) time.Time {
	rate := asked.rateAt(now)
	switch over := t.slots + owed - rate; {
	case asked.place && t.places+owed >= asked.Concurrency:
		return time.Time{}
	case !asked.slot || rate == 0 || over < 0:
		return now
	case over < len(t.freeSoon):
		return t.freeSoon[over]
	default:
		return time.Time{}
	}
}

// plan needs the mutex.
func (l *line) plan(now time.Time) plan {
	p := plan{at: now, starts: make(map[*ticket]time.Time, len(l.tickets)), shares: map[uuid.UUID]models.Share{}}
	l.slots = slices.DeleteFunc(l.slots, func(s *slot) bool { return !s.freeAt.After(now) })
	own, all := models.Share{Places: l.places, PlacesUntil: now.Add(l.lease), Slots: map[int64]int{}}, taken{places: l.places}
	for _, s := range l.slots {
		own.Slots[grainOf(s.freeAt)]++
		all.addSlots(1, s.freeAt, now)
	}
	for id, share := range l.usage.Shares {
		if share = unlapsed(share, now); id == l.id || share.Places+len(share.Slots)+share.Waiting == 0 {
			continue
		}
		p.shares[id], all.places = share, all.places+share.Places
		for freeAt, count := range share.Slots {
			all.addSlots(count, time.UnixMilli(freeAt), now)
		}
	}
	slices.SortFunc(all.freeSoon, time.Time.Compare)
	for _, t := range l.tickets {
		start := all.startOf(t, owedBefore(t, p.shares), now)
		if p.starts[t] = start; start.IsZero() {
			noteWaiting(&own, t, now)
			continue
		}
		if t.place {
			own.Places, all.places = own.Places+1, all.places+1
		}
		if t.slot {
			own.Slots[grainOf(l.newSlot(start).freeAt)]++
			all.slots++
		}
	}
	p.shares[l.id] = own
	return p
}

func grainOf(freeAt time.Time) int64 {
	return freeAt.Add(slotGrain - 1).Truncate(slotGrain).UnixMilli()
}

func unlapsed(share models.Share, now time.Time) models.Share {
	if !share.PlacesUntil.After(now) {
		share.Places = 0
	}
	if !share.WaitingUntil.After(now) {
		share.Waiting = 0
	}
	share.Slots = maps.Clone(share.Slots)
	maps.DeleteFunc(share.Slots, func(freeAt int64, _ int) bool { return freeAt <= now.UnixMilli() })
	return share
}

// noteWaiting is given the tickets in their order.
func noteWaiting(own *models.Share, t *ticket, now time.Time) {
	if t.isOut(now) {
		return
	}
	if own.Waiting == 0 {
		own.Rank, own.Since, own.WaitingUntil = int(t.rank), t.since, now.Add(waitingLapses)
	}
	if own.Rank == int(t.rank) {
		own.Waiting++
	}
}

// owedBefore is the room that a ticket must leave to work on other replicas: enough for all of a better rank, and
// for the first of its own rank if that has waited longer. More would stand empty until that replica looks again.
func owedBefore(t *ticket, others map[uuid.UUID]models.Share) (owed int) {
	for _, share := range others {
		if theirs := rank(share.Rank); theirs < t.rank {
			owed += share.Waiting
		} else if theirs == t.rank && share.Since.Before(t.since) {
			owed += min(share.Waiting, 1)
		}
	}
	return owed
}
