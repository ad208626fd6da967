package flow

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/models"
)

const (
	// lookAgain is how soon waiting work learns of room that time or another replica has left.
	lookAgain = 50 * time.Millisecond
	// roundTimeout keeps a connection that has gone silent from stopping the line for good.
	roundTimeout = 10 * time.Second
)

// rank orders a line. Within one, it is first come, first served.
type rank int

const (
	// underWay is a visit's further request, which can no longer be refused.
	underWay rank = iota
	// attended has a person or a caller waiting for its answer.
	attended
	// awaited is a job that somebody has asked for.
	awaited
	backlog
)

// ticket asks for a place of the concurrency, a slot of the rate, or both. One that
// asks for neither is answered as soon as the other replicas can see this one's share.
type ticket struct {
	pace
	rank        rank
	place, slot bool
	since       time.Time
	// giveUp is zero for a ticket that is underWay.
	giveUp   time.Time
	answered chan answer
}

func (t *ticket) isOut(now time.Time) bool { return t.rank != underWay && !now.Before(t.giveUp) }

type answer struct {
	granted bool
	slot    *slot
	// busyUntil is set if the provider has meanwhile asked not to be called.
	busyUntil time.Time
	err       error
}

// line is where a replica's work waits for room at one destination. Waiting is in memory. One goroutine, which runs while
// there are tickets, grants all that fit in a round, and a round is one statement that shows the other replicas this one's share.
type line struct {
	control     *Control
	destination string
	id          uuid.UUID
	// usage is as the last round found it. Only the serving goroutine uses it.
	usage models.Usage

	mutex   sync.Mutex
	tickets []*ticket
	places  int
	slots   []*slot
	// sharedAt is the time of the last round, from which the places' lease runs.
	sharedAt time.Time
	lease    time.Duration
	// stir starts the next round at once. It is nil while no goroutine serves.
	stir func()
}

func (f *Control) lineTo(destination string) *line {
	known, ok := f.lines.Load(destination)
	if !ok {
		known, _ = f.lines.LoadOrStore(destination, &line{control: f, destination: destination, id: uuid.New()})
	}
	return known.(*line)
}

// wait returns the ticket's answer, which is a refusal if the context ends first.
func (l *line) wait(ctx context.Context, t *ticket) answer {
	t.since, t.answered = l.control.Now(), make(chan answer, 1)
	l.edit(func() {
		behind := len(l.tickets)
		for behind > 0 && l.tickets[behind-1].rank > t.rank {
			behind--
		}
		l.tickets, l.lease = slices.Insert(l.tickets, behind, t), t.lease
		if l.stir == nil {
			l.stir = func() {}
			go l.serve()
		}
		l.stir()
	})
	defer context.AfterFunc(ctx, func() {
		l.edit(func() { l.reply(func(other *ticket) (answer, bool) { return answer{}, other == t }) })
	})()
	return <-t.answered
}

func (l *line) edit(change func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change()
}

// reply takes out the tickets that have an answer. The caller holds the mutex.
func (l *line) reply(to func(*ticket) (answer, bool)) {
	l.tickets = slices.DeleteFunc(l.tickets, func(t *ticket) bool {
		given, answered := to(t)
		if answered {
			t.answered <- given
		}
		return answered
	})
}

func (l *line) serve() {
	for serving := true; serving; {
		stirred, stir := context.WithCancel(context.Background())
		l.edit(func() { l.stir = stir })
		l.round()
		l.edit(func() {
			if serving = len(l.tickets) > 0; !serving {
				l.stir = nil
			}
		})
		if serving {
			_ = l.control.queue.SleepUntil(stirred, l.control.Now().Add(lookAgain))
		}
		stir()
	}
}

// round grants nothing before the other replicas can see it.
func (l *line) round() {
	ctx, cancel := context.WithTimeout(context.Background(), roundTimeout)
	defer cancel()
	for {
		var planned plan
		l.edit(func() { planned = l.plan(l.control.Now()) })
		usage, written, err := models.SwapUsage(l.control.db.WithContext(ctx), l.destination, l.usage.Version, planned.shares)
		if err != nil {
			l.edit(func() { l.reply(func(*ticket) (answer, bool) { return answer{err: err}, true }) })
			return
		}
		if l.usage = usage; written {
			l.edit(func() { l.carryOut(planned) })
			return
		}
	}
}

func (l *line) carryOut(planned plan) {
	now := planned.at
	l.sharedAt = now
	l.reply(func(t *ticket) (given answer, answered bool) {
		start, considered := planned.starts[t]
		fits := !start.IsZero()
		if busy := l.usage.BusyUntil; busy != nil && now.Before(*busy) && t.rank != underWay {
			given.busyUntil = *busy
		}
		if given.granted = fits; fits && t.place {
			l.places++
		}
		if fits && t.slot {
			given.slot = l.newSlot(start)
			l.slots = append(l.slots, given.slot)
		}
		return given, fits || !given.busyUntil.IsZero() || considered && t.isOut(now)
	})
}

// slot is one request's share of the rate. Its line's mutex guards freeAt, and the next round tells the other replicas of a change.
type slot struct {
	line         *line
	from, freeAt time.Time
}

func (l *line) newSlot(from time.Time) *slot {
	return &slot{line: l, from: from, freeAt: from.Add(longestTransit + rateWindow)}
}

// endAt does nothing to a nil slot.
func (s *slot) endAt(at time.Time) {
	if s != nil {
		s.line.edit(func() { s.freeAt = at })
	}
}

// endBy is endAt that never makes a slot last longer.
func (s *slot) endBy(at time.Time) {
	if s != nil {
		s.line.edit(func() {
			if at.Before(s.freeAt) {
				s.freeAt = at
			}
		})
	}
}
