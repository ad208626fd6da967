package rules

import (
	"slices"
)

// Strategy is the way in which a wrong result was closed.
type Strategy string

// The strategies.
const (
	StrategyCorrect   Strategy = "correct"   // a compensation undid what was wrong
	StrategyApologise Strategy = "apologise" // it stays, and a person has told the customer
	StrategyAccept    Strategy = "accept"    // it stays
)

// ApologyName names the task that every destination has. No configured name can hold a dot.
const ApologyName = "built-in.apology"

// Apology is the task that closes a wrong result. A manual compensation named apologise lends it its title and approvers.
func (c Contract) Apology() Compensation {
	apology, _ := last(c.Compensations, Compensation.isApology)
	apology.Name, apology.Manual = ApologyName, true
	return apology
}

func (c Compensation) isApology() bool { return c.Name == "apologise" && c.Manual && !c.Undoes }

// flag returns a person's word that the result is wrong, unless it was taken back.
func (a *assessment) flag() (Decision, bool) {
	decision, _ := a.lastDecision(DecidedFlag, DecidedResolve)
	return decision, decision.Kind == DecidedFlag
}

// flagged reports whether the result that was flagged is still the one that stands.
// An effect without an id can come to light again as if new, so none is taken for new unless one has ended.
func (a *assessment) flagged() bool {
	flag, ok := a.flag()
	oneEnded := slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return !e.Live() || e.Undone })
	return ok && slices.ContainsFunc(a.standing, func(e KnownEffect) bool { return !oneEnded || e.knownSince() < flag.Seq })
}

func (a *assessment) wrong() bool { return a.outcome == Mismatch && !a.compensated() || a.flagged() }

func (a *assessment) strategy(state State) Strategy {
	switch {
	case state == Excluded && a.closure().Category == Apologised:
		return StrategyApologise
	case state == Excluded && a.wrong():
		return StrategyAccept
	case state != Resolved && state != Compensated || !slices.ContainsFunc(a.effects, func(e KnownEffect) bool { return e.Undone }):
		return ""
	}
	made := filter(a.effects, KnownEffect.tookEffect)
	if _, flagged := a.flag(); flagged || len(made) > 1 || len(made[0].Differs) > 0 {
		return StrategyCorrect
	}
	return ""
}

// FlagsOnReopening reports whether to reopen in this state is to say that the result is wrong. A task has no result but a person's word.
func (c Contract) FlagsOnReopening(state State) bool { return state == Resolved && !c.Manual }

func (a *assessment) mayApologise() Permission {
	if out, ok := a.obstacle(AttemptOut); ok {
		return out
	}
	asked := a.isAsked(func(ask Ask) bool { return ask.Compensation.Name == ApologyName })
	if asked || slices.ContainsFunc(a.Followups, func(f Followup) bool { return f.Name == ApologyName && !f.State.Closed() }) {
		return blocked(Proposed, ApologyAsked)
	}
	if a.hasOtherProposal() {
		return blocked(Proposed, AlreadyProposed)
	}
	return proposes(CorrectOrApologise)
}
