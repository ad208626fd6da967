package operation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

var proposalTones = map[models.ProposalStatus]ui.Tone{
	models.ProposalPending:   ui.ToneInfo,
	models.ProposalApproved:  ui.ToneSuccess,
	models.ProposalRejected:  ui.ToneDanger,
	models.ProposalLapsed:    ui.ToneWarning,
	models.ProposalWithdrawn: ui.ToneNeutral,
}

func ProposalAuthor(proposal models.Proposal) string { return cmp.Or(proposal.Author, "The inbox") }

// ProposalAct says what an approval would do, with the money that would move. The customer may be left out.
func ProposalAct(proposal models.Proposal, operation models.Operation, stake inbox.Stake, customer string) string {
	const nothing = ": nothing is sent"
	ask, sum := proposal.Ask, stake.Money()
	// Only of a refund is it known which way the money goes.
	isRefund := stake.Noun == "refund" && operation.Compensator == ""
	subject, payee := callOf(sum, stake.Noun), ui.OnlyIf(customer != "", " for "+customer)
	if isRefund && sum != "" {
		subject, payee = sum, ui.OnlyIf(customer != "", " to "+customer)
	}
	switch done := map[bool]string{true: "refunded", false: "done"}[isRefund]; {
	case ask.Question:
		return ui.JoinedBy(". ", ui.OnlyIf(sum != "", sum+payee+" is held"), wording.AskTitle(ask))
	case ask.Send, ask.Compensation.Name == rules.ReplacementName:
		return "Send " + subject + payee
	case ask.Compensation.TakesBack() && isRefund && sum != "":
		return "Take back " + sum + ui.OnlyIf(customer != "", " from "+customer)
	case ask.Kind == rules.ActionCompensate:
		return ui.JoinedBy(": ", wording.AskTitle(ask), ui.JoinedBy(" for ", sum, customer))
	case ask.Kind == rules.ActionExclude && ask.Category == rules.Accepted:
		return "Accept " + subject + " as it is" + nothing
	case ask.Kind == rules.ActionExclude:
		return "Exclude " + subject + nothing
	case ask.Kind == rules.ActionReopen:
		return "Reopen " + callOf(sum, stake.Noun) + nothing
	case ask.Describes():
		return "Look for " + callOf(sum, stake.Noun) + nothing
	case ask.Repairs():
		return "Fix the details of " + callOf(sum, stake.Noun) + nothing
	case ask.Finding != nil:
		return "Count " + subject + " as " + ui.OnlyIf(!ask.Finding.Present, "not ") + done + nothing
	case operation.Origin == models.OriginClaim:
		return "Let the workflow send " + subject + payee
	}
	return "Allow " + subject + payee + nothing + " yet"
}

