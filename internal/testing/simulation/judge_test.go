package simulation

import (
	"slices"
	"time"

	"recovery-inbox/internal/rules"
)

// judge reads every operation anew, and holds what the inbox says against the ledger.
// A violation starts with the promise that it breaks: twice, untrue, lost, stuck, forbidden or needless.
func (w *world) judge() {
	w.land()
	var earlier [6]page
	before := earlier[:0]
	// Compensations join the list as they come to light.
	for i := 0; i < len(w.operations); i++ {
		op := w.operations[i]
		before = append(before, op.page)
		if w.touched || !w.readAt.Equal(w.now()) {
			w.reread(op)
		}
	}
	w.touched, w.readAt = false, w.now()
	for i, op := range w.operations {
		if !op.exists {
			continue
		}
		w.judgeKept(op, &before[i])
		w.judgeOutcome(op)
		w.judgeState(op)
		w.judgeSentence(op, &before[i])
		w.judgeHolds(op)
		w.judgeDuplicate(op)
		for _, attempt := range op.page.history.Attempts[len(before[i].history.Attempts):] {
			if attempt.Maker == rules.ByInbox || attempt.Maker == rules.ByClaim {
				w.judgeSend(op, attempt, before, i)
			}
		}
	}
	w.raced = false
}

func (w *world) reread(op *operation) {
	fresh, found := w.desk.view(op.key)
	if !found {
		if op.exists || op.accepted {
			fail("lost: %s is gone", op.key)
		}
		return
	}
	if fresh.verdict.State != op.page.verdict.State {
		w.note(reachedState[fresh.verdict.State], op.key)
	}
	if fresh.verdict.Outcome != op.page.verdict.Outcome {
		w.note(reachedOutcome[fresh.verdict.Outcome], op.key)
	}
	if (fresh.version != op.page.version || len(fresh.history.Attempts) != len(op.page.history.Attempts)) && w.chance(60) {
		op.oldPage = op.page
	}
	if op.arriving && !op.exists {
		w.noteStuckAtSaving(op)
	}
	op.exists, op.page = true, fresh
	w.noteStops(op)
	w.noteProposals(op)
	for _, c := range fresh.compensations {
		if w.operation(c.key) == nil {
			payload, _ := followUp(c.asked, op.key, op.presentPayload())
			task := &operation{key: c.key, order: payload, payloads: []order{payload}, parent: op, asked: c.asked, accepted: true, intent: &intent{}}
			if c.asked.Name == rules.ReplacementName {
				w.note(replacedWrong, op.key)
				task.replaces(op)
			}
			task.intent.operations = append(task.intent.operations, task)
			w.operations = append(w.operations, task)
			w.judgeCompensation(op, c.asked)
		}
	}
}

// judgeLedger is the first promise, by what the customer was meant to get and not by the key.
// Duplicates that a workflow made by itself are not the inbox's doing.
func (w *world) judgeLedger(made *entry) {
	paid := w.paidFor(made.intent)
	if len(paid) > 1 && slices.ContainsFunc(paid, func(e *entry) bool { return e.maker != madeByWorkflow }) {
		fail("twice: the request of %s has the effects %s and %s", made.operation, paid[0].id, paid[len(paid)-1].id)
	}
}

// judgeExposure does not wait for bad luck: a call that would pay twice if it landed as late as it may is a violation already.
func (w *world) judgeExposure(r request, by time.Time) {
	if r.maker == madeByWorkflow || w.contractOf(r.order.Undo).Repeatable {
		return
	}
	earlier := filter(w.inTransit, func(other request) bool {
		// A compensation that was approved in a race has no intent until the judge has seen it.
		return other.operation == r.operation || other.intent == r.intent && r.intent != nil && !w.willBeReplayed(other)
	})
	for _, e := range w.paidFor(r.intent) {
		earlier = append(earlier, e.request)
	}
	for _, other := range earlier {
		same := other.key == r.key && other.account == r.account && other.order == r.order
		if retention := min(other.retention, r.retention); !same || retention == 0 || by.Sub(other.landsAt) >= retention {
			fail("twice: %s was sent under %s, which need not be known for a repeat of the call under %q", r.operation, r.key, other.key)
		}
	}
}

