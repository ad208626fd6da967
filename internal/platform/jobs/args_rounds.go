package jobs

import (
	"github.com/google/uuid"
)

// BatchRound handles a batch's next few operations and adds the job for the round after.
// It does nothing once the batch has gone on to another round.
type BatchRound struct {
	Batch uuid.UUID `json:"batch"`
	Round int       `json:"round"`
}

func (BatchRound) Kind() string { return "batch_round" }

// ExpirePreviews ends the previews of batches that nobody confirmed.
type ExpirePreviews struct{}

func (ExpirePreviews) Kind() string { return "watch_batches" }

// ImportRound goes on through an import's rows for a while, and adds the job for the round after.
type ImportRound struct {
	Import uuid.UUID `json:"import"`
}

func (ImportRound) Kind() string { return "import_round" }

// ExpireImports deletes the files that people have walked away from.
type ExpireImports struct{}

func (ExpireImports) Kind() string { return "expire_imports" }

// ReconcileRound goes on with a reconciliation for a while, and adds the job for the round after.
type ReconcileRound struct {
	Reconciliation uuid.UUID `json:"reconciliation"`
}

func (ReconcileRound) Kind() string { return "reconcile_round" }

// ExpireLists deletes the lists that were uploaded and never reconciled.
type ExpireLists struct{}

func (ExpireLists) Kind() string { return "expire_lists" }

// StartWatching adds a WatchRound for each destination whose finished effects are due another look.
type StartWatching struct{}

func (StartWatching) Kind() string { return "start_watching" }

// WatchRound goes on with a destination's round, unless the round has since been given to another job.
type WatchRound struct {
	Job uuid.UUID `json:"job"`
}

func (WatchRound) Kind() string { return "watch_round" }
