package models

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// Standing is what a row counts as. It is empty in the result of an earlier release.
type Standing string

// The standings. A period is closed when every row is paid or explained.
const (
	StandsUnexplained Standing = "unexplained"
	StandsOpen        Standing = "open"
	StandsExplained   Standing = "explained"
	StandsPaid        Standing = "paid"
	// StandsAside is that of a row of another period or provider, or of a repeat.
	StandsAside Standing = "not_counted"
)

// Standings lists them, those that need work first.
var Standings = []Standing{StandsUnexplained, StandsOpen, StandsExplained, StandsPaid, StandsAside}

// RowResult says what became of a row.
type RowResult string

// What became of a request.
const (
	RowResolved    RowResult = "resolved"
	RowOutside     RowResult = "completed_outside"
	RowOpen        RowResult = "open"
	RowExcluded    RowResult = "excluded"
	RowDeclined    RowResult = "declined"
	RowCompensated RowResult = "compensated"
	RowExplained   RowResult = "explained"
	RowUnexplained RowResult = "unexplained"
	RowUnreadable  RowResult = "unreadable"
)

// Why a row of the list is not counted.
const (
	RowOutOfPeriod RowResult = "outside_period"
	RowOutOfScope  RowResult = "other_destination_or_workflow"
	RowRepeated    RowResult = "repeated"
	RowSkipped     RowResult = "skipped"
)

// The findings beside the list. Only the results of earlier releases have RowNowFailed.
const (
	RowUnlisted  RowResult = "not_in_list"
	RowDuplicate RowResult = "duplicate"
	RowHandMade  RowResult = "made_by_hand"
	RowNowFailed RowResult = "now_failed"
	RowUnread    RowResult = "provider_not_read"
)

// RowResults lists them all.
var RowResults = []RowResult{
	RowUnexplained, RowUnreadable, RowOpen, RowResolved, RowOutside, RowExplained, RowExcluded, RowDeclined, RowCompensated,
	RowDuplicate, RowNowFailed, RowHandMade, RowUnread, RowUnlisted, RowOutOfPeriod, RowOutOfScope, RowRepeated, RowSkipped,
}

// Doubt says why a row needs an explanation.
type Doubt string

// The doubts.
const (
	DoubtNotFound       Doubt = "not_found"
	DoubtLookalike      Doubt = "lookalike"
	DoubtNotAsListed    Doubt = "not_as_listed"
	DoubtOtherAmount    Doubt = "other_amount"
	DoubtOtherPayment   Doubt = "other_payment"
	DoubtTwice          Doubt = "more_than_once"
	DoubtRepeat         Doubt = "repeat"
	DoubtUnknownName    Doubt = "unknown_name"
	DoubtUnknownPayment Doubt = "unknown_payment"
	DoubtUnreadable     Doubt = "unreadable"
	DoubtLookupFailed   Doubt = "lookup_failed"
	DoubtNoLookup       Doubt = "not_looked_up"
)

// Doubts lists them all.
var Doubts = []Doubt{
	DoubtNotFound, DoubtLookalike, DoubtNotAsListed, DoubtOtherAmount, DoubtOtherPayment, DoubtTwice, DoubtRepeat,
	DoubtUnknownName, DoubtUnknownPayment, DoubtUnreadable, DoubtLookupFailed, DoubtNoLookup,
}

// ReconciliationRow is a row of the list, or a finding, which has no Line.
type ReconciliationRow struct {
	ID               int64
	ReconciliationID uuid.UUID
	// Subject names a finding within its reconciliation.
	Subject string
	Line    int

	Key, RequestID, Account, Payment string
	Amount                           *int64
	Currency                         string
	At                               *time.Time
	// Made is set for a row of the provider's own export: the id of its effect, or of the payment whose effects it sums up.
	Made    string
	Reading RowReading `gorm:"serializer:json"`
	Search  RowSearch  `gorm:"serializer:json"`

	Judgement `gorm:"embedded"`

	// Draft is what an operation would be made of. It is kept only for a row that has none.
	Draft []byte `gorm:"-"`
	// SealedDraft is Draft as it is saved. The hooks keep the two in step.
	SealedDraft []byte `gorm:"column:draft"`
}

// RowReading is what kept a row from being read as a request to this provider, if anything did.
type RowReading struct {
	// Aside is set where the row is plainly about something else, and Doubt where that is not plain.
	Aside RowResult `json:"aside,omitempty"`
	Doubt Doubt     `json:"doubt,omitempty"`
	Why   string    `json:"why,omitempty"`
}

