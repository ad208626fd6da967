package simulation

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const day = 24 * time.Hour

var start = time.Date(2026, time.December, 1, 10, 0, 0, 0, time.UTC)

// world is one history: a provider, workflows and people around a desk.
type world struct {
	// mutex is held by all of the world's code, and released while the desk works.
	mutex   sync.Mutex
	seed    uint64
	random  *rand.Rand
	elapsed atomic.Int64
	desk    desk
	provider
	setup
	habits
	operations []*operation

	// faultiness is the percentage of calls that go wrong. It is zero once the faults have stopped.
	faultiness int
	doomed     happening
	// depth counts the provider's calls that are waiting for the present move to end.
	depth            int
	racing, byWorker bool
	// raced is set until the judge has seen the end of a race.
	raced bool
	// waiting holds the moves of a race that a desk without threads has yet to start.
	waiting []func()

	// touched is set once the desk has worked since its pages were read, at readAt.
	touched bool
	readAt  time.Time

	// owesTick is set from an arrival until time has moved on.
	owesTick    bool
	backup      *backup
	wasRestored bool
	// completing is the task for which a person has pressed Complete, until the ledger has it or the press has failed.
	completing *operation

	counts []int
	story  []line
}

type line struct {
	at      time.Duration
	depth   int
	what    happening
	details []any
}

// crash and violation are what a history panics with.
type (
	crash     struct{}
	violation string
)

func newWorld(seed uint64, counts []int) *world {
	w := &world{seed: seed, random: rand.New(rand.NewPCG(seed, 1042)), doomed: noCrash, counts: counts, story: make([]line, 0, 64)}
	w.faultiness = pick(w, 40, 70, 90, 90)
	w.drawHabits()
	w.drawProvider()
	w.drawSetup()
	w.drawOperations()
	return w
}

// play returns the violation, if there is one.
func (w *world) play(d desk) (failure string) {
	defer func() { failure = describePanic(recover()) }()
	w.mutex.Lock()
	w.desk = d
	if w.chance(10) {
		w.backUp()
	}
	if w.chance(15) {
		w.refundByHand(w.operations[0])
	}
	w.arrive(w.operations[0])
	w.judge()
	for range 2 + 2*len(w.operations) + w.random.IntN(14) {
		w.step()
	}
	w.heal()
	return ""
}

func describePanic(recovered any) string {
	switch cause := recovered.(type) {
	case nil:
		return ""
	case violation:
		return string(cause)
	default:
		return fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())
	}
}

func fail(format string, arguments ...any) { panic(violation(fmt.Sprintf(format, arguments...))) }

func run(move func()) bool {
	if move != nil {
		move()
	}
	return move != nil
}

func (w *world) now() time.Time { return start.Add(time.Duration(w.elapsed.Load())) }

func (w *world) skip(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) skipTo(at time.Time) {
	w.skip(max(at.Sub(w.now()), 0))
	w.land()
}

// use lets go of the world while the desk works.
func (w *world) use(useCase func()) {
	w.mutex.Unlock()
	defer w.enterFromDesk()
	useCase()
}

func (w *world) enterFromDesk() {
	w.mutex.Lock()
	w.touched = true
	w.tick()
}

// useOrCrash reports whether the process lived to the end of the use case.
func (w *world) useOrCrash(useCase func()) (lived bool) {
	if w.racing {
		w.use(useCase)
		return true
	}
	defer func() {
		point := w.doomed
		w.doomed = noCrash
		w.desk.doom(noCrash)
		if recovered := recover(); recovered == (crash{}) {
			w.note(point)
		} else if recovered != nil {
			panic(recovered)
		}
	}()
	w.mayDoom(w.faultiness/6, crashBeforeAttempt)
	w.use(useCase)
	return true
}

// mayDoom may choose a point, still ahead in the present use case, at which its process dies.
func (w *world) mayDoom(percent int, points ...happening) {
	if !w.racing && w.doomed == noCrash && w.chance(percent) {
		w.doomed = pick(w, points...)
		w.desk.doom(w.doomed)
	}
}

func (w *world) mayCrash(point happening) {
	if w.doomed == point {
		panic(crash{})
	}
}

// overlaps decides whether the world goes on while the inbox waits for the provider.
func (w *world) overlaps() bool {
	if !slices.ContainsFunc(w.operations, func(op *operation) bool { return op.exists }) && !w.racing {
		return false
	}
	return len(w.waiting) > 0 || !w.racing && w.doomed == noCrash && w.depth < 2 && w.chance(w.faultiness/4)
}

func (w *world) meanwhile() {
	w.note(overlapped)
	if w.racing {
		w.use(w.startWaiting)
		return
	}
	defer func(was bool) { w.depth, w.byWorker = w.depth-1, was }(w.byWorker)
	w.depth, w.byWorker = w.depth+1, false
	w.judge()
	if w.chance(25) && w.providerMoves() {
		w.overtake()
	}
	for range 1 + w.random.IntN(3) {
		w.step()
	}
}

// interleave starts each move while the one before it waits for the provider.
func (w *world) interleave(moves []func()) {
	for w.waiting = moves; len(w.waiting) > 0; {
		w.startWaiting()
	}
}

func (w *world) startWaiting() {
	next := w.waiting[0]
	w.waiting = w.waiting[1:]
	next()
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) note(what happening, details ...any) {
	w.counts[what]++
	w.story = append(w.story, line{time.Duration(w.elapsed.Load()), w.depth, what, details})
}

func (w *world) hasHappened(what happening) bool {
	return slices.ContainsFunc(w.story, func(l line) bool { return l.what == what })
}

func (w *world) tell() string {
	var text strings.Builder
	fmt.Fprintf(&text, "provider: %+v\ncontract at first: %+v\n", w.traits, w.first)
	for _, l := range w.story {
		fmt.Fprintf(&text, "%16s %s%s", l.at, strings.Repeat("  | ", l.depth), happenings[l.what])
		for _, detail := range l.details {
			fmt.Fprintf(&text, " · %+v", detail)
		}
		text.WriteByte('\n')
	}
	for _, e := range w.ledger {
		fmt.Fprintf(&text, "ledger: %s of %q, made by %s, %v\n", e.id, e.operation, e.maker, e.statuses)
	}
	return text.String()
}
