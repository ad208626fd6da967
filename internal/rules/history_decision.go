package rules

import (
	"slices"
	"time"
)

// DecisionKind names something that was decided about an operation.
type DecisionKind string

// The kinds of decision.
const (
	DecidedDecline   DecisionKind = "decline"   // the request is not eligible
	DecidedReinstate DecisionKind = "reinstate" // an approver overrode that
	DecidedExclude   DecisionKind = "exclude"
	DecidedReopen    DecisionKind = "reopen"    // by a person, or by evidence against an exclusion
	DecidedResolve   DecisionKind = "resolve"   // a reopened operation was right after all
	DecidedRelease   DecisionKind = "release"   // a person has weighed what stopped it, and lets it go on
	DecidedStop      DecisionKind = "stop"      // a person's exclusion, repair or finding was refused, because the operation had changed
	DecidedOutlived  DecisionKind = "outlived"  // the operations in IDs were called off while this one waited beside them
	DecidedAbsent    DecisionKind = "absent"    // an approved finding that nothing is at the provider
	DecidedUnrelated DecisionKind = "unrelated" // the effects in IDs are no lookalikes
	DecidedSeparate  DecisionKind = "separate"  // the operations in IDs are other business
	DecidedAmount    DecisionKind = "amount"    // the revision may go out whatever its amount
	DecidedPolicy    DecisionKind = "policy"    // the policy version in IDs is overridden
	DecidedFlag      DecisionKind = "flag"      // a person says that the result is wrong
	DecidedDescribed DecisionKind = "described" // the revision is a person's account
)

// Decision is something that a person or the inbox decided, as opposed to observed.
type Decision struct {
	Seq  Seq          `json:"-"`
	At   time.Time    `json:"-"`
	Kind DecisionKind `json:"kind"`
	// IDs are what it is about. For an exclusion they are the live effects that were known.
	IDs      []string `json:"ids,omitempty"`
	Revision int      `json:"revision,omitempty"`
	Category Category `json:"category,omitempty"`
	// DuplicateOf is, for an exclusion, the id of the operation that pays this same request.
	DuplicateOf string `json:"duplicate_of,omitempty"`
	// ByEvidence is set for a reopening that no person chose.
	ByEvidence bool `json:"by_evidence,omitempty"`
	// ArrivedFor is, for a description, the destination that the operation had before.
	ArrivedFor string `json:"arrived_for,omitempty"`
	// Provable holds, for a description, the earlier attempts that are known to have been on its payment, oldest first.
	Provable []Seq `json:"provable,omitempty"`
	// Unfinished holds those whose answers, as its destination reads them, may be followed by an effect at any time.
	Unfinished []Seq `json:"unfinished,omitempty"`
}

// Category says why an operation was excluded.
type Category string

// The categories of exclusion.
const (
	SettledAnotherWay Category = "settled_another_way"
	DuplicateRequest  Category = "duplicate_request"
	Withdrawn         Category = "withdrawn"
	Test              Category = "test"
	Accepted          Category = "accepted"
	Other             Category = "other"
	// Apologised is nobody's to choose: a finished apology brings it about.
	Apologised Category = "apologised"
)

// Categories lists the categories that a person can choose.
func Categories() []Category {
	return []Category{SettledAnotherWay, DuplicateRequest, Withdrawn, Test, Accepted, Other}
}

func (h *History) lastDecision(kinds ...DecisionKind) (Decision, bool) {
	return last(h.Decisions, func(d Decision) bool { return slices.Contains(kinds, d.Kind) })
}

// ineligible outlasts a reopening by evidence: only an approver makes declined work sendable.
func (h *History) ineligible() bool {
	decision, _ := h.lastDecision(DecidedDecline, DecidedReinstate)
	return decision.Kind == DecidedDecline
}

// closure returns the newest decision that closed or reopened the operation.
func (h *History) closure() Decision {
	decision, _ := h.lastDecision(DecidedDecline, DecidedReinstate, DecidedExclude, DecidedReopen, DecidedResolve, DecidedFlag)
	return decision
}

// LastClosure is where a decision last closed or reopened the operation.
func (h *History) LastClosure() Seq { return h.closure().Seq }

// LastCategory is why that decision excluded it, if it did.
func (h *History) LastCategory() Category { return h.closure().Category }

func (d Decision) setsAside() bool { return d.Kind == DecidedDecline || d.Kind == DecidedExclude }

// contradicted reports whether an effect has appeared, finished or failed since the operation was set aside:
// one of its own, or that of the operation which it is a duplicate of.
func (a *assessment) contradicted() bool {
	closure := a.closure()
	if !closure.setsAside() {
		return false
	}
	meantToStay := closure.Category == Accepted || closure.Category == Apologised
	finished := !meantToStay && slices.ContainsFunc(a.standing, func(e KnownEffect) bool { return e.appliedSeq > closure.Seq })
	changed := !slices.Equal(closure.IDs, StandingIDs(a.effects)) || finished
	return changed && !a.compensated() || a.originalEndedUnpaid() || a.failedAfterAll() > closure.Seq
}

// paidOtherwise reports whether it was last excluded as settled another way. Only a person's reopening takes that word back.
func (a *assessment) paidOtherwise() bool {
	exclusion, _ := a.lastDecision(DecidedExclude)
	return exclusion.Category == SettledAnotherWay && !slices.ContainsFunc(a.Decisions, func(d Decision) bool {
		return d.Seq > exclusion.Seq && (d.Kind == DecidedReopen && !d.ByEvidence || d.Kind == DecidedReinstate)
	})
}

// setAside reports whether an exclusion or a decline still stands.
func (a *assessment) setAside() bool { return a.closure().setsAside() && !a.contradicted() }

// disputed reports whether a person must look at a result that would otherwise close the operation.
func (a *assessment) disputed() bool {
	if a.contradicted() || a.flagged() || a.failedAfterAll() != 0 || a.cameAfterUndo() {
		return true
	}
	closure := a.closure()
	if slices.ContainsFunc(a.standing, func(e KnownEffect) bool { return e.undoSeq > closure.Seq }) {
		// It is still there although it was removed, and nobody has accepted that.
		return true
	}
	if closure.Kind != DecidedReopen && closure.Kind != DecidedReinstate && closure.Kind != DecidedFlag {
		return false
	}
	// A result that came about after the reopening is new, and closes the operation as usual.
	return !a.resultSince(closure.Seq)
}

func (a *assessment) resultSince(seq Seq) bool {
	cleanup, _ := a.finishedCleanup()
	return cleanup.Seq > seq || slices.ContainsFunc(a.effects, func(e KnownEffect) bool {
		return e.Standing() && e.knownSince() > seq || e.undoSeq > seq
	})
}
