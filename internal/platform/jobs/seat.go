package jobs

import (
	"context"
	"sync"

	"recovery-inbox/internal/platform/admission"
)

// seats keep wide lanes from taking the database's connections and the processor from the pages. A
// thousand jobs may be waiting for a provider, but only those with a seat compute and query.
type seats struct {
	taken chan struct{}
	// doors let one new job of each lane wait for a seat. So work that has begun is
	// finished first, and no lane waits behind all that another has fetched.
	doors map[Lane]*sync.Mutex
}

func newSeats(connections int, lanes Widths) seats {
	s := seats{taken: make(chan struct{}, max(connections*2/5, 1)), doors: map[Lane]*sync.Mutex{}}
	for lane := range lanes {
		s.doors[lane] = new(sync.Mutex)
	}
	return s
}

// seat is one job's. It is given up while any of the job's goroutines is away.
type seat struct {
	taken chan struct{}
	mutex sync.Mutex
	away  int
}

type seatKey struct{}

// Seated runs a piece of a job's work once a seat is free. A destination's jobs are seated already.
func (q *Queue) Seated(ctx context.Context, work func(context.Context) error) error {
	own, door := &seat{taken: q.seats.taken, away: 1}, q.seats.doors[Running(ctx).Lane]
	if door == nil {
		return work(ctx)
	}
	door.Lock()
	own.move(-1)
	door.Unlock()
	defer own.move(+1)
	return work(context.WithValue(ctx, seatKey{}, own))
}

// StepAway gives up a job's seat, or a request's turn, for a call or a wait. It must hold no connection meanwhile.
func StepAway(ctx context.Context) (comeBack func()) {
	own, seated := ctx.Value(seatKey{}).(*seat)
	if !seated {
		return admission.StepOut(ctx)
	}
	own.move(+1)
	return func() { own.move(-1) }
}

func (s *seat) move(away int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.away == 0 {
		<-s.taken
	}
	if s.away += away; s.away == 0 {
		s.taken <- struct{}{}
	}
}
