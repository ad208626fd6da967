package models

import (
	"database/sql"
	"reflect"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Save writes all that was added, in the transaction that holds the operation's lock.
func (r *Record) Save(tx *gorm.DB) error {
	r.stampEvents()
	changes := r.Unsaved
	for _, write := range []func() error{
		func() error { return r.followRevision(tx) },
		func() error { return r.saveClosure(tx) },
		func() error { return r.saveHistory(tx) },
		func() error { return insert(tx, changes.Proposals, clause.OnConflict{UpdateAll: true}) },
		func() error { return insert(tx, changes.Approvals) },
		func() error { return insert(tx, changes.Callbacks) },
		func() error { return r.saveMatches(tx) },
	} {
		if err := write(); err != nil {
			return err
		}
	}
	r.Saved, r.Unsaved = r.Progress, Unsaved{}
	return nil
}

// saveHistory is all that most changes write, and takes one statement.
func (r *Record) saveHistory(tx *gorm.DB) error {
	changes, w := r.Unsaved, &writes{tx: tx}
	if r.IsNew() {
		addInserts(w, "", r.Operation)
		addInserts(w, "", SearchText{OperationID: r.ID, Text: r.searchText()})
	} else if !reflect.DeepEqual(r.Progress, r.Saved) {
		w.updateProgress(r.ID, &r.Progress)
	}
	for _, attempt := range changes.Ended {
		w.endAttempt(attempt)
	}
	// Only one attempt may be out, so the last must have ended before the next is added.
	if len(changes.Ended) > 0 && len(changes.Attempts) > 0 {
		w.err = w.run()
	}
	addInserts(w, "", sealContents(tx, changes.Contents)...)
	addInserts(w, "", changes.Revisions...)
	addInserts(w, "", changes.Attempts...)
	addInserts(w, "", changes.Events...)
	addInserts(w, "", changes.Effects...)
	addInserts(w, " ON CONFLICT DO NOTHING", changes.Identifiers...)
	addInserts(w, "", changes.Notices...)
	addInserts(w, "", changes.SignsOfLife...)
	return w.run()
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

func (r *Record) searchText() string {
	return strings.Join([]string{r.Key, r.Title, r.CustomerName, r.CustomerEmail, r.CustomerID, r.RequestID, r.Revision().Payment}, "\n")
}

// followRevision keeps the ways of finding the operation in step with a later revision.
func (r *Record) followRevision(tx *gorm.DB) error {
	if r.IsNew() || len(r.Unsaved.Revisions) == 0 {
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
	return tx.Model(&SearchText{}).Where("operation_id = ?", r.ID).Update("text", r.searchText()).Error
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
	return tx.Exec("UPDATE provider_events SET operation_id = ?, bytes = NULL WHERE id IN ? AND operation_id IS NULL", r.ID, r.Unsaved.Matched).Error
}

// saveClosure comes before the operation's row, whose trigger copies the strategy for the reports.
func (r *Record) saveClosure(tx *gorm.DB) error {
	switch {
	case r.Unsaved.Strategy != "":
		return insert(tx, []WrongResult{{r.ID, r.Unsaved.Strategy, *r.ClosedAt}}, clause.OnConflict{UpdateAll: true})
	case r.Saved.State.Closed() && r.State != r.Saved.State:
		// What reopens has a new deadline, and only its history keeps how it had been closed.
		return tx.Exec("WITH forgotten AS (DELETE FROM wrong_results WHERE operation_id = @id) UPDATE operations SET due_at = @due WHERE id = @id",
			sql.Named("id", r.ID), sql.Named("due", r.DueAt)).Error
	}
	return nil
}
