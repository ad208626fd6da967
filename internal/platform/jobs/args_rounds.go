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

// Kind names the job in River's table.
func (BatchRound) Kind() string { return "batch_round" }

// ExpirePreviews ends the previews of batches that nobody confirmed.
type ExpirePreviews struct{}

// Kind names the job in River's table.
func (ExpirePreviews) Kind() string { return "watch_batches" }

// ImportRound goes on through an import's rows for a while, and adds the job for the round after.
type ImportRound struct {
	Import uuid.UUID `json:"import"`
}

// Kind names the job in River's table.
func (ImportRound) Kind() string { return "import_round" }

// ExpireImports deletes the files that people have walked away from.
type ExpireImports struct{}

// Kind names the job in River's table.
func (ExpireImports) Kind() string { return "expire_imports" }

// ReconcileRound goes on with a reconciliation for a while, and adds the job for the round after.
type ReconcileRound struct {
	Reconciliation uuid.UUID `json:"reconciliation"`
}

// Kind names the job in River's table.
func (ReconcileRound) Kind() string { return "reconcile_round" }

// ExpireLists deletes the lists that were uploaded and never reconciled.
type ExpireLists struct{}

// Kind names the job in River's table.
func (ExpireLists) Kind() string { return "expire_lists" }
