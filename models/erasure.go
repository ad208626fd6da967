package models

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// AuditErased has the operation's key as its subject, and the reason as its detail.
const AuditErased AuditAction = "operation_erased"

// ErasedText stands where something was erased.
const ErasedText = "[erased]"

// ErrErased is returned in place of bytes that were erased.
var ErrErased = errors.New("its saved data was erased")

// failedRunMessage finds the error's own words in the OldText of a run that n8n says has failed.
const failedRunMessage = `(n8n says that [^:]* failed(?: at “[^”]*”)?): .*`

// A shorter name would be found by chance in other words.
const shortestErasedName = 4

const family = `SELECT id FROM operations WHERE id IN (
	WITH RECURSIVE family AS (
		SELECT id FROM operations WHERE id = ?
		UNION ALL SELECT o.id FROM operations o JOIN family ON o.parent_id = family.id
	) SELECT id FROM family) ORDER BY id DESC`

// Family lists an operation and all its compensations, newest first.
func Family(db *gorm.DB, id uuid.UUID) (ids []uuid.UUID, err error) {
	err = db.Raw(family, id).Scan(&ids).Error
	return ids, err
}

// LockFamily locks each compensation before its parent, as LockRecord does.
func LockFamily(tx *gorm.DB, id uuid.UUID) error {
	return tx.Exec(family+" FOR NO KEY UPDATE", id).Error
}

// ClosedBefore returns the next operations, after the given one, that closed before the time and are not erased.
// It leaves out compensations, which are erased with their parents.
func ClosedBefore(db *gorm.DB, before time.Time, after Operation, limit int) ([]Operation, error) {
	return All[Operation](db.Select("id", "closed_at").Where("closed_at < ? AND erased_at IS NULL AND parent_id IS NULL", before).
		Where("(closed_at, id) > (?, ?)", valueOf(after.ClosedAt), after.ID).Order("closed_at, id").Limit(limit))
}

// ofRequest selects what a reconciliation keeps about an operation or its request.
const ofRequest = `(operation_id = @id OR key = @key OR request_id <> '' AND request_id IN (@request, @key, split_part(@key, ':', 1)))`

// erasures take an operation's data out of every table.
var erasures = []string{
	`UPDATE operations SET erased_at = @now, title = '', customer_id = '', customer_name = '', customer_email = '',
		facts_id = NULL, callback_id = NULL, trouble = '' WHERE id = @id`,
	`UPDATE contents SET bytes = NULL WHERE operation_id = @id`,
	`UPDATE search_texts SET text = @search WHERE operation_id = @id`,
	`DELETE FROM identifiers WHERE value = @customer AND value <> @request AND kind = @reference AND operation_id = @id`,
	`UPDATE provider_events SET reference = '', payments = NULL WHERE operation_id = @id`,
	`UPDATE quarantined_reports SET raw = NULL WHERE operation_id = @id`,
	`UPDATE reconciliation_rows SET draft = NULL WHERE draft IS NOT NULL AND ` + ofRequest,
	`UPDATE proposals SET ask = jsonb_set(ask, '{compensation,summary}', to_jsonb(CAST(@erased AS text)))
		WHERE operation_id = @id AND ask #> '{compensation,summary}' IS NOT NULL`,
	`UPDATE callbacks SET status = 'stopped', failure = 'its address was erased' WHERE operation_id = @id AND status = 'waiting' AND @addressed`,
	`UPDATE imports SET examples = (
		SELECT jsonb_agg(CASE WHEN e ->> 'Key' = @key THEN e - 'Title' ELSE e END) FROM jsonb_array_elements(examples) e
	) WHERE jsonb_contains(examples, jsonb_build_array(jsonb_build_object('Key', CAST(@key AS text))))`,
	`UPDATE alerts SET subject = split_part(subject, ':', 1) WHERE id IN (SELECT alert_id FROM notices WHERE operation_id = @id)`,
	`UPDATE events SET text = regexp_replace(text, @failure, '\1: ' || @erased || '.') WHERE operation_id = @id AND kind = 'received' AND text ~ @failure`,
	`UPDATE events SET sentence = jsonb_set(sentence, '{quote}', to_jsonb(CAST(@erased AS text))) WHERE operation_id = @id AND sentence ->> 'quote' <> ''`,
	`UPDATE events SET fact = fact - 'headers' WHERE operation_id = @id AND fact -> 'headers' IS NOT NULL`,
	`UPDATE events SET fact = jsonb_set(fact, '{reply,message}', to_jsonb(CAST(@erased AS text)))
		WHERE operation_id = @id AND fact #>> '{reply,message}' <> ''`,
	`UPDATE events SET fact = jsonb_set(fact, '{check,failure}', to_jsonb(CAST(@erased AS text)))
		WHERE operation_id = @id AND fact #>> '{check,failure}' <> ''`,
	// The key on a lookalike is whatever somebody wrote at the provider.
	`UPDATE events SET fact = jsonb_set(fact, '{check,lookalikes}', (SELECT jsonb_agg(l - 'key') FROM jsonb_array_elements(fact #> '{check,lookalikes}') l))
		WHERE operation_id = @id AND fact #> '{check,lookalikes}' IS NOT NULL`,
	`UPDATE events SET fact = jsonb_set(fact, '{check,effects}', (SELECT jsonb_agg(e - 'key') FROM jsonb_array_elements(fact #> '{check,effects}') e))
		WHERE operation_id = @id AND fact #> '{check,effects}' IS NOT NULL`,
	`UPDATE events SET fact = fact #- '{sighting,effect,key}' WHERE operation_id = @id AND fact #> '{sighting,effect,key}' IS NOT NULL`,
}

