package simulation

import (
	"time"

	"recovery-inbox/internal/rules"
)

type moveKind int

const (
	timeMove moveKind = iota
	workMove
	pressMove
	decideMove
	rerunMove
	claimantMove
	providerMove
	eventMove
	// The rest never happen during a call.
	byHandMove
	setupMove
	restoreMove
	raceMove
)

// habits are what one history does much more than others. An even mix would seldom repeat one fault three times.
type habits struct {
	weights     [raceMove + 1]int
	totalWeight int
	usualFault  happening
	usualChange happening
	usualAction rules.Action
	// lookupTrouble is how often lookups fail, as a percentage of the faultiness.
	lookupTrouble int
}

var (
	callFaults = []happening{requestLost, replyLost, replyLost, replyLost, sentSlowly, sentSlowly, sentSlowly, refusedCall, serverError, stored500, proxyAnswered}
	changes    = []happening{changedKeys, changedTimes, changedLookup, changedRetries, changedRoute, changedRoute, changedPolicy, pausedOrResumed}
)

func (w *world) drawHabits() {
	w.weights = [...]int{
		timeMove: 16, workMove: 4, pressMove: 22, decideMove: 40, rerunMove: 5, claimantMove: 20,
		providerMove: 5, eventMove: 6, byHandMove: 2, setupMove: 5, restoreMove: 3, raceMove: 3,
	}
	for kind := range w.weights {
		w.weights[kind] *= pick(w, 1, 1, 1, 4)
		w.totalWeight += w.weights[kind]
	}
	w.usualFault, w.usualChange, w.lookupTrouble = pick(w, callFaults...), pick(w, changes...), pick(w, 0, 10, 30, 100)
	w.usualAction = pick(w, rules.ActionRetry, rules.ActionRetry, rules.ActionRetry, rules.ActionFinding, rules.ActionCompensate,
		rules.ActionCompensate, rules.ActionRevise, rules.ActionRevise, rules.ActionCheck, rules.ActionExclude)
}

// step makes one move. One that finds nothing to do gives way to another.
func (w *world) step() {
	for moved := false; !moved; {
		moved = w.move(w.anyOperation())
	}
	w.judge()
}

func (w *world) move(op *operation) bool {
	if !op.exists {
		return w.depth == 0 && w.chance(10) && w.refundByHand(op) || !w.racing && w.arrive(op)
	}
	kind := timeMove
	for roll := w.random.IntN(w.totalWeight); roll >= w.weights[kind]; kind++ {
		roll -= w.weights[kind]
	}
	switch kind {
	case timeMove:
		return w.passTime(op) && w.seizeTheMoment(op)
	case workMove:
		return w.chance(50) && w.watch(op) || w.work()
	case pressMove:
		return w.secondThoughts(op) || w.putRight(op) || run(w.somebodyPresses(op))
	case decideMove:
		return run(w.somebodyDecides(op))
	case rerunMove:
		return run(w.rerun(op))
	case claimantMove:
		return w.claimantGoesOn(op)
	case providerMove:
		return w.providerMoves()
	case eventMove:
		return run(w.someEvent())
	case byHandMove:
		return w.depth == 0 && w.refundByHand(op) && w.seizeTheMoment(op)
	case setupMove:
		return w.depth == 0 && w.changeSetup() && w.seizeTheMoment(op)
	case restoreMove:
		return w.depth == 0 && w.backUpOrRestore()
	default:
		return w.depth == 0 && w.everybodyAtOnce(op)
	}
}

// overtake has newer evidence recorded before the answer that the inbox is waiting for.
func (w *world) overtake() {
	if op := w.operations[0]; op.exists {
		run(w.prepare(op, op.page, rules.ActionCheck, support))
	}
	w.judge()
}

// seizeTheMoment often has the owner press as soon as a button is on offer, which is when a rule is closest to being wrong.
func (w *world) seizeTheMoment(op *operation) bool {
	w.judge()
	if action := pick(w, w.usualAction, rules.ActionRetry); offered(op.page.verdict.Actions[action]) && w.chance(60) {
		run(w.prepare(op, op.page, action, w.ownerOf(op)))
	}
	return true
}

// passTime favours the moments at which a rule changes its answer.
func (w *world) passTime(op *operation) bool {
	now, before, c := w.now(), op.page.verdict, w.contract
	until := now.Add(pick(w, time.Second, c.Timeout, c.Settle, c.Timeout+c.Settle, c.Timeout+c.Settle, c.Retention, time.Hour, day, 8*day, 46*day))
	lastChance := before.ProtectedUntil.Add(-time.Millisecond)
	if edge := pick(w, before.WakeAt, lastChance, lastChance, time.Time{}); edge.After(now) {
		until = edge.Truncate(time.Millisecond)
	}
	w.note(timePassed, until.Sub(now))
	w.skipTo(until)
	w.judge()
	slept := before.WakeAt.IsZero() || until.Before(before.WakeAt)
	if state := op.page.verdict.State; slept && len(w.operations) == 1 && state != before.State {
		fail("stuck: %s went from %s to %s with no job due", op.key, before.State, state)
	}
	if w.chance(50) {
		w.work()
	}
	return true
}

// work runs the jobs that are due.
func (w *world) work() bool {
	const mostAtOneMoment = 200
	if !w.racing {
		defer func(was bool) { w.byWorker = was }(w.byWorker)
		w.byWorker = true
	}
	w.use(w.desk.sweep)
	for range mostAtOneMoment {
		ran := true
		if w.useOrCrash(func() { ran = w.desk.runJob() }); !ran {
			return true
		}
	}
	fail("stuck: jobs keep adding jobs that are due at once")
	return false
}

// watch has a finished effect read again, and reports whether that worked.
func (w *world) watch(op *operation) (worked bool) {
	if op.page.listedState != rules.Resolved || !w.contractOf(op.order.Undo).Lookup.Available {
		return false
	}
	w.note(watched, op.key)
	w.useOrCrash(func() { worked = w.desk.lookAgain(op) })
	w.judge()
	return worked
}

// everybodyAtOnce starts moves that were all prepared from the same page.
func (w *world) everybodyAtOnce(op *operation) bool {
	w.racing = true
	defer func() { w.racing = false }()
	retry := w.prepare(op, op.page, rules.ActionRetry, w.ownerOf(op))
	var anothersRetry func()
	if other := w.anyOperation(); other.exists {
		anothersRetry = w.prepare(other, other.page, rules.ActionRetry, w.ownerOf(other))
	}
	return w.race(
		retry, retry, anothersRetry, w.somebodyPresses(op), w.somebodyPresses(op), w.somebodyDecides(op), w.somebodyDecides(op),
		w.rerun(op), w.someEvent(), func() { w.work() },
	)
}

func (w *world) race(moves ...func()) bool {
	w.note(pressedAtOnce)
	w.raced = true
	var entrants []func()
	for _, index := range w.random.Perm(len(moves)) {
		if move := moves[index]; move != nil {
			entrants = append(entrants, func() {
				w.mutex.Lock()
				defer w.mutex.Unlock()
				move()
			})
		}
	}
	w.use(func() { w.desk.together(entrants) })
	return true
}
