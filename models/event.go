package models

import (
	"strings"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
)

// EventKind says what an entry in an operation's history records.
type EventKind string

// The kinds that code names. Each code in wording/history.go begins with its kind.
const (
	EventAttempt  EventKind = "attempt"
	EventReply    EventKind = "reply"
	EventCheck    EventKind = "check"
	EventPayment  EventKind = "payment"
	EventSighting EventKind = "sighting"
	EventDecision EventKind = "decision"
	EventProposal EventKind = "proposal"
	EventNote     EventKind = "note"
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
	// Sentence is the inbox's account of it, and OldText that of an event from before there were codes. Text gives either.
	Sentence *wording.Sentence `gorm:"serializer:json"`
	OldText  string            `gorm:"column:text"`
	// Words are a person's own.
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

// Text is the inbox's account of the event, in English.
func (e Event) Text() string {
	if e.Kind == EventState && e.OldText == "" {
		return wording.StatusChanged
	}
	if e.Sentence == nil {
		return e.OldText
	}
	fact := valueOf(e.Fact)
	return e.Sentence.Text(wording.Evidence{
		Reply: valueOf(fact.Reply), Check: valueOf(fact.Check), Effect: valueOf(fact.Sighting).Effect, Category: valueOf(fact.Decision).Category,
	})
}

// By names who acted. The id is zero for a workflow.
func (e Event) By(id rules.UserID, name string) Event {
	e.ActorID, e.Actor = Nullable(id), name
	return e
}

// Saying adds a person's words.
func (e Event) Saying(words string) Event {
	e.Words = strings.TrimSpace(words)
	return e
}

// Showing adds what the event tells the rules.
func (e Event) Showing(fact Fact) Event {
	e.Fact = &fact
	return e
}

// Because adds the rules' reason to the sentence.
func (e Event) Because(reason rules.Reason) Event {
	e.Sentence.Add(reason)
	return e
}

// Fact is what an event tells the rules. Of the pointers before Reading, one is set.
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
	// Reading goes with a check, and is for pages alone.
	Reading *Reading `json:"reading,omitempty"`
	// ProviderEvent is the provider's id of the event that brought the sighting, if one did.
	ProviderEvent string `json:"provider_event,omitempty"`
	// Prevented is for the reports. It marks a check that stopped a send by finding its effect, and the answer "the same" to a hold.
	Prevented bool `json:"prevented,omitempty"`
}

// PaymentFact is the provider's word on the payment that a payload names.
type PaymentFact struct {
	Named    string             `json:"named"`
	IDs      []string           `json:"ids"`
	Currency string             `json:"currency"`
	URL      string             `json:"url,omitempty"`
	Mode     rules.ProviderMode `json:"mode,omitempty"`
}

// Reading is what a check showed of the whole payment. It holds nothing that a person wrote or that names one,
// so it is not encrypted and outlasts an erasure, as an operation's own amount does.
type Reading struct {
	Named string `json:"named"`
	// Funds is nil if only the refunds were read.
	Funds   *Funds         `json:"funds,omitempty"`
	Refunds []ListedRefund `json:"refunds,omitempty"`
	// Partial is set if the payment may have further refunds.
	Partial bool `json:"partial,omitempty"`
}

// Funds is a destination.Funds as it is saved.
type Funds struct {
	Paid     int64 `json:"paid"`
	Left     int64 `json:"left"`
	Disputed bool  `json:"disputed,omitempty"`
}

// ListedRefund is one of a reading's.
type ListedRefund struct {
	// Name is that of its rules.Effect.
	Name      string             `json:"name"`
	Status    rules.EffectStatus `json:"status"`
	Cancelled bool               `json:"cancelled,omitempty"`
	// Minor is zero if its amount could not be read.
	Minor int64     `json:"minor,omitempty"`
	At    time.Time `json:"at,omitzero"`
	// Of is the operation that it was known to belong to, or whose reference it carried.
	Of uuid.UUID `json:"of,omitzero"`
}

// Listed keeps of an effect what a reading may.
func Listed(effect rules.Effect, of uuid.UUID) ListedRefund {
	return ListedRefund{
		Name: effect.Name(), Status: effect.Status, Cancelled: effect.Cancelled(), Minor: valueOf(effect.Amount).Minor, At: effect.CreatedAt, Of: of,
	}
}

// EventsBefore returns the newest of an operation's events that come before seq, newest first.
func (t Tables) EventsBefore(operation uuid.UUID, seq rules.Seq, limit int) ([]Event, error) {
	return All[Event](t.DB.Where("operation_id = ? AND seq < ?", operation, seq).Order("seq DESC").Limit(limit))
}