// quotationErasures take what matches one pattern out of the texts and arguments that may quote it.
var quotationErasures = []string{
	`UPDATE events SET text = ` + scrubbed("text") + `, words = ` + scrubbed("words") + ` WHERE operation_id = @id AND (text ~ @pattern OR words ~ @pattern )`,
	`UPDATE events SET sentence = jsonb_set(sentence, '{args}', to_jsonb(ARRAY(SELECT ` + scrubbed("arg") + ` FROM jsonb_array_elements_text(sentence -> 'args') arg)))
		WHERE operation_id = @id AND EXISTS (SELECT FROM jsonb_array_elements_text(sentence -> 'args') arg WHERE arg ~ @pattern )`,
	`UPDATE proposals SET reason = ` + scrubbed("reason") + `, ended_why = ` + scrubbed("ended_why") + `, result = ` + scrubbed("result") + ` WHERE operation_id = @id`,
	`UPDATE callbacks SET message = ` + scrubbed("message") + ` WHERE operation_id = @id`,
	`UPDATE reconciliation_decisions SET reason = ` + scrubbed("reason") + ` WHERE ` + ofRequest,
	`UPDATE batch_items SET why = ` + scrubbed("why") + `, detail = ` + scrubbed("detail") + ` WHERE operation_id = @id AND detail <> ''`,
}

func scrubbed(column string) string { return "regexp_replace(" + column + ", @pattern, @erased, 'g')" }

// referenceErasures replace a reference alike wherever the rules compare it, so that the outcome stays.
var referenceErasures = []string{
	`UPDATE revisions SET reference = @digest WHERE operation_id = @id AND reference = @personal`,
	`UPDATE attempts SET reference = @digest WHERE operation_id = @id AND reference = @personal`,
	`UPDATE events SET fact = jsonb_set(fact, '{check,reference}', to_jsonb(CAST(@digest AS text)))
		WHERE operation_id = @id AND fact #>> '{check,reference}' = @personal`,
}

// ErasedReference is what stays of a reference that named a customer. It still shows that a later operation shares it.
func ErasedReference(reference string) string {
	return fmt.Sprintf("erased:%x", sha256.Sum256([]byte(reference)))
}

// Traces are the copies of a customer's data that an operation and its compensations have in their history.
type Traces struct{ quotations, references []string }

