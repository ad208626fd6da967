package sandbox

import (
	"bytes"
	"time"
)

// stripeVersion is the API version that events claim: the one that stripe-go v85 expects.
const stripeVersion = "2026-03-25.dahlia"

// EventType names what happened. A record's are "job.created", "job.updated", "job.deleted" and so on.
type EventType string

// The types of Stripe's events.
const (
	EventRefundCreated EventType = "refund.created"
	EventRefundUpdated EventType = "refund.updated"
	EventRefundFailed  EventType = "refund.failed"
)

// Event is a webhook message. The provider records it and leaves its delivery to the caller.
type Event struct {
	ID   string
	Type EventType
	// Subject is the id of the refund or record.
	Subject string
	// Collection is empty for a Stripe event.
	Collection Collection
	Created    time.Time
	// Body shows the subject as it was when the event happened.
	Body []byte
}

func (e Event) clone() Event {
	e.Body = bytes.Clone(e.Body)
	return e
}

// Events returns every event, oldest first.
func (p *Provider) Events() []Event {
	return copiesWhere(p, &p.events, func(Event) bool { return true })
}

// EventsOf returns the events about one refund or record, oldest first.
func (p *Provider) EventsOf(id string) []Event {
	return copiesWhere(p, &p.events, func(event Event) bool { return event.Subject == id })
}

// OnEvent sets a function that is told of each new event before the call that caused it is
// answered. It may call the provider, and may run concurrently. Nil removes it.
func (p *Provider) OnEvent(subscriber func(Event)) {
	p.change(func() { p.subscriber = subscriber })
}

type stripeEventJSON struct {
	ID         string    `json:"id"`
	Object     string    `json:"object"`
	Type       EventType `json:"type"`
	Account    string    `json:"account,omitempty"`
	APIVersion string    `json:"api_version"`
	Created    int64     `json:"created"`
	Livemode   bool      `json:"livemode"`
	Data       struct {
		Object refundJSON `json:"object"`
	} `json:"data"`
	Request struct {
		ID             nullable `json:"id"`
		IdempotencyKey nullable `json:"idempotency_key"`
	} `json:"request"`
}

// addRefundEvent takes a zero cause for a change that no API request made.
func (p *Provider) addRefundEvent(eventType EventType, refund *refundEntry, cause Request) {
	event := Event{ID: newID("evt"), Type: eventType, Subject: refund.ID, Created: p.now()}
	body := stripeEventJSON{
		ID: event.ID, Object: "event", Type: eventType, Account: refund.Account,
		APIVersion: stripeVersion, Created: event.Created.Unix(),
	}
	body.Data.Object = refund.wire()
	body.Request.ID, body.Request.IdempotencyKey = nullable(cause.ID), nullable(cause.IdempotencyKey)
	event.Body = mustJSON(body)
	p.events = append(p.events, event)
}

type recordEventJSON struct {
	Type      EventType  `json:"type"`
	Timestamp string     `json:"timestamp"`
	Data      recordJSON `json:"data"`
}

func (p *Provider) addRecordEvent(verb string, record *recordEntry) {
	event := Event{
		ID: newID("msg"), Type: EventType(record.Collection.singular() + "." + verb),
		Subject: record.ID, Collection: record.Collection, Created: p.now(),
	}
	event.Body = mustJSON(recordEventJSON{
		Type: event.Type, Timestamp: event.Created.UTC().Format(time.RFC3339Nano), Data: record.wire(),
	})
	p.events = append(p.events, event)
}
