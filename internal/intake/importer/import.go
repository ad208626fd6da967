package importer

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Status says how far an import has come.
type Status string

// The statuses. A stopped import had begun to add rows, and an abandoned one had not.
const (
	Uploaded  Status = "uploaded"
	Checking  Status = "checking"
	Previewed Status = "preview"
	Running   Status = "running"
	Finished  Status = "finished"
	Stopped   Status = "stopped"
	Abandoned Status = "abandoned"
)

// Working reports whether a job is going through the rows.
func (s Status) Working() bool { return s == Checking || s == Running }

// Ended reports whether the file is no longer kept.
func (s Status) Ended() bool {
	return s == Finished || s == Stopped || s == Abandoned
}

// Import is an uploaded file on its way in.
type Import struct {
	ID       uuid.UUID
	AuthorID rules.UserID
	Name     string
	// Size is the number of rows. It is zero until the file's questions are answered.
	Size      int
	CreatedAt time.Time `gorm:"autoCreateTime:false"`

	Status    Status
	ChangedAt time.Time
	Version   int
	Settings  *Settings `gorm:"serializer:json"`
	Examples  []Example `gorm:"serializer:json"`
	Summary   Summary   `gorm:"serializer:json"`
	Tally     `gorm:"embedded"`
}

// Settings are all that it takes to read a file the same way again. The defaults fill empty cells.
type Settings struct {
	sheet.Choice
	// Columns holds each field's position in the header, counting from one.
	Columns                               map[string]int
	Destination, Workflow, Currency, Zone string
	DateOrder                             sheet.DateOrder `json:",omitzero"`
}

// Tally counts rows by what became of them or, in a preview, what would.
type Tally struct{ Added, Known, Refused, Skipped int }

// Done is the number of rows handled.
func (t Tally) Done() int { return t.Added + t.Known + t.Refused + t.Skipped }

// Example shows how a row was understood.
type Example struct {
	Line                                    int
	Key, Title, Destination, Payment, Money string
	At                                      time.Time
	Minor                                   int64 `json:",omitzero"`
}

// Summary adds up the rows that were added or, in a preview, would be.
type Summary struct {
	Totals   []Total `json:",omitzero"`
	Doubtful int     `json:",omitzero"`
	// Export names the known export that the file is, and Tabs are a workbook's sheets.
	Export string      `json:",omitzero"`
	Tabs   []sheet.Tab `json:",omitzero"`
}

// Total is the money of one currency, counted in one size of minor unit.
type Total struct {
	Currency       string
	Decimals, Rows int
	Minor          int64
	// Largest holds the largest amounts, in falling order, until the import ends.
	Largest []Example
}

// ProblemKind says what became of a row about which there is something to say.
type ProblemKind string

// The kinds. A doubtful row is added, and a skipped one is no refund.
const (
	ProblemRefused  ProblemKind = "refused"
	ProblemDoubtful ProblemKind = "doubtful"
	ProblemSkipped  ProblemKind = "skipped"
)

// ProblemKinds lists them, the gravest first.
var ProblemKinds = []ProblemKind{ProblemRefused, ProblemDoubtful, ProblemSkipped}

// ImportProblem says why a row is not taken, or should be looked at.
type ImportProblem struct {
	ImportID     uuid.UUID
	Line         int
	Kind         ProblemKind
	Key, Problem string
	// Understood is its amount and payment, as far as they were read.
	Understood string
}

// Choice is how its file is read, so far as that was chosen.
func (i Import) Choice() sheet.Choice {
	if i.Settings == nil {
		return sheet.Choice{}
	}
	return i.Settings.Choice
}

// Path is the address of the import's page.
func (i Import) Path() string { return "/imports/" + i.ID.String() }

// ByID returns an import, or ErrNotFound.
func ByID(db *gorm.DB, id uuid.UUID) (Import, error) {
	return models.One[Import](db.Where("id = ?", id))
}

// deleteImportProblems clears the way for another pass over the rows.
func deleteImportProblems(tx *gorm.DB, id uuid.UUID) error {
	return tx.Where("import_id = ?", id).Delete(&ImportProblem{}).Error
}

// lockImport is ByID, and keeps everybody else from changing it until the transaction ends.
func lockImport(tx *gorm.DB, id uuid.UUID) (Import, error) {
	return ByID(tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}), id)
}
