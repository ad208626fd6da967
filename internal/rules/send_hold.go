package rules

import (
	"cmp"
	"slices"
	"time"
)

// askedAtMostBefore is how long before its arrival a request is taken to have been made, where nobody says.
const askedAtMostBefore = 7 * 24 * time.Hour

// HoldKind says what sort of thing on the payment holds a send.
type HoldKind string

// The kinds of hold.
const (
	HeldByLookalike HoldKind = "lookalike"
	HeldByTwin      HoldKind = "twin"
	HeldByUnknown   HoldKind = "unknown"
)

// Ground says why something on the payment may be this very request.
type Ground string

// The grounds.
const (
	NearReference  Ground = "near_reference"
	AttemptOpen    Ground = "attempt_open"
	SameAmount     Ground = "same_amount"
	MadeSinceAsked Ground = "made_since_asked"
	Unmeasured     Ground = "unmeasured" // its amount or its time is not known
	Repaired       Ground = "repaired"   // the two asked for the same until a person changed a payment or an amount
	Overpaid       Ground = "overpaid"
	LeftUnknown    Ground = "left_unknown"
	MaybeOnPayment Ground = "maybe_on_payment" // it is unknown, and names its payment by another kind of id
	CalledTheSame  Ground = "called_the_same"
	SameRequest    Ground = "same_request"
	ArrivedStuck   Ground = "arrived_stuck"
	KeyImprovised  Ground = "key_improvised"
	TwinsHeld      Ground = "twins_held"
)

// Hold is something else on the payment that may be this very request. Exactly one of Lookalike and Other is set.
type Hold struct {
	Kind      HoldKind
	Ground    Ground
	Lookalike *Effect
	Other     *Relative
}

// Name tells it from the operation's other holds.
func (h Hold) Name() string {
	if h.Lookalike != nil {
		return h.Lookalike.Name()
	}
	return h.Other.ID
}

// Name is its id, or else its print.
func (e Effect) Name() string { return cmp.Or(e.ID, e.Print) }

func (a *assessment) findHolds() []Hold {
	var holds []Hold
	for _, effect := range a.lookalikes {
		ground := a.likeness(effect.Amount, effect.CreatedAt)
		if effect.Near {
			ground = NearReference
		}
		if ground != "" {
			holds = append(holds, Hold{Kind: HeldByLookalike, Ground: ground, Lookalike: &effect})
		}
	}
	holding := map[string]bool{}
	add := func(other Relative, kind HoldKind, ground Ground) {
		if ground != "" && !a.waivedFor(DecidedSeparate, other.ID) {
			holding[other.ID], holds = true, append(holds, Hold{Kind: kind, Ground: ground, Other: new(other)})
		}
	}
	for _, other := range a.Relatives {
		kind, ground := a.holdBy(other)
		add(other, kind, ground)
	}
	for _, other := range a.Repaired {
		if !holding[other.ID] && !other.CalledSeparate && !a.meantApart(other.Provenance) && (a.sharesRequest(other) || other.MetStuck || a.requestRestsOn(other)) {
			add(other, HeldByTwin, Repaired)
		}
	}
	// The check before the send may yet tell the payments apart, and this rule then runs again.
	if a.Occasion != Browsing || !a.mayYetReadPayment() {
		for _, other := range a.MaybeRelatives {
			add(other, HeldByUnknown, MaybeOnPayment)
		}
	}
	return holds
}

// likeness says why a payment that no workflow's key vouches for may be this one, if it may.
func (a *assessment) likeness(amount *Amount, madeAt time.Time) Ground {
	own := a.revision.Amount
	switch {
	case own != nil && amount != nil && own.Minor == amount.Minor:
		return SameAmount
	case len(a.open) > 0:
		return AttemptOpen
	case own == nil || amount == nil || madeAt.IsZero():
		return Unmeasured
	case !madeAt.Before(a.askedSince()):
		return MadeSinceAsked
	}
	return ""
}

// askedSince is cut to the second, as providers cut the times of their effects.
func (h *History) askedSince() time.Time {
	if h.AskedAtGiven {
		return h.AskedAt.Truncate(time.Second)
	}
	return h.AskedAt.Add(-askedAtMostBefore).Truncate(time.Second)
}

func (a *assessment) holdBy(other Relative) (HoldKind, Ground) {
	if other.leftUnknown(a.now) {
		return HeldByUnknown, LeftUnknown
	}
	if other.CalledSeparate {
		return "", ""
	}
	if ground := a.twinship(other); ground != "" {
		return HeldByTwin, ground
	}
	if other.overpaid() && other.ID != a.Parent {
		return HeldByLookalike, Overpaid
	}
	// A replacement is known to be for its own request, and so can be mistaken only for that amount.
	if other.KeyImprovised && other.pays() && other.ID != a.Parent && (other.Parent == "" || a.mayBeEqual(other)) {
		return HeldByLookalike, a.likeness(a.amountOf(other), other.PaidAt)
	}
	return "", ""
}

