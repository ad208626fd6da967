package models

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/rules"
)

// AuditErased has the operation's key as its subject, and the reason as its detail.
const AuditErased AuditAction = "operation_erased"

// ErasedText stands where something was erased, and ErasedSQL is that as a literal.
const (
	ErasedText = "[erased]"
	ErasedSQL  = "'" + ErasedText + "'"
)

// ErrErased is returned in place of bytes that were erased.
var ErrErased = errors.New("its saved data was erased")

// HasUnerased is the condition on an operation that it has never been erased, or has more history since.
const HasUnerased = "erased_seq IS DISTINCT FROM seq"

const families = `id = ANY(ARRAY(WITH RECURSIVE family AS (
		SELECT id FROM operations WHERE id = ANY(?)
		UNION SELECT o.id FROM operations o JOIN family ON o.parent_id = family.id
	) SELECT id FROM family))`

// Families returns the operations and all their compensations, oldest first.
func Families(db *gorm.DB, ids []uuid.UUID) ([]Operation, error) {
	return All[Operation](db.Where(families, Array(ids)).Order("id"))
}

// LockFamilies locks each compensation before its parent, as LockRecord does.
func LockFamilies(tx *gorm.DB, ids []uuid.UUID) error {
	return tx.Exec("SELECT FROM operations WHERE "+families+" ORDER BY id DESC"+forUpdate, Array(ids)).Error
}

// Originals returns the operations themselves or, for a compensation, the one that it goes back to.
func Originals(db *gorm.DB, ids []uuid.UUID) (originals []uuid.UUID, err error) {
	err = db.Raw(`WITH RECURSIVE line AS (
		SELECT id, parent_id FROM operations WHERE id = ANY(?)
		UNION SELECT o.id, o.parent_id FROM operations o JOIN line ON o.id = line.parent_id
	) SELECT id FROM line WHERE parent_id IS NULL`, Array(ids)).Scan(&originals).Error
	return originals, err
}

// ClosedBefore returns the next operations, after the given one, that closed before the time and hold something to erase.
func ClosedBefore(db *gorm.DB, before time.Time, after Operation, limit int) ([]Operation, error) {
	return All[Operation](db.Select("id", "closed_at").Where("closed_at < ? AND "+HasUnerased, before).
		Where("(closed_at, id) > (?, ?)", valueOf(after.ClosedAt), after.ID).Order("closed_at, id").Limit(limit))
}

// Erasing is the SQL that assigns ErasedText to those of the columns that hold anything.
func Erasing(columns ...string) string {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = column + " = " + erased(column)
	}
	return strings.Join(assignments, ", ")
}

func erased(text string) string {
	return "CASE " + text + " WHEN '' THEN '' ELSE " + ErasedSQL + " END"
}

// erasedIn replaces those members of a JSON value that it has.
func erasedIn(value string, paths ...string) string {
	for _, path := range paths {
		value = "jsonb_set(" + value + ", '{" + path + `}', '"` + ErasedText + `"', false)`
	}
	return value
}

// code is the pattern of a provider's word that is no free text, such as requires_action.
const code = "^([a-z_]*|[A-Z_]*)$"

var codes = regexp.MustCompile(code)

// IsCode reports whether an effect's status or failure reason outlasts an erasure.
func IsCode(text string) bool { return codes.MatchString(text) }

// erasedEffect takes off whatever somebody wrote at the provider, and leaves codes and what the rules read.
func erasedEffect(effect string) string {
	return fmt.Sprintf(`((%[1]s) - 'key' - 'provider_status' - 'failure_reason' || jsonb_strip_nulls(jsonb_build_object(
		'provider_status', CASE WHEN %[1]s ->> 'provider_status' ~ '%[2]s' THEN %[1]s ->> 'provider_status'
			WHEN %[1]s ->> 'status' = 'failed' THEN substring(lower(%[1]s ->> 'provider_status') FROM '%[3]s') END,
		'failure_reason', regexp_replace(%[1]s ->> 'failure_reason', @freeText, %[4]s))))`, effect, code, rules.CancellingWords, ErasedSQL)
}

