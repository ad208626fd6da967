package simulation

import (
	"slices"
	"time"

	"recovery-inbox/internal/rules"
)

// A safeguard that cries wolf gets switched off, so every hold must have one of the causes that the manual lists.

func (w *world) judgeHolds(op *operation) {
	for _, hold := range op.page.verdict.Holds {
		var caused bool
		if hold.Lookalike != nil {
			caused = w.lookalikeMayHold(op, w.entry(hold.Lookalike.ID))
		} else {
			caused = w.operationMayHold(op, w.operation(hold.Other.Key))
		}
		if !caused {
			fail("needless: %s is held by %s, as %s", op.key, hold.Name(), hold.Ground)
		}
	}
	if verdict := &op.page.verdict; verdict.Held && !op.wasHeld {
		w.note(heldBy[verdict.Holds[0].Kind], op.key)
	}
	op.wasHeld = op.page.verdict.Held
}

func (w *world) lookalikeMayHold(op *operation, e *entry) bool {
	if w.isAnothers(op, e) {
		return false
	}
	shown := w.effect(e)
	near := w.lowersReferences && slices.ContainsFunc(op.payloads, func(o order) bool { return o.Reference != "" && o.Reference == e.order.Reference })
	return near || op.resembles(shown.Amount, shown.CreatedAt)
}

// isAnothers reports whether the page of another operation on the payment has the entry for its effect.
func (w *world) isAnothers(op *operation, e *entry) bool {
	return slices.ContainsFunc(w.operations, func(other *operation) bool {
		return other != op && other.page.payment == op.page.payment && slices.ContainsFunc(other.page.verdict.Effects, func(k rules.KnownEffect) bool { return k.ID == e.id })
	})
}

func (op *operation) amount() *rules.Amount { return op.page.history.Revision().Amount }

func (op *operation) resembles(amount *rules.Amount, madeAt time.Time) bool {
	asked := op.askedAt
	if asked.IsZero() {
		asked = start.Add(-7 * day)
	}
	// Beside an undone effect, the outcome does not show that a call is open.
	own, verdict := op.amount(), &op.page.verdict
	return verdict.Outcome == rules.Unknown || slices.ContainsFunc(verdict.Effects, func(e rules.KnownEffect) bool { return e.Undone }) ||
		own == nil || amount == nil || madeAt.IsZero() || own.Minor == amount.Minor || !madeAt.Before(asked)
}

func (w *world) operationMayHold(op, other *operation) bool {
	theirs := &other.page
	lapsed := theirs.listedState == rules.InFlight && (theirs.verdict.State != rules.InFlight || len(theirs.history.Attempts) > 1)
	if leftUnknown(theirs) || lapsed && theirs.listedOutcome == rules.Unknown {
		return true
	}
	live := theirs.listedState != rules.Compensated && !theirs.listedOutcome.WithoutEffect() && theirs.listedOutcome != rules.Unknown
	pays := live || theirs.listedState == rules.InFlight || theirs.excludedAsPaid()
	counts := pays || theirs.listedState == rules.AwaitingApproval
	settledByHand := slices.ContainsFunc(theirs.history.Decisions, func(d rules.Decision) bool { return d.Category == rules.SettledAnotherWay })
	repaired := (len(theirs.history.Revisions)+len(op.page.history.Revisions) > 2 || settledByHand) && slices.ContainsFunc(op.payloads, func(own order) bool {
		return slices.ContainsFunc(other.payloads, func(o order) bool { return o.Amount == own.Amount })
	})
	calledTheSame := slices.ContainsFunc(w.operations, func(run *operation) bool {
		return op.request != "" && run.request == op.request && run.page.history.DuplicateOf == theirs.history.ID
	})
	equal := counts && op.amount() != nil && other.amount() != nil && op.amount().Minor == other.amount().Minor
	switch {
	case live && theirs.listedOutcome == rules.Mismatch:
		return true
	case other.byAgent && pays && op.resembles(other.amount(), start):
		return true
	case counts && (op.page.history.DuplicateOf == theirs.history.ID || theirs.history.DuplicateOf == op.page.history.ID):
		return true
	case calledTheSame && (counts || repaired):
		return true
	case !equal && !repaired:
		return false
	case op.byAgent || other.parent != nil || w.contract.HoldsTwins:
		return true
	}
	twoSteps := op.execution != "" && op.execution == other.execution && op.step != "" && other.step != "" && op.step != other.step
	lifted := twoSteps || op.after == other || other.after == op || op.separate || other.separate
	restsOnAnother := slices.ContainsFunc(w.operations, func(run *operation) bool {
		duplicate := run.page.listedState == rules.Excluded && closure(&run.page.history, 0).Category == rules.DuplicateRequest
		return run != op && run.request == op.request && (duplicate || run.page.listedState == rules.InReview)
	})
	return !lifted && (op.request != "" && (op.request == other.request || restsOnAnother) || slices.Contains(op.metStuck, other) || slices.Contains(other.metStuck, op))
}

func (p *page) excludedAsPaid() bool {
	last := closure(&p.history, 0)
	for last.ByEvidence || last.Kind == rules.DecidedResolve || last.Kind == rules.DecidedFlag {
		last = closure(&p.history, last.Seq)
	}
	return last.Category == rules.SettledAnotherWay
}

// judgeDuplicate demands that no request rests on an operation which will not pay it.
func (w *world) judgeDuplicate(op *operation) {
	id := closure(&op.page.history, 0).DuplicateOf
	if id == "" || op.page.verdict.State != rules.Excluded {
		return
	}
	original := &w.operations[slices.IndexFunc(w.operations, func(o *operation) bool { return o.page.history.ID == id })].page
	failed := len(original.verdict.Effects) > 0 && original.listedState == rules.InReview && original.verdict.State == rules.InReview
	if original.listedOutcome.WithoutEffect() && !original.excludedAsPaid() && (original.listedState.Closed() || failed) {
		fail("lost: %s stays a duplicate of %s, which is %s and unpaid", op.key, original.history.Key, original.listedState)
	}
}

// noteStops sees for itself when a proposal has ended without an approval.
func (w *world) noteStops(op *operation) {
	for id, seen := range op.proposals {
		if standing, listed := op.page.verdict.Proposals[id]; seen.ended || listed && standing.Lapsed == nil {
			continue
		}
		seen.ended = true
		if !seen.ask.Question && !seen.raced && !w.raced && op.approvals == 0 && seen.triedBy == 0 && len(op.page.verdict.Effects) == 0 {
			op.stopped = true
		}
	}
}
