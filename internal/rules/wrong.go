package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	apology, _ := last(c.Compensations, func(o Compensation) bool { return o.Name == "apologise" && o.Manual && !o.Undoes })
	apology.Name, apology.Title, apology.Manual = ApologyName, cmp.Or(apology.Title, "Apologise to the customer"), true
	return apology
}

// forOperation makes an apology a task even where its destination is not configured: it needs no connection.
func (c Contract) forOperation(h History) Contract {
	if h.isCompensation() && strings.Contains(h.Key, ":"+ApologyName+":") {
		c.Configured, c.Manual, c.Noun = true, true, "task"
	}
	return c
}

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

func (a *assessment) mayFlag(state State) Permission {
	return onlyIf(state == Resolved && !a.contract.Manual,
		allowed("It opens again, to be corrected, apologised for or accepted. Nothing is sent."), "Only a resolved operation can be flagged.")
}

func (a *assessment) mayApologise() Permission {
	if !a.wrong() {
		return blocked(Irrelevant, "The result is not known to be wrong.", "")
	}
	asked := a.isAsked(func(ask Ask) bool { return ask.Compensation.Name == ApologyName })
	if asked || slices.ContainsFunc(a.Followups, func(f Followup) bool { return f.Name == ApologyName && !f.State.Closed() }) {
		return blocked(Proposed, "An apology has already been asked for.", "The operation closes when that task is done.")
	}
	return proposes("The result stays. A person tells the customer and records the evidence, and then it closes.")
}

func (a *assessment) mayAccept() Permission {
	answer := allowed("The result stays, and the operation closes as excluded.")
	answer.Mode = a.mayExclude().Mode
	return onlyIf(a.wrong(), answer, "The result is not known to be wrong.")
}

// explainWrong adds what people said and did about a wrong result to what the evidence shows.
func (a *assessment) explainWrong(e *Explanation, state State) {
	if a.flagged() && a.outcome != Mismatch {
		e.Headline = fmt.Sprintf("Flagged as wrong: the %s was made, and a person says that the result is not right.", a.noun())
		e.ForCustomer = a.problemFound()
	}
	var closing string
	switch a.strategy(state) {
	case StrategyCorrect:
		closing = "A wrong result was corrected by a compensation."
	case StrategyApologise:
		closing = "It was closed with an apology, and the result was not corrected."
		e.ForCustomer = fmt.Sprintf("Your %s did not go as it should have, and we are sorry.", a.noun())
	case StrategyAccept:
		closing = "It was accepted as it is, and the result was not corrected."
		e.ForCustomer = fmt.Sprintf("Your %s did not go as it should have, and stays as it was made.", a.noun())
	}
	e.Detail = strings.TrimSpace(e.Detail + " " + closing)
}
