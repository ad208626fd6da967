package batch

import (
	"fmt"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// TrialSize is how many sends must work before a batch goes at full speed. If as many fail first, it stops.
	TrialSize = 3
	// MostFailuresInARow stops a batch that has passed its trial.
	MostFailuresInARow = 10
)

// hasTrial is for the batches that can use up attempts.
func hasTrial(batch *models.Batch) bool {
	return (batch.Action == models.BatchRetry || batch.Action == models.BatchApprove) && !batch.Trial.DespiteFailure
}

// width is how many operations the next round may take, so that even if all fail it overshoots no limit.
func width(batch *models.Batch, limits rules.Limits) int {
	itemsAtOnce := flow.Width(limits)
	switch trial := batch.Trial; {
	case !hasTrial(batch):
		return itemsAtOnce
	case trial.Worked < TrialSize:
		return max(TrialSize-max(trial.Worked, trial.Failed), 1)
	default:
		return max(min(itemsAtOnce, MostFailuresInARow-trial.FailedInARow), 1)
	}
}

// weigh counts a round's results, and says why the batch must stop, if it must.
// An effect that a check found says nothing of whether sends work.
func weigh(batch *models.Batch, items []models.BatchItem) string {
	if !hasTrial(batch) {
		return ""
	}
	trial := &batch.Trial
	for _, item := range items {
		switch item.Result {
		case models.ItemDone:
			trial.Worked++
			trial.FailedInARow = 0
		case models.ItemFailed:
			trial.Failed++
			trial.FailedInARow++
		default:
		}
	}
	switch {
	case trial.Worked < TrialSize && trial.Failed >= TrialSize:
		return fmt.Sprintf("It tried a few first, and %d failed.", trial.Failed)
	case trial.FailedInARow >= MostFailuresInARow:
		return fmt.Sprintf("%d in a row failed.", trial.FailedInARow)
	}
	return ""
}
