package queue

import (
	"cmp"
	"slices"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// askedAs holds the actions whose proposals are of a more general kind.
var askedAs = map[rules.Action]rules.Action{
	rules.ActionApologise: rules.ActionCompensate, rules.ActionAccept: rules.ActionExclude, rules.ActionLink: rules.ActionExclude,
}

// whatHappened words an action's result from the evidence, never from what was hoped for.
func whatHappened(action rules.Action, by rules.Actor, result *inbox.Case) string {
	headline := result.Explanation().Headline
	asked := cmp.Or(askedAs[action], action)
	if slices.ContainsFunc(result.Proposals, func(p *models.Proposal) bool {
		return p.Status == models.ProposalPending && p.Ask.Kind == asked && !p.Ask.Question
	}) {
		return "An approver has been asked. Nothing is sent or changed until they agree."
	}
	switch action {
	case rules.ActionHandOver:
		if *result.OwnerID == by.ID {
			return "It is yours now."
		}
		return "It is " + result.OwnerName + "'s now."
	case rules.ActionNote:
		return "Your note was added."
	case rules.ActionCheck:
		check, _ := result.LastCheck()
		return check.Text()
	case rules.ActionRetry:
		if result.Verdict.WorkflowCalls {
			return "Released. The inbox sent nothing: rerun the workflow."
		}
		return "One call was tried. " + headline
	default:
		return "Its state is now “" + ui.StateLabel(result.Verdict.State) + "”. " + headline
	}
}
