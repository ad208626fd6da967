package batch

import (
	"slices"
	"strings"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	whyFound     = "The provider already had it"
	whyUnchecked = "The check failed, so nothing was sent"
)

func hasEffect(seen *inbox.Case) bool {
	return slices.ContainsFunc(seen.Verdict.Effects, rules.KnownEffect.Standing)
}

// judge gives the item its result, from the operation as the action left it.
func (t *turn) judge(after *inbox.Case) {
	headline := after.Explanation().Headline
	switch action := t.batch.Action; {
	case t.item.Proposes:
		t.proposed(after)
	case action == models.BatchRetry:
		t.judgeSend(after)
	case action == models.BatchExclude:
		t.conclude(models.ItemDone, "Excluded", headline)
	case action == models.BatchAssign:
		t.conclude(models.ItemDone, "Handed to "+t.batch.Assignee, "")
	default:
		if check, ok := after.LastCheck(); ok && !check.Fact.Check.Succeeded() {
			t.conclude(models.ItemFailed, "The check failed", check.Text())
			return
		}
		t.conclude(models.ItemDone, "Checked: "+outcomeWords(after), headline)
	}
}

func (t *turn) proposed(after *inbox.Case) {
	for _, proposal := range slices.Backward(after.Proposals) {
		if sameUser(proposal.AuthorID, &t.actor.ID) && proposal.Ask.Kind == single[t.batch.Action] {
			t.item.ProposalID = &proposal.ID
			t.conclude(models.ItemProposed, askWords(after, proposal.Ask), t.item.Detail)
			return
		}
	}
	t.conclude(models.ItemSkipped, whyChanged, whyChanged+". "+after.Explanation().Headline)
}

// askWords groups proposals by all that a signature would agree to.
func askWords(seen *inbox.Case, ask rules.Ask) string {
	if ask.Kind == rules.ActionExclude {
		return "Exclude it: " + outcomeWords(seen)
	}
	var despite []string
	if seen.NeedsSecondPerson() {
		despite = append(despite, "no workflow asked for it")
	} else if ask.Waivers.Amount != "" {
		despite = append(despite, "its amount counts as above the limit")
	}
	if ask.Waivers.Policy != "" {
		despite = append(despite, "the present policy would decline it")
	}
	return "Send it, although " + strings.Join(despite, " and ")
}

func (t *turn) judgeSend(after *inbox.Case) {
	headline := after.Explanation().Headline
	switch after.Verdict.Outcome {
	case rules.Applied:
		t.conclude(models.ItemDone, "Sent, and done", headline)
	case rules.Pending:
		t.conclude(models.ItemDone, "Sent, and pending at the provider", headline)
	default:
		t.conclude(models.ItemFailed, "Tried once: "+outcomeWords(after), headline)
	}
}

func (t *turn) judgeRefusal(refused *inbox.RefusedError) {
	switch permission := refused.Case.Answer(refused.Permission); {
	case t.waits(permission):
	case refused.Checked && permission.Obstacle == rules.HasEffect && hasEffect(refused.Case):
		t.conclude(models.ItemFound, whyFound, refused.Case.Explanation().Headline)
	case refused.Checked && checkFailedSince(refused.Case, t.item.Seq):
		t.conclude(models.ItemFailed, whyUnchecked, permission.Because)
	case t.batch.SourceID != nil && permission.Obstacle == rules.IsClosed:
		t.conclude(models.ItemSkipped, "The proposal no longer waits", permission.Because)
	default:
		t.refused(permission)
	}
}

func checkFailedSince(seen *inbox.Case, seq rules.Seq) bool {
	check, ok := seen.LastCheck()
	return ok && check.Seq > seq && !check.Fact.Check.Succeeded()
}

func outcomeWords(seen *inbox.Case) string {
	return map[rules.Outcome]string{
		rules.NotSent: "it has not been sent", rules.Unknown: "nobody knows whether it went through", rules.Pending: "it is pending",
		rules.Applied: "it went through", rules.NotApplied: "it did not go through", rules.Mismatch: "it did not go as asked",
	}[seen.Verdict.Outcome]
}
