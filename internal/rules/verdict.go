package rules

import (
	"slices"
	"time"
)

// Verdict is the rules' whole answer for one operation, one actor and one moment.
type Verdict struct {
	Outcome Outcome
	State   State
	// Version changes whenever something does that a person's decision rests on.
	Version string
	// Basis is the part of that to which a proposal is bound.
	Basis string

	Effects    []KnownEffect
	Lookalikes []Effect
	// OpenUnmarked is set while a call that is not known to have carried a reference is open, so that a lookalike may be its effect.
	OpenUnmarked bool
	// Holds lists what else on the payment stands against a send. Held is set when that is why it is in review.
	Holds []Hold
	Held  bool
	// Separation is the answer "separate" to those holds, and AsksAboutHold says that the approvers should be asked for it.
	Separation    Ask
	AsksAboutHold bool
	// Twins holds the ids of the equal operations on the payment, whether or not they hold this one.
	Twins []string
	// Anchors says whose change must have the rules asked again.
	Anchors Anchors
	// OtherCurrency is set when the request names another currency than the payment's.
	OtherCurrency bool
	// Contradicted is set when evidence has overturned an exclusion or a decline.
	Contradicted bool
	// PaidOtherwise is set while a person's word stands that it was settled another way.
	PaidOtherwise bool
	// Wrong is set while a mismatch or a flagged result stands. Strategy says how one was closed.
	Wrong    bool
	Strategy Strategy
	// Owed is set when a wrong effect was undone, and the one that was asked for has not been made.
	Owed bool
	// Unfinished lists its compensations of which more must be done or found out. Undoing is set if one of them is to undo it.
	Unfinished []Followup
	Undoing    bool
	// ProtectedUntil is the last moment at which a resend is safe under the saved key.
	// It is zero unless an attempt is open and the key holds now.
	ProtectedUntil time.Time
	// UnknownFrom is when the operation counts as left unknown for others on its payment. Zero is never.
	UnknownFrom time.Time

	// Question is what is still to be found out or decided, if anything.
	Question Reason
	Evidence Evidence
	// Suggested is the one action to recommend, whoever is looking. It is empty when there is none.
	Suggested Action
	// AsksToSend is set when that is Retry, and needs an approver.
	AsksToSend bool
	Actions    map[Action]Permission
	Offers     []Offer
	// Wait says whether the actor may put the operation off until a date, or end such a wait.
	Wait Permission
	// Proposals holds the standing of each proposal that was pending, by id.
	Proposals map[string]Standing

	// Send says whether an attempt may be committed at this very moment.
	Send Permission
	// ChecksFirst is set when the next send or claim must start with a check.
	ChecksFirst bool
	// WorkflowCalls is set when the inbox cannot make the call, so that Retry only clears the way for the next claim.
	WorkflowCalls bool
	// Stopped is set while only a person can release it: a proposal was not approved, or there is a Doubt to weigh.
	Stopped bool
	Doubt   Reason
	// DoubtsPrint changes with each new doubt, also one of the same kind.
	DoubtsPrint string
	// Outlived holds the ids of the twins whose end is a new Doubt. It must be recorded, since they no longer show it.
	Outlived []string
	// CalledOff is set when its not paying may be somebody's wish.
	CalledOff bool
	// HandsOver is set when, from now on, only a person sends it.
	HandsOver bool
	// Claim says the same of a call that a workflow would make itself. ClaimHeld is set while one is out.
	Claim     Permission
	ClaimHeld bool
	// Waivers is what an approver must agree to before a send.
	Waivers Waivers
	// KeySpent is set when the next send needs a new revision.
	KeySpent bool
	// Describes is set when a revision would only say what a workflow probably sent, so that a check can look for it.
	Describes bool
	// NeedsProviderWord is set when a finding of absence must quote the provider.
	NeedsProviderWord bool

	// Next is what the inbox will do by itself.
	Next Plan
	// StoppedAtLimit is set when it is in review because its automatic sends have run out.
	StoppedAtLimit bool
	// WakeAt is when to ask the rules again although nothing has happened. Zero is never.
	WakeAt time.Time
}