// These hold a question mark, which a statement cannot.
const (
	freeText   = "^(?!" + code + ").*"
	freeStatus = `strict $.**.provider_status ? (!(@ like_regex "` + code + `"))`
)

// erasedEffects is an event's fact with each of its effects erased.
func erasedEffects(fact string) string {
	for _, path := range []string{"reply,effect", "sighting,effect", "sighting,lookalike"} {
		fact = fmt.Sprintf(`jsonb_set(%s, '{%s}', coalesce(%s, 'null'), false)`, fact, path, erasedEffect("fact #> '{"+path+"}'"))
	}
	for _, path := range []string{"check,effects", "check,lookalikes"} {
		fact = fmt.Sprintf(`jsonb_set(%s, '{%s}', (SELECT coalesce(jsonb_agg(%s), '[]') FROM jsonb_array_elements(fact #> '{%[2]s}') e), false)`, fact, path, erasedEffect("e"))
	}
	return fact
}

// unquoted cuts a sentence off at its first colon, after which the inbox quotes others.
func unquoted(text string) string {
	return "regexp_replace(" + text + ", ': .*', ': " + ErasedText + ".')"
}

// erasedEvents leaves what the rules read. An event from before there were codes has its quotation in its text.
var erasedEvents = `UPDATE events e SET (text, words, sentence, fact) = (n.text, n.words, n.sentence, n.fact) FROM (
	SELECT operation_id, seq, ` + erased("words") + ` AS words,
		CASE WHEN text LIKE 'Approved as a compensation for %' THEN split_part(text, '. ', 1) || '. ' || ` + ErasedSQL + `
			WHEN fact #>> '{reply,message}' <> '' OR fact #>> '{check,failure}' <> '' OR text ~ 'n8n says that |could not decide: |Not sent\. '
			THEN ` + unquoted("text") + `
			ELSE coalesce(replace(text, replace(jsonb_path_query_first(fact, CAST(@freeStatus AS jsonpath), '{}', true) #>> '{}', '_', ' '), ` + ErasedSQL + `), text) END AS text,
		CASE WHEN sentence #>> '{codes,0}' IN ('decision:undecided', 'sighting:nearby', 'sighting:maybe_own') THEN ` + erasedIn("sentence", "args,1") + `
			WHEN sentence #>> '{codes,0}' = 'proposal:not_sent' THEN ` + erasedIn("sentence", "args,0") + ` ELSE ` + erasedIn("sentence", "quote") + ` END AS sentence,
		` + erasedEffects(erasedIn("fact - 'headers'", "reply,message", "check,failure")) + ` AS fact
	FROM events WHERE ` + ofOperations + ` OFFSET 0
) n WHERE e.operation_id = ANY(@ids) AND (e.operation_id, e.seq) = (n.operation_id, n.seq)
	AND (e.text, e.words, e.sentence, e.fact) IS DISTINCT FROM (n.text, n.words, n.sentence, n.fact)`

const (
	ofOperations = "operation_id = ANY(@ids)"
	// ofRequests selects what a reconciliation keeps about the operations or their requests.
	ofRequests = "(" + ofOperations + " OR key = ANY(@keys) OR request_id = ANY(@requests))"
)