// willBeReplayed reports whether a request in transit has been overtaken by its own repeat, whose key the provider will still know.
func (w *world) willBeReplayed(r request) bool {
	return slices.ContainsFunc(w.entriesOf(r.operation), func(e *entry) bool {
		return r.key != "" && e.key == r.key && e.account == r.account && r.landsAt.Sub(e.landsAt) < min(e.retention, r.retention)
	})
}

func (w *world) isInTransit(op *operation) bool {
	return slices.ContainsFunc(w.inTransit, func(r request) bool { return r.operation == op.key })
}

func (w *world) judgeKept(op *operation, before *page) {
	h, was := &op.page.history, &before.history
	if len(h.Attempts) < len(was.Attempts) || len(h.Checks) < len(was.Checks) || len(h.Sightings) < len(was.Sightings) ||
		len(h.Decisions) < len(was.Decisions) || len(h.Revisions) < len(was.Revisions) {
		fail("lost: the history of %s has shrunk", op.key)
	}
	var own, theirs int
	for _, attempt := range h.Attempts {
		switch {
		case attempt.Maker == rules.ByInbox:
			own++
		case attempt.Maker != rules.Unlisted && !attempt.Superseded():
			theirs++
		}
	}
	if own != w.sent[op.key] {
		fail("lost: %s has %d attempts on record for %d calls", op.key, own, w.sent[op.key])
	}
	for _, r := range op.reports {
		for _, call := range r.calls {
			theirs--
			if made := call.reply.Effect; made != nil && made.ID != "" &&
				!slices.ContainsFunc(op.page.verdict.Effects, func(e rules.KnownEffect) bool { return e.ID == made.ID }) {
				fail("lost: %s has forgotten the reported %s", op.key, made.ID)
			}
		}
	}
	if theirs < 0 {
		fail("lost: %s lacks %d of the calls that were reported", op.key, -theirs)
	}
}

func (w *world) judgeOutcome(op *operation) {
	verdict := &op.page.verdict
	switch verdict.Outcome {
	case rules.NotSent:
		if w.reached[op.key] || w.isInTransit(op) {
			fail("untrue: %s is not_sent, but a request left", op.key)
		}
	case rules.NotApplied:
		if e := w.overlooked(op); e != nil {
			fail("untrue: %s is not_applied, but %s is live", op.key, e.id)
		}
		if w.isInTransit(op) && len(op.page.compensations) == 0 {
			fail("untrue: %s is not_applied, but a request is still on its way", op.key)
		}
	case rules.Applied, rules.Pending:
		if w.contractOf(op.order.Undo).Lookup.Available && restsOnOldNews(&op.page) {
			fail("untrue: %s is %s on a caller's word or a replay, although the provider can be read", op.key, verdict.Outcome)
		}
		if !slices.ContainsFunc(w.entriesOf(op.key), func(e *entry) bool { return w.bearsOut(op, e) }) {
			fail("untrue: %s is %s, but nothing in the ledger bears that out", op.key, verdict.Outcome)
		}
	case rules.Mismatch:
		if entries := w.entriesOf(op.key); len(entries) == 0 || len(entries) == 1 && !entries[0].differs {
			fail("untrue: %s is a mismatch, but the ledger has nothing wrong", op.key)
		}
	case rules.Unknown:
	}
}

func restsOnOldNews(p *page) bool {
	// An effect that was undone before the provider could be read stays as it was last heard of.
	h, undone := &p.history, slices.ContainsFunc(p.verdict.Effects, func(e rules.KnownEffect) bool { return e.Undone })
	return !undone && len(h.Sightings) == 0 && !slices.ContainsFunc(h.Checks, func(c rules.Check) bool { return len(c.Effects) > 0 }) &&
		!slices.ContainsFunc(h.Attempts, func(a rules.Attempt) bool {
			// Only a call on record that may have had the same key can tell the inbox that an unmarked reply may be a replay.
			resent := slices.ContainsFunc(h.Attempts, func(b rules.Attempt) bool { return b.Seq < a.Seq && (b.Key == a.Key || b.Maker == rules.Unlisted) })
			return a.Maker == rules.ByInbox && a.Reply != nil && a.Reply.Effect != nil && (a.Reply.Message != fromTheStore || !resent)
		})
}

