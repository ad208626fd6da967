package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Collection is a kind of record, served at /v1/{collection}.
type Collection string

// The collections of the record API. Every record needs a reference, and a job a site_id too.
const (
	Jobs     Collection = "jobs"
	Contacts Collection = "contacts"
	Tasks    Collection = "tasks"
	Emails   Collection = "emails"
	Tags     Collection = "tags"
)

// Collections returns every collection.
func Collections() []Collection { return []Collection{Jobs, Contacts, Tasks, Emails, Tags} }

func (c Collection) exists() bool { return slices.Contains(Collections(), c) }

func (c Collection) singular() string { return strings.TrimSuffix(string(c), "s") }

// RecordState is how far a record has come.
type RecordState string

// The states of a record. A healthy request makes a scheduled job, and any other record done.
const (
	RecordQueued    RecordState = "queued"
	RecordScheduled RecordState = "scheduled"
	RecordDone      RecordState = "done"
	RecordRejected  RecordState = "rejected"
)

// Record is a line of a collection's ledger.
type Record struct {
	ID         string
	Collection Collection
	Reference  string
	State      RecordState
	// Fields holds the payload's members, as JSON.
	Fields map[string]json.RawMessage
	// IdempotencyKey is the key of the request that made the record, if any.
	IdempotencyKey string
	Created        time.Time
	// Deleted records are gone from the API, and stay in the ledger.
	Deleted bool
}

// Field returns a member of the payload as text: a string unquoted, anything else as JSON.
// It is empty for a member that is missing or null.
func (r Record) Field(name string) string {
	var text string
	if json.Unmarshal(r.Fields[name], &text) != nil {
		return string(r.Fields[name])
	}
	return text
}

type recordEntry struct {
	Record
	position int
}

func (r *recordEntry) snapshot() Record {
	record := r.Record
	record.Fields = make(map[string]json.RawMessage, len(r.Fields))
	for name, value := range r.Fields {
		record.Fields[name] = bytes.Clone(value)
	}
	return record
}

type recordLedger struct {
	all         []*recordEntry
	byID        map[string]*recordEntry
	byReference map[string][]*recordEntry
	habits      Habits
}

// Habits are ways in which an ordinary API differs from the tidy one. The zero value has none.
type Habits struct {
	// LowerCasesReferences stores each new reference in lower case.
	LowerCasesReferences bool
	// SearchesInLowerCase lowers a reference before it searches by it.
	SearchesInLowerCase bool
	// NoContentForNone answers 204 in place of an empty list.
	NoContentForNone bool
}

// SetHabits changes how a collection behaves from now on.
func (p *Provider) SetHabits(collection Collection, habits Habits) {
	p.change(func() { p.records[collection].habits = habits })
}

func (l *recordLedger) withReference(reference string) []*recordEntry {
	if l.habits.SearchesInLowerCase {
		reference = strings.ToLower(reference)
	}
	return l.byReference[reference]
}

// Records returns every record ever made in a collection, deleted ones included, oldest first.
func (p *Provider) Records(collection Collection) []Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !collection.exists() {
		return nil
	}
	records := make([]Record, len(p.records[collection].all))
	for i, entry := range p.records[collection].all {
		records[i] = entry.snapshot()
	}
	return records
}

// Jobs is short for Records(Jobs).
func (p *Provider) Jobs() []Record { return p.Records(Jobs) }

// RecordByHand makes a record from a JSON payload, with no request in the log.
func (p *Provider) RecordByHand(collection Collection, payload string) (Record, error) {
	if !collection.exists() {
		return Record{}, fmt.Errorf("collection %s: %w", collection, ErrNotFound)
	}
	record, refusal := draftRecord(collection, []byte(payload))
	if refusal != nil {
		return Record{}, refusal
	}
	p.change(func() { record = p.addRecord(record).snapshot() })
	return record, nil
}

// SetRecordState moves a record of any collection to any state, and records an event.
func (p *Provider) SetRecordState(id string, state RecordState) error {
	err := fmt.Errorf("record %s: %w", id, ErrNotFound)
	p.change(func() {
		for _, ledger := range p.records {
			if record := ledger.byID[id]; record != nil && !record.Deleted {
				record.State, err = state, nil
				p.addRecordEvent("updated", record)
			}
		}
	})
	return err
}

func (p *Provider) addRecord(draft Record) *recordEntry {
	healthy := RecordDone
	if draft.Collection == Jobs {
		healthy = RecordScheduled
	}
	ledger := p.records[draft.Collection]
	if ledger.habits.LowerCasesReferences {
		draft.Fields["reference"] = mustJSON(strings.ToLower(draft.Field("reference")))
	}
	draft.ID, draft.Created = newID(draft.Collection.singular()), p.now()
	draft.Reference, draft.State = draft.Field("reference"), cmp.Or(draft.State, healthy)

	record := &recordEntry{Record: draft, position: len(ledger.all)}
	ledger.all = append(ledger.all, record)
	ledger.byID[record.ID] = record
	ledger.byReference[record.Reference] = append(ledger.byReference[record.Reference], record)
	p.addRecordEvent("created", record)
	return record
}