// RowSearch is what came of asking the provider about one row.
type RowSearch struct {
	Doubt Doubt  `json:"doubt,omitempty"`
	Why   string `json:"why,omitempty"`
	// Own effects carry the reference in its payload, and Near ones may be meant.
	Own  []string `json:"own,omitempty"`
	Near []string `json:"near,omitempty"`
	// Refusal is why the inbox would not make an operation of it.
	Refusal string `json:"refusal,omitempty"`
}

// Judgement is the part of a row that is drawn again whenever people decide something. Its JSON names are its columns.
type Judgement struct {
	Standing    Standing       `json:"standing"`
	Result      RowResult      `json:"result"`
	Doubt       Doubt          `json:"doubt"`
	Detail      string         `json:"detail"`
	ProviderID  string         `json:"provider_id"`
	OperationID *uuid.UUID     `json:"operation_id"`
	Lookalikes  []RowLookalike `json:"lookalikes" gorm:"serializer:json"`
	ConfirmedBy string         `json:"confirmed_by"`
	Proof       RowProof       `json:"proof" gorm:"serializer:json"`
	// NewKey is set if the row can become an operation, which would have this key.
	NewKey string `json:"new_key"`
}

// RowProof is the money behind a standing, and the decisions that bear on it.
type RowProof struct {
	// Asked and Paid have one amount for each currency.
	Asked []rules.Amount `json:"asked,omitempty"`
	Paid  []rules.Amount `json:"paid,omitempty"`
	// Basis stands for the facts that an explanation would rest on. It is empty if nothing can be explained.
	Basis string `json:"basis,omitempty"`
	// Decisions count, and Lapsed ones were made on other facts.
	Decisions []int64 `json:"decisions,omitempty"`
	Lapsed    []int64 `json:"lapsed,omitempty"`
}

// RowLookalike is an effect, an operation or another row that may be the same request as a row.
type RowLookalike struct {
	ID, Description string
	// Name is how people know it, and Basis stands for the facts that a confirmation would rest on.
	Name, Basis string     `json:",omitempty"`
	OperationID *uuid.UUID `json:",omitempty"`
	// Likely is set for the one lookalike of a row that has a like name, and its very payment and amount.
	Likely bool `json:",omitempty"`
	// Obstacle says why it cannot be confirmed, and Decision is the confirmation that stands in the way.
	Obstacle string `json:",omitempty"`
	Decision int64  `json:",omitempty"`
}

// Name is what people call the row.
func (r ReconciliationRow) Name() string {
	if name := cmp.Or(r.Key, r.RequestID, r.ProviderID); name != "" || r.Line == 0 {
		return cmp.Or(name, r.Account, "The provider")
	}
	return "No name"
}

func (r ReconciliationRow) place() string { return fmt.Sprintf("%s/%d", r.ReconciliationID, r.Line) }

// BeforeSave is GORM's hook.
func (r *ReconciliationRow) BeforeSave(tx *gorm.DB) error {
	if r.SealedDraft = nil; r.Draft != nil {
		r.SealedDraft = rowDraft.seal(tx, r.place(), r.Draft)
	}
	return nil
}

// AfterFind is GORM's hook.
func (r *ReconciliationRow) AfterFind(tx *gorm.DB) (err error) {
	if r.SealedDraft != nil {
		r.Draft, err = rowDraft.open(tx, r.place(), r.SealedDraft)
	}
	return err
}

// Addable reports whether the row can become an operation.
func (r ReconciliationRow) Addable() bool { return r.NewKey != "" && r.Draft != nil }

// Nothing resembles these, so nothing needs to be seen before they are added.
const plainlyMissing = "new_key <> '' AND draft IS NOT NULL AND lookalikes IS NULL"

// PlainlyMissingRows starts a query for the rows that can become operations unseen.
func PlainlyMissingRows(db *gorm.DB, id uuid.UUID) *gorm.DB {
	return RowsOf(db, id, RowFilter{Standing: StandsUnexplained}).Where(plainlyMissing)
}

// RowFilter selects rows. The zero value selects all.
type RowFilter struct {
	Standing Standing
	Result   RowResult
	Doubt    Doubt
}

// Known reports whether people can ask for it.
func (f RowFilter) Known() bool {
	return (f.Standing == "" || slices.Contains(Standings, f.Standing)) && (f.Result == "" || slices.Contains(RowResults, f.Result)) &&
		(f.Doubt == "" || slices.Contains(Doubts, f.Doubt))
}

