package queue

import (
	"slices"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// whatHappened words an action's result from the evidence, never from what was hoped for.
func whatHappened(c echo.Context, action rules.Action, result *inbox.Case) string {
	headline := result.Explanation().Headline
	if slices.ContainsFunc(result.Proposals, func(p *models.Proposal) bool {
		asked := p.Ask.Kind == action || action == rules.ActionLink && p.Ask.Kind == rules.ActionExclude
		return asked && p.Status == models.ProposalPending && !p.Ask.Question
	}) {
		return "An approver has been asked. Nothing is sent or changed until they agree."
	}
	switch action {
	case rules.ActionHandOver:
		if *result.OwnerID == web.Actor(c).ID {
			return "It is yours now."
		}
		return "It is " + result.OwnerName + "'s now."
	case rules.ActionNote:
		return "Your note was added."
	case rules.ActionCheck:
		check, _ := result.LastCheck()
		return check.Text()
	case rules.ActionRetry:
		if separates(c) {
			break
		}
		if result.Verdict.WorkflowCalls {
			return "Released. The inbox sent nothing: rerun the workflow."
		}
		return "One call was tried. " + headline
	default:
	}
	return "Its state is now “" + ui.StateLabel(result.Verdict.State) + "”. " + headline
}