// Add collects those of one record. A reference is one if it is sensitive, or the customer's name or address.
func (t *Traces) Add(r *Record, sensitive func(value string) bool) {
	t.quotations = append(t.quotations, r.CustomerName, r.CustomerEmail, r.CustomerID)
	for _, event := range r.Facts {
		if reply := event.Fact.Reply; reply != nil {
			t.quotations = append(t.quotations, strings.TrimSuffix(reply.Message, "."))
		} else if check := event.Fact.Check; check != nil {
			t.quotations = append(t.quotations, check.Failure)
		}
	}
	for _, proposal := range r.Proposals {
		t.quotations = append(t.quotations, proposal.Ask.Compensation.Summary)
	}
	for _, revision := range r.Revisions {
		reference := revision.Reference
		personal := strings.EqualFold(reference, r.CustomerEmail) || reference == r.CustomerName || sensitive(reference)
		if personal && reference != "" && reference != r.Key {
			t.references, t.quotations = append(t.references, reference), append(t.quotations, reference)
		}
	}
}

// patterns match whole words only: erasing the customer Mark must leave "Marked" alone.
func (t *Traces) patterns() (patterns []string) {
	texts := slices.Compact(slices.Sorted(slices.Values(t.quotations)))
	// Longest first, so that a message which holds a name is still found whole.
	slices.SortFunc(texts, func(a, b string) int { return len(b) - len(a) })
	for _, text := range texts {
		if utf8.RuneCountInString(text) >= shortestErasedName && text != ErasedText {
			patterns = append(patterns, `(?<![A-Za-z0-9_])`+regexp.QuoteMeta(text)+`(?![A-Za-z0-9_])`)
		}
	}
	return patterns
}

// Erase saves the record, which must be locked, and removes its data and the traces.
func (r *Record) Erase(tx *gorm.DB, traces Traces, now time.Time) error {
	if err := r.Save(tx); err != nil {
		return err
	}
	kept := Record{Operation: Operation{Key: r.Key, RequestID: r.RequestID}, Revisions: r.Revisions}
	values := map[string]any{
		"id": r.ID, "key": r.Key, "now": now, "erased": ErasedText, "search": kept.searchText(), "failure": failedRunMessage,
		"customer": r.CustomerID, "request": r.RequestID, "reference": ByReference, "addressed": r.CallbackID != nil,
	}
	run := func(statements []string) error {
		for _, statement := range statements {
			if err := tx.Exec(statement, values).Error; err != nil {
				return err
			}
		}
		return nil
	}
	if err := tx.Exec("SET LOCAL recovery_inbox.erasing = 'on'").Error; err != nil {
		return err
	}
	for _, values["pattern"] = range traces.patterns() {
		if err := run(quotationErasures); err != nil {
			return err
		}
	}
	for _, reference := range traces.references {
		values["personal"], values["digest"] = reference, ErasedReference(reference)
		if err := run(referenceErasures); err != nil {
			return err
		}
	}
	if err := dropFormAnswers(tx); err != nil {
		return err
	}
	return run(erasures)
}

// EraseExcludedReports erases quarantined messages that were excluded before the time, and returns how many.
func EraseExcludedReports(db *gorm.DB, before time.Time, limit int) (int64, error) {
	result := db.Exec(`UPDATE quarantined_reports SET raw = NULL WHERE id IN (
		SELECT id FROM quarantined_reports WHERE status = 'excluded' AND raw IS NOT NULL AND closed_at < ? LIMIT ?)`, before, limit)
	return result.RowsAffected, result.Error
}

// dropFormAnswers is part of every erasure: nobody can read an answer to see whom it names.
// A row that is locked is being dropped by another, and waiting for it could deadlock.
func dropFormAnswers(tx *gorm.DB) error {
	return tx.Exec(`UPDATE form_posts SET answer = NULL WHERE (digest, user_id) IN (
		SELECT digest, user_id FROM form_posts WHERE answer IS NOT NULL FOR UPDATE SKIP LOCKED)`).Error
}