// erasures take the operations' data out of every table. Their own rows come last, since the others read them.
var erasures = []string{
	erasedEvents,
	`UPDATE contents SET bytes = NULL WHERE bytes IS NOT NULL AND ` + ofOperations,
	`DELETE FROM attachments WHERE ` + ofOperations,
	`DELETE FROM mentions WHERE ` + ofOperations,
	`UPDATE revisions SET ` + Erasing("problem") + ` WHERE problem <> '' AND ` + ofOperations,
	`UPDATE attempts SET workflow_version = '' WHERE workflow_version <> '' AND ` + ofOperations,
	`UPDATE search_texts s SET text = n.text FROM unnest(CAST(@ids AS uuid[]), CAST(@search AS text[])) n (id, text) WHERE operation_id = n.id AND s.text <> n.text`,
	`DELETE FROM identifiers WHERE (value, kind, operation_id) IN (
		SELECT customer_id, '` + string(ByReference) + `', id FROM operations WHERE id = ANY(@ids) AND customer_id NOT IN ('', request_id))`,
	`UPDATE proposals SET ` + Erasing("reason") + `, ended_why = CASE status WHEN 'lapsed' THEN ended_why ELSE ` + erased("ended_why") + ` END,
		result = regexp_replace(result, '\. .*', '.'), ask = ` + erasedIn("ask", "compensation,summary", "finding,provider_word") + ` WHERE ` + ofOperations,
	`UPDATE callbacks SET ` + Erasing("message") + ` WHERE ` + ofOperations,
	`UPDATE callbacks SET status = 'stopped', failure = 'its address was erased'
		WHERE status = 'waiting' AND operation_id IN (SELECT id FROM operations WHERE id = ANY(@ids) AND callback_id IS NOT NULL)`,
	`UPDATE alerts SET subject = split_part(subject, ':', 1) WHERE id = ANY(ARRAY(SELECT alert_id FROM notices WHERE ` + ofOperations + `))`,
	`UPDATE batch_items SET why = ` + unquoted("why") + `, ` + Erasing("detail") + ` WHERE detail <> '' AND ` + ofOperations,
	// A batch that has not ended still gives its reason to other operations.
	`UPDATE batches SET ` + Erasing("reason") + ` WHERE status IN ('finished', 'cancelled') AND reason NOT IN ('', ` + ErasedSQL + `)
		AND id = ANY(ARRAY(SELECT batch_id FROM batch_items WHERE ` + ofOperations + `))`,
	`UPDATE preventions SET ` + Erasing("rule", "test") + ` WHERE subject = ANY(@pages)`,
	`UPDATE reconciliation_rows SET draft = NULL WHERE draft IS NOT NULL AND ` + ofRequests,
	// An earlier release quoted the reason for a confirmation in its row.
	`UPDATE reconciliation_rows SET detail = ` + unquoted("detail") + ` WHERE confirmed_by <> '' AND detail LIKE '%: “%' AND ` + ofRequests,
	`UPDATE reconciliation_decisions SET ` + Erasing("reason") + ` WHERE ` + ofRequests,
	`UPDATE imports SET examples = (SELECT jsonb_agg(CASE WHEN e ->> 'Key' = ANY(@keys) THEN e - 'Title' - 'Payment' ELSE e END) FROM jsonb_array_elements(examples) e)
		WHERE status IN ('checking', 'preview', 'running') AND ARRAY(SELECT jsonb_path_query(examples, '$[*].Key') #>> '{}') && @keys`,
	`UPDATE import_problems SET ` + Erasing("problem", "understood") + ` WHERE key = ANY(@keys)`,
	`UPDATE audit_events SET ` + Erasing("detail") + ` WHERE action = '` + string(AuditErased) + `' AND subject = ANY(@keys) AND actor_id IS NOT NULL`,
	// A message waits in a session, beside the address of its page, until that is shown.
	`UPDATE sessions SET flashes = NULL WHERE flashes IS NOT NULL AND EXISTS (SELECT FROM unnest(CAST(@ids AS uuid[])) id WHERE strpos(flashes::text, id::text) > 0)`,
	`UPDATE operations SET seq = seq + 1, erased_seq = seq + 1, erased_at = coalesce(erased_at, @now), title = '', customer_id = '', customer_name = '',
		customer_email = '', request_url = '', execution_url = '', step = '', workflow_version = '',
		facts_id = NULL, callback_id = NULL, trouble = '', waiting_for = '', ` + Erasing("policy_problem") + ` WHERE id = ANY(@ids)`,
}

const (
	privateIDs   = " unnest(CAST(@owners AS uuid[]), CAST(@private AS text[]), CAST(@digests AS text[])) n (id, private, hashed) "
	ofPrivateIDs = " FROM" + privateIDs + "WHERE operation_id = n.id AND "
)

