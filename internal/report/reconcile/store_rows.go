package reconcile

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/models"
)

// Nothing resembles these, so nothing needs to be seen before they are added.
const plainlyMissing = "new_key <> '' AND draft IS NOT NULL AND lookalikes IS NULL"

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
func RowsAfter(query *gorm.DB, after int64, limit int) ([]ReconciliationRow, error) {
	return models.All[ReconciliationRow](query.Where("id > ?", after).Order("id").Limit(limit))
}

// eachRow streams the rows that a query selects, in order and without their drafts.
func eachRow(query *gorm.DB, visit func(*ReconciliationRow)) error {
	return models.EachRow(query.Omit("draft").Order("id"), func(rows *sql.Rows) error {
		var row ReconciliationRow
		if err := query.ScanRows(rows, &row); err != nil {
			return err
		}
		visit(&row)
		return nil
	})
}

// saveSearch changes nothing else of the row, whose draft may have been erased since it was read.
func saveSearch(tx *gorm.DB, row ReconciliationRow) error {
	return tx.Model(&row).Select("search").Updates(&row).Error
}

// saveJudgements takes rows in order of id. It also forgets the draft of each row that has an operation by its own name, or is not counted.
func saveJudgements(tx *gorm.DB, rows []*ReconciliationRow) error {
	type judged struct {
		ID int64 `json:"id"`
		Judgement
	}
	for chunk := range slices.Chunk(rows, rowsPerChunk) {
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

// forgetDrafts erases the payloads and customers of the finished reconciliations that the condition selects.
func forgetDrafts(db *gorm.DB, condition string, values ...any) error {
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

// PlainlyMissing counts the rows that can become operations unseen.
func (t RowTally) PlainlyMissing() (total int) {
	for _, group := range t {
		total += group.Missing
	}
	return total
}

// DecisionsOfRows returns the decisions that the rows mention, by id.
func DecisionsOfRows(db *gorm.DB, rows []ReconciliationRow) (map[int64]models.ReconciliationDecision, error) {
	var ids []int64
	for _, row := range rows {
		ids = append(append(ids, row.Proof.Decisions...), row.Proof.Lapsed...)
		for _, lookalike := range row.Lookalikes {
			ids = append(ids, lookalike.Decision)
		}
	}
	found, err := models.All[models.ReconciliationDecision](db.Where("id IN ?", ids))
	byID := map[int64]models.ReconciliationDecision{}
	for _, decision := range found {
		byID[decision.ID] = decision
	}
	return byID, err
}

// decisionsVersion goes up whenever a decision is made or undone.
func decisionsVersion(db *gorm.DB) (version int64, err error) {
	err = db.Raw("SELECT count(*) + count(undone_at) FROM reconciliation_decisions").Scan(&version).Error
	return version, err
}
