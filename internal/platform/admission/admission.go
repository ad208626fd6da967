// Package admission lets programs' requests into a replica in order, a few at a time, and turns away those
// for which it has no room. That bounds their memory, and leaves the processor within reach of people's pages.
package admission

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// MostPresent counts every request: in the line, at work, or waiting for a provider.
	MostPresent = 640
	// callerPlaces are for those that may wait for a provider. The rest is kept for reports and reads.
	callerPlaces = 512
	// turns is how many work at once. Fewer would commit in smaller groups, and more would slow the pages.
	turns = 40
	// longestTurn keeps requests that wait for a lock or a slow upload from holding up the line.
	longestTurn = 250 * time.Millisecond
	// patience is long, because a caller that is refused has to come back.
	patience = 10 * time.Second

	// SmallBody is what a request's place includes. Its bytes beyond that count against largeBodies.
	SmallBody = 16 << 10
	// largeBodies is low because a body is in memory several times over: as read, decoded, sealed and sent.
	largeBodies = 1536 << 10
)

// ErrBusy refuses a request of which nothing has been done.
var ErrBusy = errors.New("the replica has no room for the request")

// Door is safe for concurrent use.
type Door struct {
	bodies *semaphore.Weighted

	mutex                     sync.Mutex
	present, working, callers int
	callersOf                 map[string]int
	line                      []*ticket
}

// NewDoor returns one that nobody has entered.
func NewDoor() *Door {
	return &Door{bodies: semaphore.NewWeighted(largeBodies), callersOf: map[string]int{}}
}

// ticket is one request's. The door's mutex guards it.
type ticket struct {
	door *Door
	// called is closed at its first turn.
	called         chan struct{}
	lapse          *time.Timer
	working, ended bool
	// waits counts the things outside the replica that it is waiting for.
	waits int
	// destination is set once it has a caller's place.
	destination *string
}

type ticketKey struct{}

// Enter waits for the request's turn, or returns ErrBusy or the end of ctx. Call leave once it is answered.
func (d *Door) Enter(ctx context.Context, bodyBytes int64) (inside context.Context, leave func(), err error) {
	t := &ticket{door: d, called: make(chan struct{})}
	if !d.arrive() {
		return nil, nil, ErrBusy
	}
	waiting, stop := context.WithTimeoutCause(ctx, patience, ErrBusy)
	defer stop()
	// An empty claim on the semaphore would still queue behind the large ones.
	large := max(bodyBytes-SmallBody, 0)
	if large > 0 && d.bodies.Acquire(waiting, large) != nil {
		d.change(t.end)
		return nil, nil, context.Cause(waiting)
	}
	leave = func() {
		d.bodies.Release(large)
		d.change(t.end)
	}
	d.change(func() { d.line = append(d.line, t) })
	select {
	case <-t.called:
		return context.WithValue(ctx, ticketKey{}, t), leave, nil
	case <-waiting.Done():
		leave()
		return nil, nil, context.Cause(waiting)
	}
}

// Calling comes before anything is done for a request that may wait for a destination. It returns ErrBusy
// if that one has as many callers as there are free places, so that a slow one leaves room for the others.
func Calling(ctx context.Context, destination string) error {
	t, ok := ctx.Value(ticketKey{}).(*ticket)
	if !ok {
		return nil
	}
	d := t.door
	d.mutex.Lock()
	defer d.mutex.Unlock()
	switch {
	case t.destination != nil || t.ended:
	case d.callersOf[destination] >= callerPlaces-d.callers:
		return ErrBusy
	default:
		t.destination = &destination
		d.callers++
		d.callersOf[destination]++
	}
	return nil
}

// StepOut passes the request's turn on while it waits for a provider, or for room in a provider's limits.
// Coming back never waits, since the request may hold an answer that exists nowhere else. Other work has no turn to pass on.
func StepOut(ctx context.Context) (comeBack func()) {
	t, ok := ctx.Value(ticketKey{}).(*ticket)
	if !ok {
		return func() {}
	}
	t.door.change(func() {
		t.waits++
		t.rest()
	})
	return func() {
		t.door.change(func() {
			if t.waits--; t.waits == 0 && !t.ended {
				t.work()
			}
		})
	}
}

func (d *Door) arrive() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.present == MostPresent {
		return false
	}
	d.present++
	return true
}

// change hands out whatever turns are free afterwards.
func (d *Door) change(apply func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	apply()
	for len(d.line) > 0 && d.working < turns {
		next := d.line[0]
		d.line = slices.Delete(d.line, 0, 1)
		next.work()
		close(next.called)
	}
}

func (t *ticket) work() {
	t.working = true
	t.door.working++
	t.lapse = time.AfterFunc(longestTurn, func() { t.door.change(t.rest) })
}

func (t *ticket) rest() {
	if t.working {
		t.working = false
		t.door.working--
		t.lapse.Stop()
	}
}

func (t *ticket) end() {
	d := t.door
	t.rest()
	t.ended = true
	d.present--
	if at := slices.Index(d.line, t); at >= 0 {
		d.line = slices.Delete(d.line, at, at+1)
	}
	if t.destination != nil {
		d.callers--
		if d.callersOf[*t.destination]--; d.callersOf[*t.destination] == 0 {
			delete(d.callersOf, *t.destination)
		}
	}
}
