package simulation

import (
	"slices"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

// judgeSentence holds what the customer would be told against the ledger, and against what people have decided.
func (w *world) judgeSentence(op *operation, before *page) {
	if op.parent != nil || op.page.version == before.version && op.page.history.DuplicateOf == "" {
		return
	}
	verdict, ending := &op.page.verdict, closure(&op.page.history, 0)
	told := wording.Tell(*verdict, func(string) int { return 2 })
	untrueIf := func(broken bool, why string) {
		if broken {
			fail("untrue: the customer of %s is told %q, although %s", op.key, told, why)
		}
	}
	duplicate := verdict.State == rules.Excluded && ending.Category == rules.DuplicateRequest
	standing := filter(verdict.Effects, rules.KnownEffect.Standing)
	// A duplicate speaks of its original, as that was last saved.
	payer, state, outcome := op, verdict.State, verdict.Outcome
	original := slices.IndexFunc(w.operations, func(o *operation) bool { return o.exists && o.page.history.ID == ending.DuplicateOf })
	if duplicate && original >= 0 && len(standing) == 0 {
		payer = w.operations[original]
		state, outcome = payer.page.listedState, payer.page.listedOutcome
	}
	hasBeen := func(of *operation, status rules.EffectStatus) bool {
		return slices.ContainsFunc(w.entriesOf(of.key), func(e *entry) bool { return slices.Contains(e.statuses, status) })
	}
	switch told.News {
	case "":
		untrueIf(true, "there is always something to say")
	case wording.Issued, wording.IssuedWithApology, wording.WrongAmount:
		untrueIf(len(standing) != 1 || standing[0].Source == rules.FromReport, "the provider has not shown one refund that stands")
		untrueIf(!hasBeen(op, rules.EffectApplied), "the ledger never had a finished refund")
	case wording.IssuedOnRecord:
		untrueIf(!hasBeen(payer, rules.EffectApplied), "the ledger never had a finished refund")
		untrueIf(outcome != rules.Applied || state == rules.Compensated, "no refund stands")
	case wording.Processing, wording.ProcessingOnRecord, wording.NeedsBankDetails, wording.NeedsCustomer:
		untrueIf(!hasBeen(payer, rules.EffectPending) || outcome != rules.Pending, "no refund is pending")
	case wording.NotIssued, wording.StillOpen, wording.Failed, wording.Disputed, wording.NotEligible, wording.WrongUndoneOwed, wording.Cancelled, wording.TakenBack:
		untrueIf(w.overlooked(op) != nil, "the ledger has a refund that stands")
		untrueIf(verdict.PaidOtherwise, "it was settled another way")
		untrueIf(duplicate && told.News != wording.StillOpen, "it is a duplicate")
		untrueIf(told.News == wording.StillOpen && state.Closed(), "it is closed")
		untrueIf(told.News == wording.NotIssued && !verdict.State.Closed(), "nobody has decided against it")
	case wording.WrongUndoneReplaced:
		untrueIf(!slices.ContainsFunc(w.operations, func(c *operation) bool {
			return c.parent == op && c.asked.Name == rules.ReplacementName && hasBeen(c, rules.EffectApplied)
		}), "the ledger has no replacement")
	case wording.Confirming, wording.OtherSeen, wording.OtherRequest, wording.Problem:
		untrueIf(state.Closed(), "nobody is looking into it any more")
	case wording.SeveralRefunds:
		untrueIf(len(w.entriesOf(op.key)) < 2, "the ledger has no two refunds")
	default:
	}
	untrueIf(!told.MadeAt.IsZero() && !slices.ContainsFunc(w.entriesOf(op.key), func(e *entry) bool { return e.madeAt.Equal(told.MadeAt) }), "nothing was made then")
}
