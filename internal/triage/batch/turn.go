package batch

import (
	"context"
	"errors"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// mostLooks bounds how often an operation that keeps changing under the batch is looked at again.
const mostLooks = 3

// turn is a batch's dealing with one operation. It leaves its result in the item.
type turn struct {
	*Service
	batch models.Batch
	actor rules.Actor
	item  *models.BatchItem
	// interrupted is set when an earlier round began this turn and recorded no result.
	interrupted bool
	// held is why the item went back to wait: a pause, or a limit that time lifts.
	held wording.Answer
}

func (t *turn) conclude(result models.ItemResult, why, detail string) {
	t.item.Result, t.item.Why, t.item.Detail = result, why, detail
}

func (t *turn) unfit(problem *inbox.FieldError) {
	t.conclude(models.ItemSkipped, "The "+problem.Field+" "+problem.Problem, "")
}

func (t *turn) take(ctx context.Context) error {
	if t.interrupted {
		if err := t.readBack(ctx); err != nil || t.item.Result != models.ItemStarted {
			return err
		}
	}
	if t.batch.Status != models.BatchRunning {
		t.item.Result = models.ItemWaiting
		return nil
	}
	for range mostLooks {
		err := t.act(ctx)
		if refused, ok := errors.AsType[*inbox.RefusedError](err); ok {
			t.judgeRefusal(refused)
			return nil
		}
		if problem, ok := errors.AsType[*inbox.FieldError](err); ok {
			t.unfit(problem)
			return nil
		}
		if _, stale := errors.AsType[*inbox.StaleError](err); !stale {
			return err
		}
	}
	t.conclude(models.ItemSkipped, whyChanged, "It kept changing while the batch looked at it.")
	return nil
}

// act holds the operation to the preview, and presses the button with the version that it has just compared.
func (t *turn) act(ctx context.Context) error {
	seen, err := t.inbox.View(ctx, t.item.OperationID, t.actor)
	if err != nil {
		return err
	}
	if t.batch.SourceID != nil {
		return t.decide(ctx, seen)
	}
	permission, takesOver := t.permission(seen)
	command := inbox.Command{Operation: seen.ID, Actor: t.actor, Seen: seen.Version()}
	if t.batch.Action == models.BatchExclude {
		// The batch's other exclusions change what holds it, and so its version. Being refused for that would stop it.
		command.Unchanged = t.isUnchanged
	}
	change := t.change(seen, permission)
	if t.batch.Action == models.BatchExclude && (change != "" || permission.Obstacle == rules.AttemptOut) {
		if err := t.inbox.StopInstead(ctx, command, t.batch.Reason); err != nil {
			return err
		}
	}
	if change != "" {
		t.conclude(models.ItemSkipped, whyChanged, change)
		return nil
	}
	if t.waits(seen.Answer(permission)) || t.skips(seen, permission) {
		return nil
	}
	if takesOver {
		if _, err := t.inbox.HandOver(ctx, command, t.actor.ID, ""); err != nil {
			return err
		}
	}
	after, err := t.press(ctx, command)
	if err == nil {
		t.judge(after)
	}
	return err
}

func (t *turn) isUnchanged(locked *inbox.Case) bool {
	permission, _ := t.permission(locked)
	return t.change(locked, permission) == ""
}

func (t *turn) press(ctx context.Context, command inbox.Command) (*inbox.Case, error) {
	switch t.batch.Action {
	case models.BatchRetry:
		return t.inbox.Retry(ctx, command, decide.RetryForm{Reason: t.batch.Reason})
	case models.BatchExclude:
		if original := t.batch.OriginalID; original != nil {
			return t.inbox.ExcludeAsDuplicate(ctx, command, *original, t.batch.Reason)
		}
		return t.inbox.Exclude(ctx, command, t.batch.Category, t.batch.Reason)
	case models.BatchAssign:
		return t.inbox.Assign(ctx, command, *t.batch.AssigneeID, t.batch.Reason)
	default:
		return t.inbox.Check(ctx, command)
	}
}

// waits puts the item back if what blocks it is about the destination, not about the operation.
func (t *turn) waits(permission wording.Answer) bool {
	if permission.Obstacle != rules.Throttled && permission.Obstacle != rules.IsPaused {
		return false
	}
	t.item.Result, t.held = models.ItemWaiting, permission
	return true
}

// readBack finds in the operation's history what an interrupted turn did. If it did nothing, the item stays started.
func (t *turn) readBack(ctx context.Context) error {
	var events []models.Event
	err := t.db.WithContext(ctx).Where("operation_id = ? AND seq > ? AND actor_id = ?", t.item.OperationID, t.item.Seq, t.actor.ID).Order("seq").Find(&events).Error
	if err != nil {
		return err
	}
	seen, err := t.inbox.View(ctx, t.item.OperationID, t.actor)
	if err != nil {
		return err
	}
	for _, event := range events {
		switch action := t.batch.Action; {
		case t.batch.SourceID != nil:
			// A batch that still runs goes through decide again, which makes any send that is owed.
			proposal, err := seen.Proposal(*t.item.ProposalID)
			if err != nil || t.batch.Status == models.BatchRunning {
				return err
			}
			decided, err := t.decidedAlready(ctx, proposal)
			if decided {
				t.judgeDecision(seen, proposal)
			}
			return err
		case t.item.Proposes:
			if event.Kind == models.EventProposal {
				t.judge(seen)
			}
		case action == models.BatchRetry && event.Kind == models.EventCheck && hasEffect(seen):
			t.conclude(models.ItemFound, whyFound, seen.Explanation().Headline)
		case action == models.BatchRetry && event.Kind == models.EventAttempt,
			action == models.BatchExclude && event.Kind == models.EventDecision,
			action == models.BatchAssign && sameUser(seen.OwnerID, t.batch.AssigneeID):
			t.judge(seen)
			return nil
		}
	}
	return nil
}
