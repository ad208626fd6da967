package models

import (
	"cmp"
	"fmt"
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

// Confirmation returns that of an effect or operation, or nil. Until the transaction ends, none is added.
func (t Tables) Confirmation(destinations []string, target string) (*ReconciliationDecision, error) {
	if err := LockNames(t.DB, []string{"\x00confirmation\x00" + target}); err != nil {
		return nil, err
	}
	return Optional(One[ReconciliationDecision](StandingDecisions(t.DB, destinations).Where("kind = 'confirmation' AND target = ?", target)))
}
