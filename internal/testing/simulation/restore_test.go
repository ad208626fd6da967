package simulation

import (
	"maps"
	"slices"
)

// A disk copy that is put back cannot be noticed. Only the check before each send stands against it,
// so the world does this where a reliable lookup shows all that was forgotten.

// backup is the world's own view of the inbox at the moment of the copy.
type backup struct {
	operations []operation
	sent       map[string]int
	reached    map[string]bool
	entries    int
	paused     bool
}

func (w *world) backUpOrRestore() bool {
	if w.backup == nil {
		w.backUp()
		return true
	}
	return w.restore()
}

func (w *world) backUp() {
	w.backup = &backup{sent: maps.Clone(w.sent), reached: maps.Clone(w.reached), entries: len(w.ledger), paused: w.paused}
	for _, op := range w.operations {
		w.backup.operations = append(w.backup.operations, *op)
	}
	w.use(w.desk.backUp)
}

func (w *world) lookupShowsAll() bool {
	lookup := w.contract.Lookup
	return lookup.Reliable && !lookup.SkipsFirst && !w.reconfigured && !w.behindProxy && !w.lowersReferences && len(w.stalled) == 0 &&
		!slices.ContainsFunc(w.operations, func(op *operation) bool {
			wanted := op.intent
			return op.parent != nil || len(op.payloads) > 1 || len(op.untold)+len(op.claims) > 0 || wanted.goesUnchecked || wanted.transferred ||
				wanted.reruns == whileStuck || wanted.reruns != noReruns && !w.listsPayment
		}) &&
		!slices.ContainsFunc(w.ledger, func(e *entry) bool {
			// A part that was refunded by hand is known only by when the customer asked, which is forgotten too.
			return e.maker != madeByHand && (e.order.Reference == "" || e.gone) || e.maker == madeByHand && e.differs
		}) &&
		!slices.ContainsFunc(w.inTransit, func(r request) bool { return r.order.Reference == "" })
}

func (w *world) restore() bool {
	if !w.lookupShowsAll() || w.paused != w.backup.paused {
		return false
	}
	w.skipTo(w.now().Add(pick(w, w.contract.Timeout+w.contract.Settle, 2*day)))
	w.note(restored)
	for _, e := range w.ledger[w.backup.entries:] {
		e.forgotten = true
	}
	for i, op := range w.operations {
		*op = w.backup.operations[i]
		op.claims, op.untold, op.proposals, op.stopped = nil, nil, nil, false
		op.intent.fixed = true
	}
	w.sent, w.reached, w.backup, w.wasRestored = w.backup.sent, w.backup.reached, nil, true
	w.use(w.desk.restore)
	return true
}