// twinship says why an equal operation may be this request under another key. Two equal refunds can both be right.
func (a *assessment) twinship(other Relative) Ground {
	lifted := a.meantApart(other.Provenance)
	switch {
	case other.Counts() && (a.DuplicateOf == other.ID || other.DuplicateOf != "" && other.DuplicateOf == a.ID):
		return CalledTheSame
	case !a.isTwin(other) && other.Counts() && a.requestRestsOn(other):
		return CalledTheSame
	case !a.isTwin(other) && a.wasTwin(other) && !lifted && (a.sharesRequest(other) || other.MetStuck):
		return Repaired
	case !a.isTwin(other):
		return ""
	case !lifted && (a.sharesRequest(other) || a.requestRestsOnAnother()):
		return SameRequest
	case !lifted && other.MetStuck:
		return ArrivedStuck
	case a.KeyImprovised:
		return KeyImprovised
	case a.contract.HoldsTwins:
		return TwinsHeld
	}
	return ""
}

func (p Provenance) sharesRequest(other Relative) bool {
	return p.RequestID != "" && p.RequestID == other.RequestID
}

// requestRestsOnAnother reports whether an earlier run of this request is held or was called a duplicate.
// Whichever twin pays may then be paying this request, under another's id.
func (a *assessment) requestRestsOnAnother() bool { return len(a.restingRuns) > 0 }

// requestRestsOn reports whether an earlier run of this request was called the other's duplicate, whatever the other's amount.
func (a *assessment) requestRestsOn(other Relative) bool { return len(a.restingOn[other.ID]) > 0 }

func (r Relative) rests() bool { return r.Held || r.Duplicate }

func (a *assessment) findRestingRuns() {
	for _, r := range a.Relatives {
		if r.rests() && a.isRerunOf(r) {
			a.noteRestingRun(r)
		}
	}
}

func (a *assessment) noteRestingRun(run Relative) {
	if a.restingRuns = append(a.restingRuns, run.ID); run.Duplicate {
		put(&a.restingOn, run.DuplicateOf, append(a.restingOn[run.DuplicateOf], run.ID))
	}
}

func (a *assessment) isRerunOf(r Relative) bool {
	return a.sharesRequest(r) && a.mayBeEqual(r) && !a.meantApart(r.Provenance)
}

func (a *assessment) lookalikeHolds() bool {
	return slices.ContainsFunc(a.holds, func(h Hold) bool { return h.Lookalike != nil })
}

func (a *assessment) noLookalike() Permission {
	if a.lookalikeHolds() {
		return blocked(HasLookalike, LookalikeOnPayment)
	}
	return Permission{}
}

func (a *assessment) noRelativeHolds() Permission {
	for _, hold := range a.holds {
		if hold.Other != nil {
			return blocked(HasRelative, HeldBy{hold.Other.Key, hold.Ground})
		}
	}
	return Permission{}
}

// openHolds leaves them out where there is no send left to hold.
func (a *assessment) openHolds(state State) []Hold {
	if state.Closed() || state == InFlight || a.hasResult() {
		return nil
	}
	return a.holds
}

// hasResult reports whether an effect stands or was undone, so that nothing more will be sent.
func (a *assessment) hasResult() bool { return len(a.standing) > 0 || a.compensated() }

func (a *assessment) held(state State) bool { return state == InReview && len(a.openHolds(state)) > 0 }

// waitsOnHold reports whether the answer to its holds is all that keeps it in review, short of an approval.
func (a *assessment) waitsOnHold(state State) bool {
	return state == InReview && len(a.holds) > 0 && a.outcome.WithoutEffect() &&
		len(a.obstaclesBut(HasLookalike, HasRelative, AboveLimit, PolicyChanged, StepWaiting, IsPaused, WorkflowCalls)) == 0
}

// asksAboutHold spares the approvers a question about what a person has stopped.
func (a *assessment) asksAboutHold(state State) bool {
	return a.waitsOnHold(state) && !a.stoppedByPerson()
}

// separation is the answer "separate" to all that holds it now. It lifts nothing else.
func (a *assessment) separation() Ask {
	ask := Ask{Kind: ActionRetry, Separates: true, Send: !a.Claimed && a.contract.Configured}
	for _, hold := range a.holds {
		if hold.Lookalike != nil {
			ask.Unrelated = append(ask.Unrelated, hold.Name())
		} else {
			ask.Waivers.Separate = append(ask.Waivers.Separate, Neighbour{hold.Other.ID, hold.Other.Key})
		}
	}
	return ask
}

func (a *assessment) questionLapsed(p Proposal) Reason {
	state, _ := a.state()
	switch {
	case len(a.openHolds(state)) == 0:
		return HoldEnded
	case state == AwaitingApproval:
		return ProposedInstead
	case !a.asksAboutHold(state):
		return OtherObstacle
	case !p.Ask.separatesAll(a.holds):
		return MoreHolds
	}
	return nil
}

func (ask Ask) separatesAll(holds []Hold) bool {
	named := setOf(ask.Unrelated)
	for _, other := range ask.Waivers.Separate {
		put(&named, other.ID, true)
	}
	return !slices.ContainsFunc(holds, func(h Hold) bool { return !named[h.Name()] })
}