// concealments replace an id alike wherever it is compared, so that the outcome stays and the payment still holds its twins.
var concealments = []string{
	`UPDATE revisions SET reference = hashed` + ofPrivateIDs + `reference = private`,
	`UPDATE attempts SET reference = hashed` + ofPrivateIDs + `reference = private`,
	`UPDATE events SET fact = jsonb_set(fact, '{check,reference}', to_jsonb(hashed))` + ofPrivateIDs + `fact #>> '{check,reference}' = private`,
	// The digest may be there already, as another spelling's alias.
	`WITH readable AS (DELETE FROM identifiers i USING` + privateIDs + `, LATERAL (SELECT '` + string(ByPayment) + `' AS kind, '' AS tail
		UNION SELECT '` + string(ByRepaired) + `', ' ' || coalesce(amount::text, '') FROM revisions WHERE operation_id = n.id) terms
		WHERE (i.value, i.kind, i.operation_id) = (private || tail, terms.kind, n.id) RETURNING hashed || tail, i.kind, i.operation_id)
		INSERT INTO identifiers (value, kind, operation_id) SELECT * FROM readable ON CONFLICT DO NOTHING`,
	// A payment that it has left is kept only for people to search by.
	`DELETE FROM identifiers i USING` + privateIDs + `JOIN operations o USING (id)
		WHERE (value, kind, operation_id) = (private, '` + string(ByReference) + `', n.id) AND private NOT IN (request_id, customer_id, execution_id, provider_id)`,
	`UPDATE revisions SET payment = hashed` + ofPrivateIDs + `payment = private`,
	`UPDATE proposals SET ask = jsonb_set(ask, '{revision,payments}', ((ask #> '{revision,payments}') - private) || to_jsonb(hashed))` +
		ofPrivateIDs + `jsonb_exists(ask #> '{revision,payments}', private)`,
	`UPDATE reconciliation_rows SET detail = replace(detail, private, '` + mask.Hidden + `')` + ofPrivateIDs + `strpos(detail, private) > 0`,
	`UPDATE reconciliation_rows SET payment = hashed FROM` + privateIDs + `WHERE payment = private`,
	`UPDATE reconciliation_decisions SET payment = hashed FROM` + privateIDs + `WHERE payment = private`,
	`UPDATE reconciled_operations r SET payment = CASE payment WHEN private THEN hashed ELSE payment END,
		payments = CASE WHEN jsonb_exists(payments, private) THEN (payments - private) || to_jsonb(hashed) ELSE payments END
		FROM` + privateIDs + `WHERE r.id = n.id AND (payment = private OR jsonb_exists(payments, private))`,
}

// Conceal replaces payments' ids and references of locked operations by their digests. It follows BeginErasing.
func Conceal(tx *gorm.DB, ids map[uuid.UUID][]string) error {
	// A statement changes a row only once, so each round takes one id of each operation.
	for round := 0; ; round++ {
		var owners []uuid.UUID
		var private, digests []string
		for owner, own := range ids {
			if round < len(own) {
				owners, private, digests = append(owners, owner), append(private, own[round]), append(digests, Digest(own[round]))
			}
		}
		if len(owners) == 0 {
			return nil
		}
		for _, statement := range concealments {
			if err := tx.Exec(statement, map[string]any{"owners": Array(owners), "private": Array(private), "digests": Array(digests)}).Error; err != nil {
				return err
			}
		}
	}
}

// Erasure is a locked record that has been given one event, which notes the erasure.
type Erasure struct {
	*Record
	// Personal holds those of its payments' ids and references that say who the customer is.
	Personal []string
}