// Evaluate applies every rule to an operation's history.
func Evaluate(h History, c Contract, actor Actor, now time.Time) Verdict {
	a := assess(h, c, now)
	state, question := a.state()
	_, undoing := a.undoUnderWay()
	next := a.plan(state)
	a.verdict = Verdict{
		Outcome:           a.outcome,
		State:             state,
		Version:           a.version(state),
		Basis:             a.basis,
		Effects:           a.effects,
		Lookalikes:        a.lookalikes,
		OpenUnmarked:      slices.ContainsFunc(a.open, func(t Attempt) bool { return t.Reference == "" }),
		Holds:             a.openHolds(state),
		Held:              a.held(state),
		Separation:        a.separation(),
		AsksAboutHold:     a.asksAboutHold(state),
		Twins:             a.twins(),
		Anchors:           a.anchors(state),
		OtherCurrency:     a.otherCurrency(),
		ChecksFirst:       a.checksFirst(),
		WorkflowCalls:     a.workflowCalls(),
		Stopped:           a.isStopped(),
		Doubt:             a.openDoubt(state),
		DoubtsPrint:       a.doubtsPrint,
		Outlived:          a.outlivedTwins(),
		CalledOff:         a.calledOff(),
		HandsOver:         a.handsOver(state),
		Contradicted:      a.contradicted(),
		PaidOtherwise:     a.paidOtherwise(),
		Wrong:             a.wrong(),
		Owed:              a.owed(),
		Unfinished:        a.unfinishedFollowups(),
		Undoing:           undoing,
		Strategy:          a.strategy(state),
		ProtectedUntil:    a.protectedUntil(),
		UnknownFrom:       a.unknownFrom(),
		Question:          question,
		Evidence:          Evidence{assessed: a},
		Suggested:         a.suggest(state),
		Actions:           a.permissions(state, actor),
		Wait:              a.mayWait(state, actor),
		Offers:            a.offersFor(actor),
		Proposals:         a.standings(actor),
		Send:              a.maySend(actor),
		Claim:             a.mayClaim(),
		ClaimHeld:         a.claimHeld(),
		Waivers:           a.waivers(),
		KeySpent:          a.keySpent(),
		Describes:         a.vague(),
		NeedsProviderWord: a.mayFinishLater(),
		Next:              next,
		StoppedAtLimit:    a.stoppedAtLimit(state),
		WakeAt:            a.wakeAt(state, next),
	}
	a.verdict.AsksToSend = a.verdict.Suggested == ActionRetry && a.mayRetry().Mode == Proposes
	return a.verdict
}

// assessment holds what follows from a history, worked out once for all the rules.
type assessment struct {
	History
	index
	contract Contract
	now      time.Time

	revision      Revision
	effects       []KnownEffect
	standing      []KnownEffect
	undoneEffects []KnownEffect
	lookalikes    []Effect
	// open holds the attempts that nothing has settled, including one that is still out.
	open    []Attempt
	outcome Outcome
	basis   string
	// restingRuns holds the ids of this request's other runs that are held or duplicates, and restingOn the duplicates by their original.
	restingRuns []string
	restingOn   map[string][]string
	holds       []Hold
	doubts      []doubt
	doubtsPrint string
	// amountDoubt says why the amount needs an approver, if it does.
	amountDoubt Reason
	obstacles   []Permission
	offers      []Offer
	verdict     Verdict
}

// assess works in order: each step may use those before it.
func assess(h History, c Contract, now time.Time) *assessment {
	a := &assessment{History: h, contract: c, now: now, revision: h.Revision()}
	if h.Apology {
		// It needs no connection, so it is a task even where its destination is not configured.
		a.contract.Configured, a.contract.Manual = true, true
	}
	a.buildIndex()
	a.effects = a.knownEffects()
	a.undoneEffects = filter(a.effects, func(e KnownEffect) bool { return e.Undone })
	a.standing = filter(a.effects, KnownEffect.Standing)
	a.lookalikes = a.knownLookalikes()
	a.open = a.openAttempts()
	a.outcome = a.deriveOutcome()
	a.basis = a.basisAt(a.outcome)
	a.findRestingRuns()
	a.holds = a.findHolds()
	a.doubts = a.findDoubts()
	a.doubtsPrint = a.printOfDoubts()
	a.amountDoubt = a.doubtAmount()
	if h.Erased {
		// Only from here on, so that what was known stays as the evidence has it.
		a.contract = a.contract.withoutPayload()
	}
	a.obstacles = a.findObstacles()
	a.offers = a.offersOnTheirMerits()
	return a
}