// RowsOf starts a query for a reconciliation's rows.
func RowsOf(db *gorm.DB, id uuid.UUID, filter RowFilter) *gorm.DB {
	return db.Model(&ReconciliationRow{}).Where("reconciliation_id = ?", id).
		Where(&ReconciliationRow{Judgement: Judgement{Standing: filter.Standing, Result: filter.Result, Doubt: filter.Doubt}})
}

// RowsAfter returns a page of the rows that a query selects.
func RowsAfter(query *gorm.DB, after int64, limit int) (rows []ReconciliationRow, err error) {
	err = query.Where("id > ?", after).Order("id").Limit(limit).Find(&rows).Error
	return rows, err
}

// EachRow streams the rows that a query selects, in order and without their drafts.
func EachRow(query *gorm.DB, visit func(*ReconciliationRow)) error {
	rows, err := query.Omit("draft").Order("id").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row ReconciliationRow
		if err := query.ScanRows(rows, &row); err != nil {
			return err
		}
		visit(&row)
	}
	return rows.Err()
}

// RowByID returns a row of a reconciliation, or ErrNotFound.
func RowByID(db *gorm.DB, reconciliation uuid.UUID, id int64) (ReconciliationRow, error) {
	return one[ReconciliationRow](RowsOf(db, reconciliation, RowFilter{}).Where("id = ?", id))
}

// SaveSearch changes nothing else of the row, whose draft may have been erased since it was read.
func SaveSearch(tx *gorm.DB, row ReconciliationRow) error {
	return tx.Model(&row).Select("search").Updates(&row).Error
}

// SaveJudgements takes rows in order of id. It also forgets the draft of each row that has an operation by its own name, or is not counted.
func SaveJudgements(tx *gorm.DB, rows []*ReconciliationRow) error {
	type judged struct {
		ID int64 `json:"id"`
		Judgement
	}
	for chunk := range slices.Chunk(rows, rowsPerStatement) {
		values := make([]judged, len(chunk))
		for index, row := range chunk {
			values[index] = judged{row.ID, row.Judgement}
		}
		encoded, err := json.Marshal(values)
		if err != nil {
			return err
		}
		err = tx.Exec(`UPDATE reconciliation_rows r
			SET (standing, result, doubt, detail, provider_id, operation_id, lookalikes, confirmed_by, proof, new_key) =
				(j.standing, j.result, j.doubt, j.detail, j.provider_id, j.operation_id, j.lookalikes, j.confirmed_by, j.proof, j.new_key),
				draft = CASE WHEN j.standing <> ? AND (j.operation_id IS NULL OR j.confirmed_by <> '') THEN r.draft END
			FROM jsonb_populate_recordset(CAST(NULL AS reconciliation_rows), CAST(? AS jsonb)) j
			WHERE r.id = j.id AND r.id BETWEEN ? AND ?`, StandsAside, string(encoded), chunk[0].ID, chunk[len(chunk)-1].ID).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// ForgetDrafts erases the payloads and customers of the finished reconciliations that the condition selects.
func ForgetDrafts(db *gorm.DB, condition string, values ...any) error {
	return db.Exec(`UPDATE reconciliation_rows SET draft = NULL WHERE draft IS NOT NULL
		AND reconciliation_id IN (SELECT id FROM reconciliations WHERE stage = 'finished' AND `+condition+`)`, values...).Error
}

// RowTally counts a reconciliation's rows.
type RowTally []struct {
	RowFilter
	Total, Missing int
}

// TallyRows counts the saved rows themselves, so that a count and its list cannot differ.
func TallyRows(db *gorm.DB, id uuid.UUID) (tally RowTally, err error) {
	err = RowsOf(db, id, RowFilter{}).Group("standing, result, doubt").
		Select("standing, result, doubt, count(*) AS total, count(*) FILTER (WHERE " + plainlyMissing + ") AS missing").Scan(&tally).Error
	return tally, err
}

// Count is the number of rows that the filter selects.
func (t RowTally) Count(f RowFilter) (total int) {
	for _, group := range t {
		if (RowFilter{cmp.Or(f.Standing, group.Standing), cmp.Or(f.Result, group.Result), cmp.Or(f.Doubt, group.Doubt)}) == group.RowFilter {
			total += group.Total
		}
	}
	return total
}

// Of is the number of rows with a standing.
func (t RowTally) Of(standing Standing) int { return t.Count(RowFilter{Standing: standing}) }

// PlainlyMissing counts the PlainlyMissingRows.
func (t RowTally) PlainlyMissing() (total int) {
	for _, group := range t {
		total += group.Missing
	}
	return total
}
