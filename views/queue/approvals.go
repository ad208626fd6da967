package queue

import (
	"slices"
	"time"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// approvalRow is one proposal, or all those of one batch.
type approvalRow struct {
	path, title, detail string
	since               time.Time
	// ended is nil while it waits.
	ended *models.Proposal
}

func proposalRows(proposals []models.Proposal) []approvalRow {
	var rows []approvalRow
	for _, proposal := range proposals {
		operation := proposal.Operation
		money := operation.Money()
		if proposal.Ask.Compensation.Name == rules.ReplacementName {
			money = operation.MoneyAsked()
		}
		row := approvalRow{
			path: proposal.Path(), title: ui.Joined(wording.AskTitle(proposal.Ask), money), since: proposal.CreatedAt,
			detail: ui.Joined(operation.Name(), operation.CustomerName, proposalAuthor(proposal)+": "+proposal.Reason),
		}
		if proposal.EndedAt != nil {
			row.ended = &proposal
		}
		rows = append(rows, row)
	}
	return rows
}

// waitingRows puts the oldest first, whether or not a batch made it.
func waitingRows(batches []dossier.ProposingBatch, proposals []models.Proposal) []approvalRow {
	var rows []approvalRow
	for _, source := range batches {
		rows = append(rows, approvalRow{
			path: source.ProposalsPath(), title: proposalsTitle(source.Batch, source.Waiting), since: *source.StartedAt,
			detail: ui.Joined("A batch by "+source.Author, source.Reason),
		})
	}
	rows = append(rows, proposalRows(proposals)...)
	slices.SortStableFunc(rows, func(a, b approvalRow) int { return a.since.Compare(b.since) })
	return rows
}
