package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// WhyOwnedByOthers is the reason for a skip that taking the operations over would remove.
const WhyOwnedByOthers = "Someone else owns it"

const (
	whyClosed  = "It is closed"
	whyChanged = "It changed after the preview"
)

// obstacleWords groups skips. The rules' own sentences name people and keys, so they are each item's detail.
var obstacleWords = map[rules.Obstacle]string{
	rules.WrongRole:     "Your role does not allow it",
	rules.NotOwner:      WhyOwnedByOthers,
	rules.Proposed:      "A proposal already waits for an approver",
	rules.IsClosed:      whyClosed,
	rules.Ineligible:    "It was declined as not eligible",
	rules.NoDestination: "The inbox is not set up to do that at its provider",
	rules.AttemptOut:    "A call is under way",
	rules.HasEffect:     "The provider has it, or is reported to have it",
	rules.WasExported:   "The provider's export shows it as already made",
	rules.HasOtherUndo:  "Another compensation undoes the same thing",
	rules.HasLookalike:  "Something else on its payment may be the same",
	rules.InDispute:     "Its payment is disputed",
	rules.NeedsRepair:   "Its details must be fixed",
	rules.Unsettled:     "An earlier attempt may have gone through, so a retry is not safe",
	rules.SpentKey:      "It must be sent as a new request",
	rules.StepFailed:    "An earlier step failed",
	rules.StepWaiting:   "An earlier step is not done yet",
	rules.AboveLimit:    "Its amount needs an approver",
	rules.HasRelative:   "Another operation on its payment holds it",
	rules.IsStopped:     "A person must look at it first",
	rules.WorkflowCalls: "Only its workflow can make the call",
	rules.PolicyChanged: "The policy has changed",
	rules.IsPaused:      "Sending is paused",
}

// foresee writes down what the batch would do to the operation, and what that rests on.
func (t *turn) foresee(seen *inbox.Case) {
	item := t.item
	item.Amount, item.Currency, item.Decimals = seen.Amount, seen.Currency, seen.Decimals
	item.OwnerID, item.Basis = seen.OwnerID, t.basis(seen)
	permission, takesOver := t.permission(seen)
	if t.skips(seen, permission) {
		return
	}
	item.Proposes, item.TakesOver = permission.Mode == rules.Proposes, takesOver
	t.conclude(models.ItemWaiting, t.intention(seen), seen.Because(permission.Reason))
}

func (t *turn) permission(seen *inbox.Case) (permission rules.Permission, takesOver bool) {
	action := single[t.batch.Action]
	permission = seen.Verdict.Actions[action]
	if permission.Obstacle == rules.NotOwner && t.batch.TakeOver {
		return seen.PermissionAsOwner(t.actor, action, t.now()), true
	}
	return permission, false
}

// skips concludes the item if the action is not open to it.
func (t *turn) skips(seen *inbox.Case, permission rules.Permission) bool {
	switch {
	case seen.Verdict.State.Closed() && t.batch.Action != models.BatchCheck:
		t.conclude(models.ItemSkipped, whyClosed, "It is "+string(seen.Verdict.State)+".")
	case t.batch.Action == models.BatchAssign && sameUser(seen.OwnerID, t.batch.AssigneeID):
		t.conclude(models.ItemSkipped, "It is theirs already", "")
	case t.batch.Action == models.BatchRetry && (len(seen.Verdict.Holds) > 0 || seen.Verdict.KeySpent):
		// "Separate" covers only what a person was shown, and each failure needs its own reason to try again.
		t.refused(seen.Answer(seen.Verdict.Send))
		if seen.Verdict.Send.Obstacle == rules.HasRelative {
			t.item.Detail = seen.Because(seen.Verdict.Send.Reason) + " Say on its page whether it is the same or separate."
		}
	case !permission.Possible():
		t.refused(seen.Answer(permission))
	case t.batch.Action == models.BatchRetry && (seen.Verdict.Doubt != nil || seen.Verdict.Stopped && permission.Mode == rules.Allowed):
		t.conclude(models.ItemSkipped, obstacleWords[rules.IsStopped], "Only a person releases it, on its page.")
	default:
		return t.skipsForOriginal(seen)
	}
	return true
}

func (t *turn) skipsForOriginal(seen *inbox.Case) bool {
	if t.batch.OriginalID == nil {
		return false
	}
	_, err := seen.AsOriginal(*t.batch.OriginalID)
	problem, unfit := errors.AsType[*inbox.FieldError](err)
	if unfit {
		t.unfit(problem)
	}
	return unfit
}

func (t *turn) refused(answer wording.Answer) {
	t.conclude(models.ItemSkipped, cmp.Or(obstacleWords[answer.Obstacle], "The rules do not allow it"), answer.String())
}

func (t *turn) intention(seen *inbox.Case) string {
	outcome := outcomeWords(seen)
	switch action := t.batch.Action; {
	case action == models.BatchCheck:
		return "Check the provider"
	case action == models.BatchAssign:
		return "Hand it to " + t.batch.Assignee
	case action == models.BatchExclude && t.item.Proposes:
		return "Ask an approver to exclude it: " + outcome
	case action == models.BatchExclude:
		return "Exclude it: " + outcome
	case t.item.Proposes:
		return "Ask an approver to send it"
	case seen.Origin == models.OriginSDK:
		return "Send it unless it is there, although its app got an error and the customer may have been paid another way"
	case seen.Contract.Lookup.Available:
		return "Check the provider, and send it unless it is there"
	}
	return "Send it; its provider cannot be checked"
}

// basis covers what the author's decision rests on. For a retry that includes the number of attempts,
// which is what holds a batch to one attempt each however often its job dies or runs twice.
func (t *turn) basis(seen *inbox.Case) string {
	var lookalikes []string
	for _, effect := range seen.Verdict.Lookalikes {
		lookalikes = append(lookalikes, effect.Name())
	}
	slices.Sort(lookalikes)
	// Excluding one twin raises a doubt about sending the next, which is no news to whoever excludes them both.
	decisions := slices.DeleteFunc(seen.History().Decisions, func(d rules.Decision) bool {
		return t.batch.Action == models.BatchExclude && d.Kind == rules.DecidedOutlived
	})
	shared := fmt.Sprintf("%d %d %q", len(seen.Revisions), len(decisions), lookalikes)
	switch t.batch.Action {
	case models.BatchRetry:
		return fmt.Sprint(shared, " ", len(seen.Attempts))
	case models.BatchExclude:
		return fmt.Sprint(shared, " ", seen.Verdict.Outcome)
	default:
		return ""
	}
}

// change says what has happened since the preview that its author would want to see first, if anything has.
func (t *turn) change(seen *inbox.Case, permission rules.Permission) string {
	newOwner := seen.OwnerID != nil && *seen.OwnerID != t.actor.ID && !sameUser(seen.OwnerID, t.item.OwnerID)
	switch {
	case t.batch.Action == models.BatchCheck:
		return ""
	case seen.Verdict.State.Closed():
		return "It was " + string(seen.Verdict.State) + " meanwhile."
	case newOwner:
		return seen.OwnerName + " has become its owner."
	case t.basis(seen) != t.item.Basis:
		return "It has a new call, decision or piece of evidence. " + seen.Explanation().Headline
	case permission.Possible() && t.item.Proposes != (permission.Mode == rules.Proposes):
		return "Whether it needs an approver has changed. " + seen.Because(permission.Reason)
	}
	return ""
}

func sameUser(a, b *rules.UserID) bool { return a != nil && b != nil && *a == *b }