// consequences lists everything that one approval covers, in the order in which it happens.
func consequences(page *inbox.ProposalDossier) []string {
	ask, noun, provider := page.Proposal.Ask, page.Noun(), page.ProviderWhenAsked(page.Proposal)
	var list []string
	add := func(applies bool, sentence string) {
		if applies {
			list = append(list, sentence)
		}
	}
	if finding := ask.Finding; finding != nil {
		add(finding.Present, strings.TrimSpace("The "+noun+" "+finding.ProviderID)+" counts as made at "+provider+", and the operation is resolved.")
		add(!finding.Present, "Every earlier call counts as having done nothing at "+provider+".")
	}
	add(ask.Kind == rules.ActionExclude, "The operation is closed as excluded ("+strings.ToLower(ui.SentenceCase(ask.Category))+"). Its outcome stays on record as it is.")
	add(ask.Kind == rules.ActionReopen, "The declined request counts as eligible, so its owner can send it.")
	add(ask.DuplicateOf.ID != "", "It counts as the same "+noun+" as "+ask.DuplicateOf.Key+", and reopens if that one fails or closes unpaid.")
	add(len(ask.Unrelated) > 0, "The "+noun+" "+strings.Join(ask.Unrelated, ", ")+" counts as made for something else.")
	add(ask.Repairs(), "The new details replace the saved payload, and count as a new request. The old ones are not sent again.")
	if ask.Describes() {
		add(true, "This counts as what the workflow probably sent to "+page.Difference.Target.Contract().Provider+", and the inbox looks for it there if it can.")
		add(true, "It settles no earlier call, and does not make a send safe.")
	}
	add(ask.FreshKey, "It goes as a new request, so "+provider+" treats it as a new "+noun+".")
	add(ask.Waivers.Amount != "", "You approve the amount. "+page.Because(ask.Waivers.Amount))
	add(ask.Waivers.Policy != "", "It counts as eligible, although policy "+ask.Waivers.Policy+" does not find it so.")
	for _, other := range ask.Waivers.Separate {
		add(true, "You agree that this is not the same request as "+other.Key+".")
	}
	add(ask.Send, "The inbox applies its rules again and, if they allow it, sends "+proposedCall(page)+" to "+provider+".")
	if ask.Kind == rules.ActionCompensate {
		effect := ask.Compensation.EffectID
		what := "“" + ask.Compensation.Title + "”" + ui.OnlyIf(effect != "", " for "+noun+" "+effect)
		what += ui.OnlyIf(ask.Compensation.Undoes && page.Stake.Money() != "", " ("+page.Stake.Money()+")")
		add(ask.Compensation.OutOfReach, outOfReach(noun, ask.Compensation.Unlike))
		add(ask.Compensation.Manual, "The task "+what+" joins the queue. A person does it and records the evidence: the inbox sends nothing.")
		add(!ask.Compensation.Manual, "The inbox starts "+what+", and tracks it like any operation.")
		add(ask.Compensation.Name == rules.ReplacementName, "It "+ui.OnlyIf(page.Contract.Lookup.Available, "checks "+provider+" first, and ")+"is held if anything else may have paid it. Otherwise it sends "+theCall(page.Case)+".")
		add(ask.Compensation.Undoes, "Once that is confirmed and no other "+noun+" of it stands, the operation is closed as compensated.")
		add(ask.Compensation.Undoes && page.Verdict.LeavesOwed(effect), "The"+strings.TrimPrefix(theCall(page.Case), "the")+" that was asked for is then still owed. The operation's page offers to send it.")
		add(ask.Compensation.Cleanup, "Nobody knows whether the "+noun+" exists, so “does not exist” counts as done. The operation is never sent again.")
		apology := ask.Compensation.Name == rules.ApologyName
		add(apology, "Once that task is done, the operation closes as apologised for. The wrong result stays as it is.")
		add(!ask.Compensation.Undoes && !apology, "The operation itself stays as it is.")
	}
	add(!ask.Send && ask.Kind != rules.ActionCompensate, "Nothing is sent.")
	add(!ask.Send && page.Origin == models.OriginClaim && !page.Contract.Former && ask.Kind == rules.ActionRetry,
		"The workflow's next claim is granted, if that is safe.")
	return list
}

func proposedCall(page *inbox.ProposalDossier) string { return callOf(page.Stake.Money(), page.Noun()) }

// namesAnotherPayment reports whether a repair would take the operation off the payment that the inbox has read.
func namesAnotherPayment(page *inbox.ProposalDossier) bool {
	asked, present := page.Proposal.Ask.Revision, page.Revision().Payment
	return asked != nil && present != "" && len(asked.Payments) > 0 && !slices.Contains(asked.Payments, present)
}

// approveLabel names the act.
func approveLabel(page *inbox.ProposalDossier) string {
	switch ask := page.Proposal.Ask; {
	case len(page.Proposal.Approvals)+1 < ask.ApprovalsNeeded():
		return "Sign: " + wording.AskTitle(ask)
	case ask.Question:
		return separateLabel(page.Case, ask.Send)
	case ask.Send:
		return "Approve and send " + proposedCall(page)
	default:
		return "Approve: " + wording.AskTitle(ask)
	}
}

// signatures says who must sign and who has, unless any one approver will do.
func signatures(proposal models.Proposal) string {
	var signed []string
	for _, approval := range proposal.Approvals {
		signed = append(signed, approval.Approver)
	}
	needed, named := proposal.Ask.ApprovalsNeeded(), strings.Join(proposal.Ask.Compensation.Approvers, ", ")
	count := ui.JoinedBy(": ", fmt.Sprintf("Signed by %d of %d", len(signed), needed), strings.Join(signed, ", "))
	return ui.JoinedBy(" ", ui.OnlyIf(needed > 1, count+"."), ui.OnlyIf(named != "", "Only these may sign: "+named+"."))
}
