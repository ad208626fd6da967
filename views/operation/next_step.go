package operation

import (
	"context"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// step is what moves an operation on: one of the rules' actions, an errand, or with neither a wait.
type step struct {
	words  string
	action rules.Action
	errand models.Errand
}

// errandFixAccess is not stored: it is the wait of a send whose check keeps being refused.
const errandFixAccess models.Errand = "fix_access"

const askToSend = "Ask to send"

var errandWords = map[models.Errand]string{
	models.ErrandApproval:     "Review the proposal",
	models.ErrandAnyApprover:  "Review the proposal",
	models.ErrandFollowUp:     "Follow up",
	models.ErrandReplace:      askToSend,
	models.ErrandTellCustomer: "Tell the customer",
	models.ErrandRerun:        "Rerun the workflow",
}

// NextStep starts with a verb. Unless that is "Wait", it is the blue button of the operation's page. It is empty once nothing is left to do.
func NextStep(ctx context.Context, row models.Operation) string { return stepOf(ctx, row).words }

func stepOf(ctx context.Context, row models.Operation) step {
	viewer := ui.Viewer(ctx)
	// A person's proposal is its owner's, and nobody signs their own.
	maySign := viewer.HasAny(rules.Approver) && (row.Errand == models.ErrandAnyApprover || !isOwner(viewer, row))
	switch {
	case row.WaitingUntil != nil:
		return step{words: "Wait until " + ui.ClockText(ctx, *row.WaitingUntil)}
	case (row.Errand == models.ErrandApproval || row.Errand == models.ErrandAnyApprover) && !maySign, row.Errand == "" && row.State == rules.AwaitingApproval:
		return step{words: "Wait for an approver"}
	case row.Errand != "":
		return step{words: errandWords[row.Errand], errand: row.Errand}
	case row.State.Closed():
		return step{}
	case row.State == rules.InFlight:
		return step{words: "Wait for the answer"}
	case row.State == rules.Queued && row.Trouble == "trouble:access":
		return step{words: "Fix the access", errand: errandFixAccess}
	case row.State == rules.Checking && (row.Outcome == rules.Pending || row.Suggested != rules.ActionCheck):
		return step{words: "Wait for the provider"}
	case row.Suggested == "":
		return step{words: "Wait for its turn"}
	case row.Suggested == rules.ActionLink, row.Suggested == rules.ActionRetry && row.Held:
		return step{words: compareWords(row.IsRefund), action: rules.ActionLink}
	case row.AsksToSend:
		return step{words: askToSend, action: rules.ActionRetry}
	}
	return step{words: actionWords[row.Suggested], action: row.Suggested}
}

func isOwner(viewer rules.Actor, row models.Operation) bool {
	return row.OwnerID != nil && *row.OwnerID == viewer.ID
}

func compareWords(refunds bool) string {
	if refunds {
		return "Compare refunds"
	}
	return "Compare the two"
}
