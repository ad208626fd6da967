package simulation

import (
	"slices"
	"time"

	"recovery-inbox/internal/rules"
)

// heal stops the faults and demands progress: first of the inbox alone, then of people who do as its pages say.
func (w *world) heal() {
	w.note(faultsStopped)
	w.faultiness = 0
	if w.paused {
		w.setPaused(false)
	}
	for _, op := range w.operations {
		switch w.judge(); {
		case op.exists || !op.mayArrive():
		case op.reportOnly:
			w.askForClaim(op)
		default:
			w.handOver(op, op.order, false)
		}
		for w.claimantGoesOn(op) {
		}
	}
	w.judge()
	w.operations = filter(w.operations, func(op *operation) bool { return op.exists })
	w.drain()
	for _, op := range w.operations {
		w.judgeNextStep(op)
		w.judgeDuplicatesFound(op)
	}
	for i := 0; i < len(w.operations); i++ {
		w.finish(w.operations[i])
	}
	// Whatever was still possible at the provider now happens.
	for len(w.stalled) > 0 {
		w.providerMoves()
	}
	w.skipTo(w.now().Add(day))
	w.judge()
	for _, op := range w.operations {
		w.judgeLastCheck(op)
	}
}

// drain runs jobs until there are none, or all that is left is to let a proposal lapse.
func (w *world) drain() {
	const promptRounds, mostRounds = 4, 40
	for round := range mostRounds {
		w.finishAtProvider()
		w.work()
		next := w.desk.nextJob()
		for _, r := range w.inTransit {
			if next.IsZero() || r.landsAt.Before(next) {
				next = r.landsAt
			}
		}
		if next.IsZero() || w.onlyProposalsWait() {
			// A job may have ended the proposal since its page was read.
			if w.judge(); next.IsZero() || w.onlyProposalsWait() {
				return
			}
		}
		// Ever later jobs get through 45 days of checks in a few rounds.
		if round >= promptRounds {
			w.skip(time.Minute << min(3*(round-promptRounds), 14))
		}
		w.skipTo(next)
	}
	fail("stuck: the inbox never runs out of jobs")
}

func (w *world) onlyProposalsWait() bool {
	return len(w.inTransit) == 0 && slices.ContainsFunc(w.operations, func(op *operation) bool {
		return slices.ContainsFunc(op.page.history.Proposals, func(p rules.Proposal) bool { return p.ExpiresAt().Equal(w.desk.nextJob()) })
	}) && len(w.operations) == 1 && w.operations[0].page.verdict.State != rules.Checking
}

func (w *world) finishAtProvider() {
	for _, e := range w.ledger {
		if e.status() == rules.EffectPending {
			w.setStatus(e, rules.EffectApplied)
		}
	}
	for i, d := range slices.Backward(w.events) {
		if d.times == 0 {
			w.deliver(i)
			w.judge()
		}
	}
}

// judgeNextStep is for an operation about which the inbox will do nothing more by itself.
func (w *world) judgeNextStep(op *operation) {
	verdict := &op.page.verdict
	switch {
	case op.page.listedState != verdict.State && !w.reconfigured:
		fail("stuck: the queue shows %s as %s, but it is %s", op.key, op.page.listedState, verdict.State)
	case op.page.listedState != verdict.State && (op.page.listedState.NeedsPerson() || op.page.listedState.Closed()):
	case verdict.State.Closed():
	case verdict.State == rules.Queued && op.after != nil && op.after.exists && !op.after.page.listedState.Closed():
	case !verdict.State.NeedsPerson():
		fail("stuck: %s is %s for ever; the queue shows %s, the rules wake at %s and the next job is at %s",
			op.key, verdict.State, op.page.listedState, verdict.WakeAt, w.desk.nextJob())
	case verdict.State == rules.AwaitingApproval:
		// A person who proposed can always withdraw.
		if !slices.ContainsFunc(op.page.history.Proposals, func(p rules.Proposal) bool {
			return p.MayDecide(approver).Possible() || p.MayDecide(second).Possible() || p.Author != 0
		}) {
			fail("stuck: %s waits for an approval that nobody can give or withdraw", op.key)
		}
	case slices.ContainsFunc(verdict.Unfinished, func(f rules.Followup) bool { return f.Undoes && verdict.Suggested == "" }):
		// The next step is on the undo's own page.
	case !offered(verdict.Actions[verdict.Suggested]) && !verdict.Actions[verdict.Suggested].From.After(w.now()):
		fail("stuck: %s is %s, and Support cannot %q: %v", op.key, verdict.State, verdict.Suggested, verdict.Actions[verdict.Suggested].Reason)
	}
}

