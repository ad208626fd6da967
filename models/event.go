package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// EventKind says what an entry in an operation's history records.
type EventKind string

// The kinds of event.
const (
	EventReceived EventKind = "received"
	EventConflict EventKind = "conflict"
	EventAttempt  EventKind = "attempt"
	EventReply    EventKind = "reply"
	EventCheck    EventKind = "check"
	EventPayment  EventKind = "payment"
	EventSighting EventKind = "sighting"
	EventDecision EventKind = "decision"
	EventRevision EventKind = "revision"
	EventProposal EventKind = "proposal"
	EventOwner    EventKind = "owner"
	EventNote     EventKind = "note"
	EventReveal   EventKind = "reveal"
	EventState    EventKind = "state"
)

// Event is one entry in an operation's history. The table is append-only.
type Event struct {
	OperationID uuid.UUID
	Seq         rules.Seq
	At          time.Time
	Kind        EventKind
	// ActorID is nil when a workflow or the inbox acted.
	ActorID *rules.UserID
	Actor   string
	// Text is the inbox's account of it; Words are a person's own.
	Text  string
	Words string
	Fact  *Fact `gorm:"serializer:json"`
	// ContentID names the raw evidence, if any was kept.
	ContentID  *uuid.UUID
	ProposalID *uuid.UUID
	// Of the events that commit together, the last carries the change of state.
	StateBefore  rules.State
	StateAfter   rules.State
	OutcomeAfter rules.Outcome
}

// Fact is what an event tells the rules. One of its pointers is set.
type Fact struct {
	Reply *rules.Reply `json:"reply,omitempty"`
	// Attempt is the attempt that the reply answers, and Headers those worth keeping from it.
	Attempt rules.Seq         `json:"attempt,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Lapsed marks a reply that only stands for the lack of one by the deadline.
	Lapsed   bool            `json:"lapsed,omitempty"`
	Check    *rules.Check    `json:"check,omitempty"`
	Sighting *rules.Sighting `json:"sighting,omitempty"`
	Decision *rules.Decision `json:"decision,omitempty"`
	Payment  *PaymentFact    `json:"payment,omitempty"`
	// ProviderEvent is the provider's id of the event that brought the sighting, if one did.
	ProviderEvent string `json:"provider_event,omitempty"`
}

// PaymentFact is the provider's word on the payment that a payload names.
type PaymentFact struct {
	Named    string   `json:"named"`
	IDs      []string `json:"ids"`
	Currency string   `json:"currency"`
}

// EventsBefore returns the newest of an operation's events that come before seq, newest first.
func EventsBefore(db *gorm.DB, operation uuid.UUID, seq rules.Seq, limit int) ([]Event, error) {
	var events []Event
	err := db.Where("operation_id = ? AND seq < ?", operation, seq).Order("seq DESC").Limit(limit).Find(&events).Error
	return events, err
}
