package batch

import (
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Actions lists what a batch can do to a selection, in the order in which to try them.
func Actions() []models.BatchAction {
	return []models.BatchAction{models.BatchCheck, models.BatchRetry, models.BatchExclude, models.BatchAssign}
}

// single names the button that a batch presses for each operation.
var single = map[models.BatchAction]rules.Action{
	models.BatchCheck: rules.ActionCheck, models.BatchRetry: rules.ActionRetry,
	models.BatchExclude: rules.ActionExclude, models.BatchAssign: rules.ActionHandOver,
}

// MayRun reports whether the actor's roles allow the action. The rules are still asked about each operation.
func MayRun(actor rules.Actor, action models.BatchAction) bool {
	if action == models.BatchApprove || action == models.BatchReject {
		return actor.HasAny(rules.Approver)
	}
	return actor.HasAny(single[action].Roles()...)
}

// MayCancel is wide, since cancelling is always safe: anyone who works the queue may halt a batch that runs.
func MayCancel(actor rules.Actor, batch models.Batch) bool {
	return actor.ID == batch.AuthorID || batch.StartedAt != nil && actor.HasAny(rules.ActionHandOver.Roles()...)
}

// MayDecide reports whether the actor can approve, reject or withdraw the source's proposals together.
func MayDecide(actor rules.Actor, source models.Batch, action models.BatchAction) bool {
	return MayRun(actor, action) && (action == models.BatchWithdraw) == (actor.ID == source.AuthorID)
}

// NeedsOwner reports whether the action is the owner's alone, so that a batch may have to take operations over.
func NeedsOwner(action models.BatchAction) bool {
	return action == models.BatchRetry || action == models.BatchExclude
}

var errRole = forbidden("Your role does not allow this batch. An admin can give you the support or the approver role.")