// judgeDuplicatesFound demands that the inbox found a workflow's duplicates by itself, wherever it could have.
func (w *world) judgeDuplicatesFound(op *operation) {
	lookup := w.contractOf(op.order.Undo).Lookup
	if !lookup.Reliable || !lookup.Automatic || w.reconfigured || w.hasHappened(lookupFailed) || w.hasHappened(proxyLookedUp) || w.hasHappened(finishedLater) || len(op.page.compensations) > 0 {
		return
	}
	forgotten := w.hasHappened(restored) && len(op.page.history.Attempts)+len(op.page.history.Checks) == 0
	if live := w.findable(op); len(live) > 1 && !forgotten && op.page.verdict.Outcome != rules.Mismatch {
		fail("untrue: %s is %s, and never looked for its second effect", op.key, op.page.verdict.Outcome)
	}
}

// findable lists the live effects that a lookup knows for the operation's.
func (w *world) findable(op *operation) []*entry {
	return filter(w.liveOf(op.key), func(e *entry) bool {
		return e.account == w.account && e.order.Reference != "" && w.stored(e.order.Reference) == op.page.history.Revision().Reference && !w.isAnothers(op, e)
	})
}

// finish has the owner take the suggested step, or the next resort if that has been tried, until the operation closes.
func (w *world) finish(op *operation) {
	const mostRounds = 12
	var tried []rules.Action
	for range mostRounds {
		for _, p := range op.page.history.Proposals {
			signed := w.decide(op, p, approver, approve)
			if w.judge(); op.page.verdict.Proposals[p.ID].Decide.Reason != nil && !w.decide(op, p, second, approve) && !signed {
				w.decide(op, p, w.ownerOf(op), withdraw)
			}
			w.drain()
		}
		if op.page.verdict.State.Closed() {
			return
		}
		w.skipTo(op.page.verdict.Actions[op.page.verdict.Suggested].From)
		if w.judge(); w.ownerOf(op).ID == manager.ID {
			run(w.prepare(op, op.page, rules.ActionHandOver, support))
		}
		for _, action := range []rules.Action{op.page.verdict.Suggested, rules.ActionFinding, rules.ActionExclude} {
			if offered(op.page.verdict.Actions[action]) && (!slices.Contains(tried, action) || action == rules.ActionExclude) {
				tried = append(tried, action)
				run(w.prepare(op, op.page, action, w.ownerOf(op)))
				break
			}
		}
		if w.judge(); len(op.page.history.Proposals) == 0 {
			w.drain()
		}
	}
	fail("stuck: nobody could close %s, which is %s", op.key, op.page.verdict.State)
}

// listedByReference reports whether the inbox has grounds to expect the entry in a list by the present reference.
func (w *world) listedByReference(op *operation, e *entry) bool {
	return !w.reconfigured && !e.forgotten && e.maker == madeByInbox && e.order.Reference != "" && e.order.Reference == op.page.history.Revision().Reference &&
		slices.ContainsFunc(op.page.history.Attempts, func(a rules.Attempt) bool {
			return a.Reply != nil && a.Reply.Effect != nil && a.Reply.Effect.ID == e.id
		})
}

// readOnceMore is a person's check, or the watch after a failure that no event tells of. It reports whether the read worked.
func (w *world) readOnceMore(op *operation) bool {
	if live := w.liveOf(op.key); op.page.listedState == rules.Resolved && len(live) == 1 && live[0].maker != madeByHand && w.chance(50) {
		w.skip(3 * day)
		w.setStatus(live[0], rules.EffectFailed)
		w.note(failedSilently, live[0].id)
		w.events = nil
		return w.watch(op)
	}
	run(w.prepare(op, op.page, rules.ActionCheck, support))
	checks := op.page.history.Checks
	return checks[len(checks)-1].Succeeded()
}

// judgeLastCheck allows no lag: after a check of a provider at rest, the outcome is the ledger's.
func (w *world) judgeLastCheck(op *operation) {
	entries := w.entriesOf(op.key)
	if !w.contractOf(op.order.Undo).Lookup.Reliable || len(entries) == 0 || w.account != 0 {
		return
	}
	if w.finishAtProvider(); !w.readOnceMore(op) {
		return
	}
	// Under a new credential, a read may be of another account.
	readByID := w.readsByID && !w.hasHappened(changedRoute)
	if slices.ContainsFunc(entries, func(e *entry) bool { return e.gone && (e.undone || !readByID && !w.listedByReference(op, e)) }) {
		return
	}
	verdict, standing := &op.page.verdict, filter(w.findable(op), func(e *entry) bool { return !e.undone || e.survived })
	var wrong bool
	switch {
	case len(standing) > 1 || len(standing) == 1 && standing[0].differs:
		wrong = verdict.Outcome != rules.Mismatch
	case len(standing) == 1:
		wrong = verdict.Outcome != rules.Applied && verdict.Outcome != rules.Mismatch || verdict.State == rules.Compensated
	case len(w.liveOf(op.key)) == 0 && w.givesIDs:
		wrong = verdict.Outcome == rules.Applied || verdict.Outcome == rules.Pending || verdict.Outcome == rules.Mismatch
	}
	if wrong {
		fail("untrue: after a last check %s is %s and %s, with %d effects standing", op.key, verdict.State, verdict.Outcome, len(standing))
	}
}