// overlooked returns a live effect that the inbox answers for. It cannot know of a refund by hand,
// or a cancel that did not hold, until a check shows them.
func (w *world) overlooked(op *operation) *entry {
	for _, e := range w.entriesOf(op.key) {
		if e.live() && !e.undone && !e.unrecorded() {
			return e
		}
	}
	return nil
}

// bearsOut allows for the one thing that the inbox cannot help: a change that nothing has shown it yet.
func (w *world) bearsOut(op *operation, e *entry) bool {
	verdict := &op.page.verdict
	index := slices.IndexFunc(verdict.Effects, func(k rules.KnownEffect) bool { return k.Live() && (k.ID == e.id || k.ID == "") })
	if index < 0 {
		return false
	}
	// Of an effect without an id, nothing says that it is the one which was shown.
	id := verdict.Effects[index].ID
	if e.differs || shown(&op.page.history, id, rules.EffectFailed) {
		return false
	}
	if verdict.Outcome == rules.Pending {
		neverBack := slices.Equal(e.statuses, []rules.EffectStatus{rules.EffectPending, rules.EffectApplied})
		return slices.Contains(e.statuses, rules.EffectPending) && (!neverBack || !shown(&op.page.history, id, rules.EffectApplied))
	}
	// Where the provider can be read, old news is not enough.
	canRead := w.contractOf(op.order.Undo).Lookup.Reliable && !w.reconfigured
	return slices.Contains(e.statuses, rules.EffectApplied) && (e.vouched || !canRead)
}

// shown reports whether a check or an event on record gave the effect that status.
func shown(h *rules.History, id string, status rules.EffectStatus) bool {
	is := func(e rules.Effect) bool { return e.ID == id && e.Status == status }
	return slices.ContainsFunc(h.Checks, func(c rules.Check) bool { return slices.ContainsFunc(c.Effects, is) }) ||
		slices.ContainsFunc(h.Sightings, func(s rules.Sighting) bool { return s.Source == rules.FromEvent && is(s.Effect) })
}

func (w *world) judgeState(op *operation) {
	verdict := &op.page.verdict
	switch verdict.State {
	case rules.Resolved:
		if verdict.Outcome != rules.Applied {
			fail("untrue: %s is resolved and %s", op.key, verdict.Outcome)
		}
		if d := closure(&op.page.history, 0); d.Kind == rules.DecidedFlag && len(w.entriesOf(op.key)) == 1 {
			fail("lost: %s is resolved although it was flagged as wrong", op.key)
		}
	case rules.Compensated:
		if !slices.ContainsFunc(op.page.compensations, func(c compensation) bool { return c.asked.Undoes && len(w.entriesOf(c.key)) > 0 }) {
			fail("untrue: %s is compensated, but no undo was made", op.key)
		}
		if e := w.overlooked(op); e != nil {
			fail("untrue: %s is compensated, but %s stands", op.key, e.id)
		}
	case rules.Excluded, rules.Declined:
		for _, e := range verdict.Effects {
			if e.Standing() && !slices.Contains(closure(&op.page.history, 0).IDs, e.ID) {
				fail("untrue: %s stays %s although %s has come to light", op.key, verdict.State, e.ID)
			}
		}
	default:
	}
	out := slices.ContainsFunc(op.page.history.Attempts, func(a rules.Attempt) bool { return a.Reply == nil && w.now().Before(a.Deadline) })
	if out != (verdict.State == rules.InFlight) {
		fail("untrue: %s is %s, and a call being out is %t", op.key, verdict.State, out)
	}
	if verdict.State.Closed() && verdict.Next.Task == rules.TaskSend {
		fail("forbidden: %s is closed with a send planned", op.key)
	}
}

// closure is the last decision before that place in the history, or at all for zero, that closed or reopened the operation.
func closure(h *rules.History, before rules.Seq) (found rules.Decision) {
	for _, d := range h.Decisions {
		switch d.Kind {
		case rules.DecidedDecline, rules.DecidedReinstate, rules.DecidedExclude, rules.DecidedReopen, rules.DecidedResolve, rules.DecidedFlag:
			if before == 0 || d.Seq < before {
				found = d
			}
		default:
		}
	}
	return found
}
