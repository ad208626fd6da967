package operation

import (
	"cmp"
	"context"
	"slices"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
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

// adviceBefore says what to do, or to know, before pressing the blue button.
func adviceBefore(ctx context.Context, subject *inbox.Case, next step) string {
	switch {
	case next.action == rules.ActionFinding && !subject.Contract.Manual:
		return whereToLook(ctx, subject)
	case next.action == rules.ActionRetry && failedAndStillDue(subject):
		return "A new request goes to the same card or account, and may fail again. You can instead pay the customer another way, then Exclude this as settled another way."
	}
	return ""
}

func whereToLook(ctx context.Context, subject *inbox.Case) string {
	provider, customer := cmp.Or(subject.Contract.Provider, "the provider"), cmp.Or(subject.CustomerName, subject.CustomerEmail)
	clues := ui.JoinedBy(", ", customer, "asked "+ui.ClockText(ctx, subject.ReceivedAt))
	return "Look in " + provider + " for " + theCall(subject) + " (" + clues + "), then record what you saw." +
		ui.OnlyIf(subject.Verdict.NeedsProviderWord, " If it is not there, ask "+provider+"'s support whether the request is over: you must quote their answer.")
}

// failedAndStillDue reports whether the provider has failed the refund, and nothing suggests that the customer gets the money otherwise.
func failedAndStillDue(subject *inbox.Case) bool {
	facts, ok := subject.Verdict.Evidence.Facts()
	if !ok || facts.Failed == nil || subject.Noun() != "refund" || !facts.Outcome.WithoutEffect() {
		return false
	}
	failed := facts.Failed
	return !failed.Gone && !failed.Cancelled() && failed.Source != rules.FromFinding && failed.Warning == "" &&
		!facts.InDispute && facts.Doubt == nil && len(facts.Holds) == 0
}

// whatAwaitsApproval quotes a proposal's title, which alone would read as an order.
func whatAwaitsApproval(subject *inbox.Case, proposal models.Proposal) string {
	ask, why := proposal.Ask, ""
	if limit, set := subject.Contract.ApprovalAbove[subject.Currency]; set && ask.Kind == rules.ActionRetry && ask.Waivers.Amount == rules.AmountAboveLimit {
		why = "The amount is above the " + subject.FormatAmount(&rules.Amount{Minor: limit, Currency: subject.Currency}) + " limit."
	} else if ask.Waivers.Amount != "" {
		why = subject.Because(ask.Waivers.Amount)
	}
	switch {
	case ask.Question:
		return "Approvers have been asked whether it is the same or a separate one."
	case proposal.Author == "":
		return ui.JoinedBy(" ", "It waits for an approver.", why)
	}
	return ui.JoinedBy(" ", proposal.Author+"'s proposal “"+wording.AskTitle(ask)+"” waits for an approver.", why)
}

// awaitedStep is the first earlier step that has arrived and is not done, or nil.
func awaitedStep(subject *inbox.Case) *models.Operation {
	if index := slices.IndexFunc(subject.Earlier, func(o models.Operation) bool { return o.Outcome != rules.Applied && !o.State.Closed() }); index >= 0 {
		return &subject.Earlier[index]
	}
	return nil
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