// Erase removes the operations' data and all that people wrote on them, in a number of statements that does not grow with them.
func Erase(tx *gorm.DB, all []Erasure, by rules.Actor, reason string, now time.Time) error {
	var ids []uuid.UUID
	var keys, requests, pages, search []string
	personal := map[uuid.UUID][]string{}
	var events []Event
	var entries []AuditEvent
	for _, r := range all {
		kept := Record{Operation: Operation{Key: r.Key, RequestID: r.RequestID}, Revisions: []Revision{{}}}
		if personal[r.ID] = r.Personal; !slices.Contains(r.Personal, r.Revision().Payment) {
			kept.Revisions = r.Revisions
		}
		ids, keys, search = append(ids, r.ID), append(keys, r.Key), append(search, kept.searchText())
		requests = append(requests, r.RequestID, r.Key, KeyStem(r.Key))
		pages = append(pages, r.Path(), RequestRef{ID: r.RequestID}.Path(), RequestRef{r.RequestID, r.Workflow}.Path())
		r.stampEvents()
		events = append(events, r.Unsaved.Events...)
		entries = append(entries, AuditEvent{At: now, Action: AuditErased, Subject: r.Key, Detail: reason}.by(by))
	}
	values := map[string]any{
		"ids": Array(ids), "keys": Array(keys), "pages": Array(pages), "search": Array(search), "now": now, "freeText": freeText, "freeStatus": freeStatus,
		"requests": Array(slices.DeleteFunc(requests, func(id string) bool { return id == "" })),
	}
	if err := BeginErasing(tx); err != nil {
		return err
	}
	if err := Conceal(tx, personal); err != nil {
		return err
	}
	for _, statement := range erasures {
		if err := tx.Exec(statement, values).Error; err != nil {
			return err
		}
	}
	if err := eraseReportsOf(tx, ids, keys); err != nil {
		return err
	}
	if err := insert(tx, events); err != nil {
		return err
	}
	return insert(tx, entries)
}

// EraseWords removes what a person wrote and attached in one event, and its copies, from an operation that otherwise stays whole.
// It returns ErrNotFound if nothing is left.
func EraseWords(tx *gorm.DB, operation uuid.UUID, seq rules.Seq) error {
	event, err := One[Event](tx.Where("operation_id = ? AND seq = ? AND words NOT IN ('', ?)", operation, seq, ErasedText))
	if errors.Is(err, ErrNotFound) {
		if file := tx.Exec("DELETE FROM attachments WHERE operation_id = ? AND seq = ?", operation, seq); file.Error != nil || file.RowsAffected > 0 {
			return file.Error
		}
	}
	if err != nil {
		return err
	}
	without := func(text string) string {
		return "CASE " + text + " WHEN @words THEN " + ErasedSQL + " ELSE " + text + " END"
	}
	// The first statement takes the operation's lock, so that no change under way saves the words again.
	for _, statement := range []string{
		`UPDATE operations SET waiting_for = ` + without("waiting_for") + ` WHERE id = @id`,
		// Words that hold a secret are also kept whole, encrypted.
		`UPDATE contents SET bytes = NULL WHERE id IN (SELECT content_id FROM events WHERE operation_id = @id AND (words = @words OR kind = 'masked'))`,
		`DELETE FROM attachments WHERE operation_id = @id AND seq IN (SELECT seq FROM events WHERE operation_id = @id AND words = @words)`,
		`DELETE FROM mentions WHERE operation_id = @id AND seq IN (SELECT seq FROM events WHERE operation_id = @id AND words = @words)`,
		`UPDATE events SET words = ` + ErasedSQL + ` WHERE operation_id = @id AND words = @words`,
		`UPDATE proposals SET reason = ` + without("btrim(reason, E' \\t\\r\\n')") + `, ended_why = ` + without("btrim(ended_why, E' \\t\\r\\n')") + `,
			ask = CASE ask #>> '{finding,provider_word}' WHEN @words THEN ` + erasedIn("ask", "finding,provider_word") + ` ELSE ask END WHERE operation_id = @id`,
	} {
		if err := tx.Exec(statement, map[string]any{"id": operation, "words": event.Words}).Error; err != nil {
			return err
		}
	}
	return nil
}

// BeginErasing lets the transaction change append-only text. It drops the saved answers to forms, since nobody can read
// one to see whom it names. A row that is locked is being dropped by another, and waiting for it could deadlock.
func BeginErasing(tx *gorm.DB) error {
	if err := tx.Exec("SET LOCAL recovery_inbox.erasing = 'on'").Error; err != nil {
		return err
	}
	return tx.Exec(`UPDATE form_posts SET answer = NULL WHERE (digest, user_id) IN (
		SELECT digest, user_id FROM form_posts WHERE answer IS NOT NULL FOR UPDATE SKIP LOCKED)`).Error
}
