package models

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// DecisionKind says what a person has decided in a reconciliation.
type DecisionKind string

// A Confirmation says that an effect or an operation is a request's own. An Explanation accounts for a difference.
const (
	Confirmation DecisionKind = "confirmation"
	Explanation  DecisionKind = "explanation"
)

// ReconciliationDecision is a person's word, which counts in every run in which its facts hold.
type ReconciliationDecision struct {
	ID          int64
	Kind        DecisionKind
	Destination string
	// ReconciliationID is the run in which it was made.
	ReconciliationID uuid.UUID

	// The request, as its row gave it. A row without a time is given the middle of its period.
	Key, RequestID, Payment string
	Amount                  *int64
	Currency                string
	RequestedAt             *time.Time

	// Target is the effect's or operation's id that is confirmed, or what is explained if that is no request.
	Target, TargetName string
	OperationID        *uuid.UUID
	// Basis stands for the facts that it rests on. The confirmations of earlier releases have none.
	Basis string

	Reason              string
	Author, AuthorEmail string
	MadeAt              time.Time
	UndoneBy            string
	UndoneAt            *time.Time
}

// Item is the name of what it is about.
func (d ReconciliationDecision) Item() string { return cmp.Or(d.Key, d.RequestID, d.TargetName) }

// IsFor reports whether it is about the request with these names. Keys decide where both have one.
// Otherwise a request id also stands for the keys that start with it and a colon.
func (d ReconciliationDecision) IsFor(key, requestID string) bool {
	if d.Key != "" && key != "" {
		return d.Key == key
	}
	if d.Key != "" {
		return IsOfRequest(d.Key, d.RequestID, requestID)
	}
	return IsOfRequest(key, requestID, d.RequestID)
}

// IsOfRequest reports whether something with a key and a request id, of which either may be empty, is of the request.
func IsOfRequest(key, requestID, request string) bool {
	return request != "" && (requestID == request || key == request || KeyStem(key) == request)
}

// KeyStem is the part of a key before its first colon.
func KeyStem(key string) string {
	stem, _, _ := strings.Cut(key, ":")
	return stem
}

// Whose says whose a confirmed effect is, and how to free it.
func (d ReconciliationDecision) Whose() string {
	return fmt.Sprintf("was confirmed for %s by %s on %s. If that is wrong, an approver can undo it under Reports, Reconciliation, Decisions",
		d.Item(), d.Author, d.MadeAt.UTC().Format(TimeLayout))
}

// StandingDecisions starts a query for the decisions at these destinations that nobody has undone.
func StandingDecisions(db *gorm.DB, destinations []string) *gorm.DB {
	return db.Model(&ReconciliationDecision{}).Where("destination IN ? AND undone_at IS NULL", destinations)
}

// LockConfirmation returns the confirmation of an effect or operation, if there is one. Until the transaction ends, none is added.
func LockConfirmation(tx *gorm.DB, destinations []string, target string) (decision ReconciliationDecision, found bool, err error) {
	if err := LockNames(tx, []string{"\x00confirmation\x00" + target}); err != nil {
		return decision, false, err
	}
	decision, err = one[ReconciliationDecision](StandingDecisions(tx, destinations).Where("kind = 'confirmation' AND target = ?", target))
	if errors.Is(err, ErrNotFound) {
		return decision, false, nil
	}
	return decision, err == nil, err
}

// DecisionByID returns a decision, or ErrNotFound.
func DecisionByID(db *gorm.DB, id int64) (ReconciliationDecision, error) {
	return one[ReconciliationDecision](db.Where("id = ?", id))
}

// DecisionsOfRows returns the decisions that the rows mention, by id.
func DecisionsOfRows(db *gorm.DB, rows []ReconciliationRow) (map[int64]ReconciliationDecision, error) {
	var ids []int64
	for _, row := range rows {
		ids = append(append(ids, row.Proof.Decisions...), row.Proof.Lapsed...)
		for _, lookalike := range row.Lookalikes {
			ids = append(ids, lookalike.Decision)
		}
	}
	var found []ReconciliationDecision
	err := db.Where("id IN ?", ids).Find(&found).Error
	byID := map[int64]ReconciliationDecision{}
	for _, decision := range found {
		byID[decision.ID] = decision
	}
	return byID, err
}

// DecisionsBefore returns a page of decisions, newest first, with the text in a name or a payment. Zero is the first page.
func DecisionsBefore(db *gorm.DB, text string, before int64, limit int) (found []ReconciliationDecision, err error) {
	err = db.Where("strpos(lower(concat_ws(' ', key, request_id, payment, target_name)), lower(?)) > 0", text).
		Where("id < ?", cmp.Or(before, math.MaxInt64)).Order("id DESC").Limit(limit).Find(&found).Error
	return found, err
}

// UndoDecision reports false if somebody has undone it already.
func UndoDecision(tx *gorm.DB, id int64, by string, at time.Time) (bool, error) {
	result := tx.Exec("UPDATE reconciliation_decisions SET undone_by = ?, undone_at = ? WHERE id = ? AND undone_at IS NULL", by, at, id)
	return result.RowsAffected == 1, result.Error
}

// DecisionsVersion goes up whenever a decision is made or undone.
func DecisionsVersion(db *gorm.DB) (version int64, err error) {
	err = db.Raw("SELECT count(*) + count(undone_at) FROM reconciliation_decisions").Scan(&version).Error
	return version, err
}
