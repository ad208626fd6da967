package inbox

import (
	"slices"

	"recovery-inbox/internal/rules"
)

// Restart says where a request can go on from.
type Restart struct {
	// Step is the one that it is about, if it is about one.
	Step *Step
	// Safe is set only when the evidence shows that the step has had no effect, and it may still be sent.
	Safe   bool
	Advice string
}

// LastVerified returns the latest verified step, or nil. Steps before it may be unfinished.
func (r *RequestSteps) LastVerified() *Step {
	for _, step := range slices.Backward(r.Steps) {
		if step.Verified() {
			return step
		}
	}
	return nil
}

// Restart looks at the first step that is not resolved.
func (r *RequestSteps) Restart() Restart {
	if r.Cut {
		return Restart{Advice: "None can be named: the request has more steps than are listed."}
	}
	first := slices.IndexFunc(r.Steps, func(s *Step) bool { return !s.resolved() })
	restart := Restart{Advice: "Nothing to restart: every step that the inbox knows of is done."}
	before, later := r.Steps, []*Step(nil)
	if first >= 0 {
		restart, before, later = restartAt(r.Steps[first]), r.Steps[:first], r.Steps[first+1:]
	}
	if index := slices.IndexFunc(before, (*Step).OnlyReported); index >= 0 {
		restart.Advice += " “" + before[index].Label() + "” rests on the workflow's word alone."
	}
	if restart.Safe && slices.ContainsFunc(later, (*Step).mayHaveEffect) {
		restart.Advice += " A later step has happened, or may have: do not repeat it outside the inbox."
	}
	return restart
}

func (s *Step) mayHaveEffect() bool {
	return s.Arrived() && !s.Outcome.WithoutEffect()
}

func restartAt(step *Step) Restart {
	name := "“" + step.Label() + "”"
	restart := Restart{Step: step}
	switch {
	case !step.Arrived():
		restart.Advice = "None yet: " + name + " has not reached the inbox, which cannot tell whether it ran. " +
			"Have the workflow send or report it, or exclude the steps that wait for it."
	case step.State == rules.Compensated && step.Outcome == rules.Unknown:
		restart.Advice = "None: " + name + " was cancelled by its reference, and whether it ever happened is unknown."
	case step.State == rules.Compensated:
		restart.Advice = "None: " + name + " was undone."
	case step.State == rules.Declined:
		restart.Advice = "None: " + name + " was declined."
	case step.State == rules.Excluded && step.Outcome == rules.Unknown:
		restart.Advice = "None: " + name + " was excluded, and whether it happened is still unknown."
	case step.State == rules.Excluded:
		restart.Advice = "None: " + name + " was excluded. Reopen it to go on."
	case step.Outcome == rules.Unknown:
		restart.Advice = "None yet: " + name + " may already have happened. Settle it in the inbox, and do not repeat it elsewhere."
	case step.Outcome == rules.Pending:
		restart.Advice = "None yet: the provider has " + name + " and has not finished it."
	case step.mayHaveEffect():
		restart.Advice = "None yet: " + name + " went through, and a person must review the result."
	default:
		restart.Safe = true
		restart.Advice = "At " + name + ", from its page in the inbox. No attempt that the inbox knows of went through."
	}
	return restart
}
