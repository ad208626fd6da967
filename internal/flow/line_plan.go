package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/models"
)

const (
	// slotGrain keeps a share small at any rate. Other replicas see a slot taken for up to that much longer.
	slotGrain = 10 * time.Millisecond
	// waitingLapses is when other replicas stop leaving room for work whose replica has gone quiet.
	waitingLapses = 10 * lookAgain
)

// plan is what a round will do if no other replica has written since the last.
type plan struct {
	at time.Time
	// fits says of each ticket whether there is room for it.
	fits   map[*ticket]bool
	shares map[uuid.UUID]models.Share
	next   time.Time
}

// plan needs the mutex.
func (l *line) plan(now time.Time) plan {
	p := plan{at: now, fits: make(map[*ticket]bool, len(l.tickets)), shares: map[uuid.UUID]models.Share{}, next: now.Add(lookAgain)}
	l.slots = slices.DeleteFunc(l.slots, func(s *slot) bool { return !s.freeAt.After(now) })
	own, places, slots := models.Share{Places: l.places, PlacesUntil: now.Add(l.lease), Slots: map[int64]int{}}, l.places, len(l.slots)
	for _, s := range l.slots {
		if own.Slots[grainOf(s.freeAt)]++; s.freeAt.Before(p.next) {
			p.next = s.freeAt
		}
	}
	for id, share := range l.usage.Shares {
		if share = unlapsed(share, now); id == l.id || share.Places+len(share.Slots)+share.Waiting == 0 {
			continue
		}
		p.shares[id], places = share, places+share.Places
		for _, count := range share.Slots {
			slots += count
		}
	}
	for _, t := range l.tickets {
		owed, rate := owedBefore(t, p.shares), t.rateAt(now)
		p.fits[t] = (!t.place || places+owed < t.Concurrency) && (!t.slot || rate == 0 || slots+owed < rate)
		if p.fits[t] && t.place {
			own.Places, places = own.Places+1, places+1
		}
		if p.fits[t] && t.slot {
			own.Slots[grainOf(l.newSlot(now).freeAt)]++
			slots++
		}
		if !p.fits[t] && !t.isOut(now) {
			noteWaiting(&own, t, now)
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
