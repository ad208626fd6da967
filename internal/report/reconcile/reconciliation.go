package reconcile

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Stage is how far a reconciliation has come.
type Stage string

// The stages, in order. StageAdding returns to StageFinished.
const (
	StageUploaded  Stage = "uploaded"
	StageReading   Stage = "reading"
	StageStarting  Stage = "starting"
	StageSweeping  Stage = "sweeping"
	StageVerifying Stage = "verifying"
	StageLookingUp Stage = "looking_up"
	StageChecking  Stage = "checking"
	StageFinished  Stage = "finished"
	StageAdding    Stage = "adding"
)

// Working reports whether a job is at it.
func (s Stage) Working() bool { return s != StageUploaded && s != StageFinished }

// Reconciliation is one run over a period, with a source system's list or without.
type Reconciliation struct {
	ID        uuid.UUID
	AuthorID  rules.UserID
	Author    string
	Name      string
	Size      int
	CreatedAt time.Time `gorm:"autoCreateTime:false"`
	// ListID is the run that its list was uploaded for. It is nil where there is no list.
	ListID *uuid.UUID
	// PreviousID is the run whose choices it took over.
	PreviousID *uuid.UUID

	Stage    Stage
	Version  int
	Scope    Scope    `gorm:"serializer:json"`
	Bookmark Bookmark `gorm:"serializer:json"`
	// Swept is set where the provider can list the period's effects.
	Swept bool
	// FinishedAt is when the states of the operations were copied.
	FinishedAt *time.Time
	// Balance is nil until it has finished, and for the result of an earlier release, which proved less.
	Balance *Balance `gorm:"serializer:json"`
}

// Balance sums up a result.
type Balance struct {
	Totals []Total
	// Unpriced counts the requests of the list that give no amount.
	Unpriced int
	// Exported is set if the list is the provider's own export, and Unasked counts its rows that no operation accounts for.
	Exported bool
	Unasked  int
	// Decisions is the decisionsVersion that it was drawn with.
	Decisions int64
}

// Total is the money of one currency, in minor units. Asked is Paid plus the Net of both gaps.
type Total struct {
	Currency               string
	Asked, Paid            int64
	Explained, Unexplained Gap
}

// Gap keeps what was not paid apart from what was paid beyond the asking, so that neither hides the other.
type Gap struct{ Unpaid, Overpaid int64 }

// Net is what the gap takes off the amount asked.
func (g Gap) Net() int64 { return g.Unpaid - g.Overpaid }

// Scope says what is reconciled, and how the list is read.
type Scope struct {
	importer.Settings
	// The period includes From and ends before To.
	From, To time.Time
	// End is the end that was chosen, if that had not come yet.
	End time.Time `json:",omitzero"`
	// Layout stands for the headings and sheets of the file that the settings were chosen for.
	Layout string `json:",omitzero"`
	// Unread is the heading of a column that may hold the amounts, if none was read as those.
	Unread string `json:",omitzero"`
	// Pause is the reason of the pause that the period was taken from, if it was.
	Pause string
}

// Includes reports whether a moment is in the period.
func (s Scope) Includes(at time.Time) bool {
	return !at.Before(s.From) && at.Before(s.To)
}

// Middle stands for the period where only one moment can.
func (s Scope) Middle() time.Time { return s.From.Add(s.To.Sub(s.From) / 2) }

// Bookmark is where a stage goes on after a restart.
type Bookmark struct {
	// Done counts what the stage has handled.
	Done int
	// After is the last line or row that it handled.
	After int64
	// Accounts are left to sweep, the first of them from Page on.
	Accounts []string
	Page     string
	// Failures counts the reads in a row that have failed.
	Failures int
	// By asked for the unexplained items to be added.
	By rules.UserID
}

// Path is the address of its page.
func (r Reconciliation) Path() string { return "/reconciliations/" + r.ID.String() }

// Zone is the time zone that its period was given in.
func (r Reconciliation) Zone() *time.Location {
	if zone, err := time.LoadLocation(r.Scope.Zone); err == nil {
		return zone
	}
	return time.UTC
}

// ByID returns a reconciliation, or ErrNotFound.
func ByID(db *gorm.DB, id uuid.UUID) (Reconciliation, error) {
	return models.One[Reconciliation](db.Where("id = ?", id))
}

// lockReconciliation makes those who change a result take turns.
func lockReconciliation(tx *gorm.DB, id uuid.UUID) (Reconciliation, error) {
	return ByID(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), id)
}

// allowLongPause lets a transaction wait for a large result to be worked out.
func allowLongPause(tx *gorm.DB) error {
	return tx.Exec("SET LOCAL idle_in_transaction_session_timeout = '5min'").Error
}

// RunAfter returns the run that has taken a result's place, or ErrNotFound.
func RunAfter(db *gorm.DB, id uuid.UUID) (Reconciliation, error) {
	return models.One[Reconciliation](db.Where("previous_id = ? AND stage <> ?", id, StageUploaded).Order("created_at DESC"))
}

// deleteReconciliations deletes, with their files, those that the condition selects and that have no result.
func deleteReconciliations(db *gorm.DB, condition string, values ...any) error {
	return db.Exec(`WITH gone AS (DELETE FROM reconciliations WHERE finished_at IS NULL AND `+condition+` RETURNING id)
		DELETE FROM uploads WHERE id IN (SELECT id FROM gone)`, values...).Error
}

// isLive reports whether it has a result that decisions still change: one that is at rest, and no earlier release's.
func (r Reconciliation) isLive() bool { return r.Stage == StageFinished && r.Balance != nil }
