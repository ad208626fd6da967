package models

import (
	"database/sql"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"recovery-inbox/internal/rules"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// recordHead is a record's own row with its owner.
type recordHead struct {
	Operation
	OwnerName, OwnerEmail string
	Absence               Absence
	RowVersion            string
}

// The owner is read by subqueries because, unlike a join, they run again after a wait for the row's lock.
const selectRecordHead = `SELECT *, xmin::text AS row_version, (SELECT name FROM users WHERE id = owner_id) AS owner_name,
	(SELECT email FROM users WHERE id = owner_id) AS owner_email, ` + absenceOfOwner + ` AS absence
	FROM operations WHERE id = ?`

const forUpdate = " FOR NO KEY UPDATE"

// Record reads an operation's history, or returns ErrNotFound.
// It needs a transaction that sees one snapshot.
func (t Tables) Record(id uuid.UUID) (*Record, error) {
	record, err := loadHead(t.DB.Raw(selectRecordHead, id))
	if err != nil {
		return nil, err
	}
	return record, record.loadHistory(t.DB)
}

func loadHead(query *gorm.DB) (*Record, error) {
	head, err := One[recordHead](query)
	return &Record{
		Operation: head.Operation, OwnerName: head.OwnerName, OwnerEmail: head.OwnerEmail, OwnerAbsence: head.Absence,
		Saved: head.Progress, RowVersion: head.RowVersion,
	}, err
}

func (r *Record) loadHistory(tx *gorm.DB) error {
	return errors.Join(
		tx.Raw("SELECT * FROM revisions WHERE operation_id = ? ORDER BY number", r.ID).Find(&r.Revisions).Error,
		tx.Raw("SELECT * FROM attempts WHERE operation_id = ? ORDER BY seq", r.ID).Find(&r.Attempts).Error,
		r.loadFacts(tx),
		tx.Preload("Approvals").Preload("Followup").Where("operation_id = ?", r.ID).Order("created_at, id").Find(&r.Proposals).Error,
	)
}

// loadFacts scans and decodes for itself, since GORM's way of doing so was most of the cost of a long history.
func (r *Record) loadFacts(tx *gorm.DB) error {
	var sentence, fact sql.RawBytes
	return EachRow(tx.Raw(`SELECT seq, at, kind, actor_id, actor, coalesce(sentence, 'null'), text, words, fact, content_id, proposal_id,
		state_before, state_after, outcome_after FROM events WHERE operation_id = ? AND fact IS NOT NULL ORDER BY seq`, r.ID), func(rows *sql.Rows) error {
		r.Facts = append(r.Facts, Event{OperationID: r.ID})
		e := &r.Facts[len(r.Facts)-1]
		if err := rows.Scan(&e.Seq, &e.At, &e.Kind, &e.ActorID, &e.Actor, &sentence, &e.OldText, &e.Words, &fact, &e.ContentID, &e.ProposalID,
			&e.StateBefore, &e.StateAfter, &e.OutcomeAfter); err != nil {
			return err
		}
		return errors.Join(json.Unmarshal(sentence, &e.Sentence, asSaved), json.Unmarshal(fact, &e.Fact, asSaved))
	})
}

// asSaved reads what encoding/json has written, without the pass that it first makes to check the syntax.
var asSaved = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// LockRecord is Record, and keeps everybody else from changing the operation until the transaction ends.
// A compensation also locks its parent, so that it takes turns with the others and with their approval.
// A parent never locks its compensations, so the two cannot wait for each other.
//
// The caller may have the record as it last saved it. If no event has been added since, the history is not read again.
func (t Tables) LockRecord(id uuid.UUID, lastSaved *Record) (*Record, error) {
	record, err := loadHead(t.DB.Raw(selectRecordHead+forUpdate, id))
	if err == nil && record.ParentID != nil {
		err = t.DB.Exec("SELECT FROM operations WHERE id = ?"+forUpdate, *record.ParentID).Error
	}
	if err != nil {
		return nil, err
	}
	if !lastSaved.HoldsItsHistory() || lastSaved.Seq != record.Seq || record.Erased() {
		return record, record.loadHistory(t.DB)
	}
	record.CopyHistory(lastSaved)
	return record, nil
}

// HoldsItsHistory reports whether the record, which may be nil, stays true until an event is added.
// Proposals bring in the state of other operations.
func (r *Record) HoldsItsHistory() bool { return r != nil && !r.HasNews() && len(r.Proposals) == 0 }

// CopyHistory takes that of an earlier reading of the operation, which stays as it is.
func (r *Record) CopyHistory(from *Record) {
	r.Revisions, r.Attempts, r.Facts, r.Contents = slices.Clone(from.Revisions), slices.Clone(from.Attempts), slices.Clone(from.Facts), from.Contents
}

// Records is Record for many operations, in a number of queries that does not grow with them.
func (t Tables) Records(operations []Operation) ([]*Record, error) {
	tx := t.DB
	records, byID := make([]*Record, len(operations)), map[uuid.UUID]*Record{}
	ids, ownerIDs := make([]uuid.UUID, len(operations)), make([]rules.UserID, len(operations))
	for i, operation := range operations {
		records[i] = &Record{Operation: operation, Saved: operation.Progress}
		byID[operation.ID], ids[i], ownerIDs[i] = records[i], operation.ID, valueOf(operation.OwnerID)
	}
	var all Record
	var owners []User
	own := tx.Where("operation_id IN ?", ids).Session(&gorm.Session{})
	err := errors.Join(
		own.Order("number").Find(&all.Revisions).Error,
		own.Order("seq").Find(&all.Attempts).Error,
		own.Where("fact IS NOT NULL").Order("seq").Find(&all.Facts).Error,
		own.Preload("Approvals").Preload("Followup").Order("created_at, id").Find(&all.Proposals).Error,
		tx.Select("id", "name", "email").Where("id IN ?", ownerIDs).Find(&owners).Error,
	)
	for _, revision := range all.Revisions {
		record := byID[revision.OperationID]
		record.Revisions = append(record.Revisions, revision)
	}
	for _, attempt := range all.Attempts {
		record := byID[attempt.OperationID]
		record.Attempts = append(record.Attempts, attempt)
	}
	for _, event := range all.Facts {
		record := byID[event.OperationID]
		record.Facts = append(record.Facts, event)
	}
	for _, proposal := range all.Proposals {
		record := byID[proposal.OperationID]
		record.Proposals = append(record.Proposals, proposal)
	}
	users := map[rules.UserID]User{}
	for _, owner := range owners {
		users[owner.ID] = owner
	}
	for _, record := range records {
		owner := users[valueOf(record.OwnerID)]
		record.OwnerName, record.OwnerEmail = owner.Name, owner.Email
	}
	return records, err
}
