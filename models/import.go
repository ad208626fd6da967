package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
)

// ImportStatus says how far an import has come.
type ImportStatus string

// The statuses. A stopped import had begun to add rows, and an abandoned one had not.
const (
	ImportUploaded  ImportStatus = "uploaded"
	ImportChecking  ImportStatus = "checking"
	ImportPreview   ImportStatus = "preview"
	ImportRunning   ImportStatus = "running"
	ImportFinished  ImportStatus = "finished"
	ImportStopped   ImportStatus = "stopped"
	ImportAbandoned ImportStatus = "abandoned"
)

// Working reports whether a job is going through the rows.
func (s ImportStatus) Working() bool { return s == ImportChecking || s == ImportRunning }

// Ended reports whether the file is no longer kept.
func (s ImportStatus) Ended() bool {
	return s == ImportFinished || s == ImportStopped || s == ImportAbandoned
}

// Import is an uploaded file on its way in.
type Import struct {
	ID       uuid.UUID
	AuthorID rules.UserID
	Name     string
	// Size is the number of rows. It is zero until the file's questions are answered.
	Size      int
	CreatedAt time.Time `gorm:"autoCreateTime:false"`

	Status      ImportStatus
	ChangedAt   time.Time
	Version     int
	Settings    *ImportSettings `gorm:"serializer:json"`
	Examples    []ImportExample `gorm:"serializer:json"`
	Summary     ImportSummary   `gorm:"serializer:json"`
	ImportTally `gorm:"embedded"`
}

// ImportSettings are all that it takes to read a file the same way again. The defaults fill empty cells.
type ImportSettings struct {
	sheet.Choice
	// Columns holds each field's position in the header, counting from one.
	Columns                               map[string]int
	Destination, Workflow, Currency, Zone string
	DateOrder                             sheet.DateOrder `json:",omitzero"`
}

// ImportTally counts rows by what became of them or, in a preview, what would.
type ImportTally struct{ Added, Known, Refused, Skipped int }

// Done is the number of rows handled.
func (t ImportTally) Done() int { return t.Added + t.Known + t.Refused + t.Skipped }

// ImportExample shows how a row was understood.
type ImportExample struct {
	Line                                    int
	Key, Title, Destination, Payment, Money string
	At                                      time.Time
	Minor                                   int64 `json:",omitzero"`
}

// ImportSummary adds up the rows that were added or, in a preview, would be.
type ImportSummary struct {
	Totals   []ImportTotal `json:",omitzero"`
	Doubtful int           `json:",omitzero"`
	// Export names the known export that the file is, and Tabs are a workbook's sheets.
	Export string      `json:",omitzero"`
	Tabs   []sheet.Tab `json:",omitzero"`
}

// ImportTotal is the money of one currency, counted in one size of minor unit.
type ImportTotal struct {
	Currency       string
	Decimals, Rows int
	Minor          int64
	// Largest holds the largest amounts, in falling order, until the import ends.
	Largest []ImportExample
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

// ImportByID returns an import, or ErrNotFound.
func ImportByID(db *gorm.DB, id uuid.UUID) (Import, error) {
	return one[Import](db.Where("id = ?", id))
}

// ImportsBy returns a person's newest imports.
func ImportsBy(db *gorm.DB, author rules.UserID, limit int) (imports []Import, err error) {
	err = db.Where("author_id = ?", author).Order("created_at DESC, id DESC").Limit(limit).Find(&imports).Error
	return imports, err
}

// IdleImports returns those that still have their file and have not changed since the time.
func IdleImports(db *gorm.DB, since time.Time) (imports []Import, err error) {
	err = db.Where("changed_at < ? AND id IN (SELECT id FROM uploads)", since).Find(&imports).Error
	return imports, err
}

// ImportProblems returns the next problems of a kind below a line.
func ImportProblems(db *gorm.DB, id uuid.UUID, kind ProblemKind, afterLine, limit int) (problems []ImportProblem, err error) {
	err = db.Where("import_id = ? AND kind = ? AND line > ?", id, kind, afterLine).Order("line").Limit(limit).Find(&problems).Error
	return problems, err
}

// DeleteImportProblems clears the way for another pass over the rows.
func DeleteImportProblems(tx *gorm.DB, id uuid.UUID) error {
	return tx.Where("import_id = ?", id).Delete(&ImportProblem{}).Error
}

// KnownKey is what a row is compared with when the inbox already has its key.
type KnownKey struct {
	Key, Destination, Account string
	// Currency is the first revision's, and Digests are those of all.
	Currency string
	Digests  []string `gorm:"serializer:json"`
	// HasAttempt is set if it has the reported attempt that was asked about.
	HasAttempt bool
}

// KnownKeys returns those of the keys that have arrived.
func KnownKeys(db *gorm.DB, keys []string, reportedAs string) (known []KnownKey, err error) {
	err = db.Raw(`
		SELECT key, destination, account,
			(SELECT currency FROM revisions WHERE operation_id = o.id AND number = 1) AS currency,
			(SELECT json_agg(digest) FROM revisions WHERE operation_id = o.id) AS digests,
			EXISTS (SELECT FROM attempts WHERE operation_id = o.id AND reported_as = ?) AS has_attempt
		FROM operations o WHERE key IN ?`, reportedAs, keys).Scan(&known).Error
	return known, err
}

// LockImport is ImportByID, and keeps everybody else from changing it until the transaction ends.
func LockImport(tx *gorm.DB, id uuid.UUID) (Import, error) {
	return ImportByID(tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}), id)
}
