package queue

import (
	"slices"
	"strings"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// outOfReach says why a person must carry out an undo that is configured as a call.
func outOfReach(noun string, unlike []string) string {
	if len(unlike) > 0 {
		return "Its call is built from what was asked for, and the " + noun + " differs from that in: " + strings.Join(unlike, ", ") + ". So the call would not undo it."
	}
	return "The provider's address, account or credential has changed since it was made, so a call might hit something else."
}

// proposalMoney is the amount that the proposal would move, which for a compensation need not be the operation's.
func proposalMoney(page *inbox.ProposalDossier) string {
	asked := page.Proposal.Ask.Compensation
	if asked.Name == rules.ReplacementName {
		return page.MoneyAsked()
	}
	if effect, undoes := page.EffectUndoneBy(asked); undoes {
		return page.FormatAmount(effect.Amount)
	}
	return page.Money()
}

// paymentOf names no payment for an effect that went to another than the one asked for.
func paymentOf(original *inbox.Case, effect rules.KnownEffect) string {
	if slices.Contains(effect.Differs, "payment") {
		return "Not " + original.Revision().Payment + ", which was asked for. " + original.Contract.Provider + " shows which."
	}
	return original.Revision().Payment
}

// unfinishedFollowups lists the operations that carry out the verdict's unfinished compensations.
func unfinishedFollowups(subject *inbox.Case) (operations []models.Operation) {
	for _, proposal := range subject.Proposals {
		if slices.ContainsFunc(subject.Verdict.Unfinished, func(f rules.Followup) bool { return f.Seq == proposal.ApprovedSeq }) {
			operations = append(operations, *proposal.Followup)
		}
	}
	return operations
}
