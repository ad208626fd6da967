package operation

import (
	"context"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// NextStep says what moves the operation on, or else what it waits for.
func NextStep(ctx context.Context, row models.Operation) string {
	switch {
	case row.WaitingUntil != nil:
		return "Waiting, back " + ui.RelativeText(ctx, *row.WaitingUntil)
	case row.Cause == rules.CauseAccess && (row.State == rules.AwaitingRepair || row.State == rules.Queued && row.Trouble == "trouble:access"):
		return "Fix the access"
	case row.State == rules.AwaitingRepair:
		return actionWords[rules.ActionRevise].does
	case row.AsksToSend:
		return actionWords[rules.ActionRetry].asks
	case row.State.NeedsPerson() && row.Suggested != "" && row.Suggested != rules.ActionExclude:
		return actionWords[row.Suggested].does
	}
	return ui.StateLabel(row.State)
}
