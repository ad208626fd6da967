package models

import (
	"database/sql"
	"errors"
	"reflect"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// searchText has the customer's name on its third line, where the function search_words looks for it.
func (r *Record) searchText() string {
	var payment string
	if Readable(r.Revision().Payment) {
		payment = r.Revision().Payment
	}
	return strings.Join([]string{r.Key, r.Title, r.CustomerName, r.CustomerEmail, r.CustomerID, r.RequestID, payment}, "\n")
}

// SaveSearchText follows a change of the words by which the operation is found.
func (r *Record) SaveSearchText(tx *gorm.DB) error {
	return tx.Model(&SearchText{}).Where("operation_id = ?", r.ID).Update("text", r.searchText()).Error
}

// followRevision keeps the ways of finding the operation in step with a later revision.
func (r *Record) followRevision(tx *gorm.DB) error {
	if !r.isRevised() {
		return nil
	}
	if r.Unsaved.Moved {
		if err := tx.Table("operations").Where("id = ?", r.ID).Update("destination", r.Destination).Error; err != nil {
			return err
		}
	}
	err := tx.Where("operation_id = ? AND kind = ? AND value IN ?", r.ID, ByPayment, r.Unsaved.Left).Delete(&Identifier{}).Error
	if err != nil {
		return err
	}
	return r.SaveSearchText(tx)
}

func insert[T any](tx *gorm.DB, rows []T, clauses ...clause.Expression) error {
	if len(rows) == 0 {
		return nil
	}
	return tx.Clauses(clauses...).Omit(clause.Associations).CreateInBatches(rows, rowsPerStatement).Error
}

func (r *Record) saveMatches(tx *gorm.DB) error {
	if len(r.Unsaved.Matched) == 0 {
		return nil
	}
	return tx.Exec("UPDATE provider_events SET operation_id = ?, bytes = NULL, reference = '', payments = NULL WHERE id IN ? AND operation_id IS NULL", r.ID, r.Unsaved.Matched).Error
}

func (r *Record) saveAttachments(tx *gorm.DB) error {
	for _, file := range r.Unsaved.Attachments {
		if err := file.save(tx); err != nil {
			return err
		}
	}
	return nil
}

// saveClosure comes before the operation's row, whose trigger copies the strategy for the reports.
func (r *Record) saveClosure(tx *gorm.DB) error {
	switch {
	case r.Unsaved.Strategy != "":
		return insert(tx, []WrongResult{{r.ID, r.Unsaved.Strategy, *r.ClosedAt}}, clause.OnConflict{UpdateAll: true})
	case r.reopens():
		// What reopens has a new deadline, and only its history keeps how it had been closed.
		return tx.Exec("WITH forgotten AS (DELETE FROM wrong_results WHERE operation_id = @id) UPDATE operations SET due_at = @due WHERE id = @id",
			sql.Named("id", r.ID), sql.Named("due", r.DueAt)).Error
	}
	return nil
}

// Save writes all that was added, in the transaction that holds the operation's lock.
func (r *Record) Save(tx *gorm.DB) error {
	changes := r.Unsaved
	for _, write := range []func() error{
		func() error { return r.followRevision(tx) },
		func() error { return r.saveClosure(tx) },
		func() error { return r.saveRows(tx) },
		func() error { return insert(tx, changes.Proposals, clause.OnConflict{UpdateAll: true}) },
		func() error { return insert(tx, changes.Approvals) },
		func() error { return r.saveMatches(tx) },
		func() error { return insert(tx, changes.Mentions) },
		func() error { return r.saveAttachments(tx) },
	} {
		if err := write(); err != nil {
			return err
		}
	}
	r.Saved, r.Unsaved, r.RowVersion = r.Progress, Unsaved{}, ""
	return nil
}

// IsPlain reports whether UnsavedRows is all that Save would write, as it is for most changes.
func (r *Record) IsPlain() bool {
	changes := r.Unsaved
	return !r.isRevised() && !r.reopens() && !r.replacesAttempt() && changes.Strategy == "" &&
		len(changes.Proposals)+len(changes.Approvals)+len(changes.Matched)+len(changes.Mentions)+len(changes.Attachments) == 0
}

// NoteSaved follows the commit of UnsavedRows by the transaction with this id.
func (r *Record) NoteSaved(transaction string) {
	if r.rowChanged() {
		r.RowVersion = transaction
	}
	r.Saved, r.Unsaved = r.Progress, Unsaved{}
}

func (r *Record) isRevised() bool { return !r.IsNew() && len(r.Unsaved.Revisions) > 0 }

func (r *Record) reopens() bool { return r.Saved.State.Closed() && r.State != r.Saved.State }

func (r *Record) replacesAttempt() bool {
	return len(r.Unsaved.Ended) > 0 && len(r.Unsaved.Attempts) > 0
}

func (r *Record) rowChanged() bool { return !reflect.DeepEqual(r.Progress, r.Saved) }

func (r *Record) saveRows(tx *gorm.DB) error {
	write := func(rows *Rows, err error) error {
		if sql, values := Writing(rows); err == nil && sql != "" {
			_, err = tx.Statement.ConnPool.ExecContext(tx.Statement.Context, sql, values...)
		}
		return err
	}
	// Only one attempt may be out, so the last must have ended before the next is added.
	if r.replacesAttempt() {
		if err := write(r.endedRows()); err != nil {
			return err
		}
		r.Unsaved.Ended = nil
	}
	return write(r.UnsavedRows(tx))
}

func (r *Record) endedRows() (rows *Rows, err error) {
	rows = &Rows{}
	for _, attempt := range r.Unsaved.Ended {
		rows.changed = []string{r.ID.String()}
		err = errors.Join(err, addRows(rows, endRow{r.ID, attempt.Seq, attempt.EndedAt}))
	}
	return rows, err
}

// UnsavedRows returns the operation's own row, if that has changed, and what was added to its history. It seals with the keys of db.
func (r *Record) UnsavedRows(db *gorm.DB) (*Rows, error) {
	r.stampEvents()
	rows, err := r.endedRows()
	if r.IsNew() {
		err = errors.Join(err, addRows(rows, r.Operation), addRows(rows, SearchText{OperationID: r.ID, Text: r.searchText()}))
	} else if r.rowChanged() {
		rows.changed = []string{r.ID.String()}
		err = errors.Join(err, addRows(rows, progressRow{r.ID, r.Progress}))
	}
	added := r.Unsaved
	return rows, errors.Join(err,
		addRows(rows, sealContents(db, added.Contents)...), addRows(rows, added.Revisions...), addRows(rows, added.Attempts...),
		addRows(rows, added.Events...), addRows(rows, added.Effects...), addRows(rows, added.Identifiers...),
		addRows(rows, added.Callbacks...), addRows(rows, added.Notices...), addRows(rows, added.SignsOfLife...))
}

func (r *Record) stampEvents() {
	events := r.Unsaved.Events
	for i := range events {
		event := &events[i]
		event.StateBefore, event.StateAfter, event.OutcomeAfter = r.Saved.State, r.Saved.State, r.Saved.Outcome
		if i == len(events)-1 {
			event.StateAfter, event.OutcomeAfter = r.State, r.Outcome
		}
	}
}
