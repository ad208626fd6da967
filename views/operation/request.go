package operation

import (
	"net/url"
	"slices"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

const (
	// stepsNamed is how many steps an operation's page shows around its own.
	stepsNamed = 7
	// requestRefreshSeconds is how often a request's page brings itself up to date.
	requestRefreshSeconds = 10
)

// stepLook is a step at a glance. The words say what the mark shows.
type stepLook struct {
	mark, words string
	tone        ui.Tone
}

func lookOf(step *inbox.Step) stepLook {
	switch {
	case !step.Arrived():
		return stepLook{"·", "not arrived", ui.ToneNeutral}
	case step.Verified():
		return stepLook{"✓", "verified", ui.ToneSuccess}
	case step.OnlyReported():
		return stepLook{"~", "only reported", ui.ToneInfo}
	case step.Outcome == rules.Unknown:
		return stepLook{"?", "unknown", ui.ToneUnknown}
	case step.EndedWithoutEffect():
		return stepLook{"✕", "ended, and not done", ui.ToneDanger}
	case step.State.NeedsPerson():
		return stepLook{"!", "with a person", ui.ToneWarning}
	case step.State.Closed():
		return stepLook{"–", "set aside", ui.ToneNeutral}
	}
	return stepLook{"·", "waiting", ui.ToneNeutral}
}

// stepTally is "2 verified · 1 unknown".
func stepTally(steps []*inbox.Step) string {
	var order []string
	counts := map[string]int{}
	for _, step := range steps {
		words := lookOf(step).words
		if counts[words]++; counts[words] == 1 {
			order = append(order, words)
		}
	}
	for i, words := range order {
		order[i] = ui.Counted(counts[words], "step") + " " + words
	}
	return ui.Joined(order...)
}

// stepsAround returns the step with the key and its nearest neighbours.
func stepsAround(steps []*inbox.Step, key string) []*inbox.Step {
	own := slices.IndexFunc(steps, func(s *inbox.Step) bool { return s.Key == key })
	first := max(0, min(own-stepsNamed/2, len(steps)-stepsNamed))
	return steps[first:min(len(steps), first+stepsNamed)]
}

// afterText names at most a few earlier steps, since each of a hundred may name all before it.
func afterText(step *inbox.Step) string {
	switch len(step.After) {
	case 0:
		return ""
	case 1:
		return "after " + step.After[0].Label()
	case 2:
		return "after " + step.After[0].Label() + " and " + step.After[1].Label()
	}
	return "after " + ui.Counted(len(step.After), "step")
}

func missingSteps(request *inbox.RequestSteps) int {
	return len(slices.DeleteFunc(slices.Clone(request.Steps), (*inbox.Step).Arrived))
}

func restartTone(restart inbox.Restart) ui.Tone {
	switch {
	case restart.Safe || restart.Step == nil:
		return ui.ToneInfo
	case restart.Step.Arrived() && restart.Step.Outcome == rules.Unknown:
		return ui.ToneUnknown
	}
	return ui.ToneWarning
}

func offerPath(operation models.Operation, offer rules.Offer) string {
	return operation.Path() + "/compensation?" + url.Values{"choice": {offerValue(offer)}}.Encode()
}
