package audit

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// Source is one of the append-only records that together are the audit log.
type Source string

// The sources. Each selects the columns of an Entry, and one without operations has an origin of its own.
const (
	auditEvents Source = `SELECT at, uuid '00000000-0000-0000-0000-000000000001' AS origin, id AS number,
		actor_id, actor, action, subject, detail, '' AS words, '' AS path, ` + uncoded + ` FROM audit_events`
	auditOutageNotes Source = `SELECT at, uuid '00000000-0000-0000-0000-000000000002' AS origin, id AS number,
		actor_id, actor, CASE text WHEN '' THEN 'outage_note' ELSE 'outage_owner' END AS action,
		'/outages/' || outage_id AS subject, text AS detail, words, '/outages/' || outage_id AS path, ` + uncoded + ` FROM outage_notes`
	auditPreventions Source = `SELECT at, uuid '00000000-0000-0000-0000-000000000003' AS origin, id AS number,
		actor_id, actor, 'record_prevention' AS action, subject, '' AS detail,
		'Rule: ' || rule || E'\nTest: ' || test AS words, subject AS path, ` + uncoded + ` FROM preventions`
	// An erasure has an audit event, which also holds its reason.
	auditPeoplesWork   = operationEvents + ` WHERE actor_id IS NOT NULL AND kind <> 'erased'`
	auditAutomaticWork = operationEvents + ` WHERE actor_id IS NULL AND kind IN ('attempt', 'decision')`

	operationEvents Source = `SELECT at, operation_id AS origin, events.seq AS number,
		actor_id, CASE WHEN actor = '' THEN 'the inbox' ELSE actor END AS actor, 'operation_' || kind AS action,
		key AS subject, text AS detail, words, '/operations/' || operation_id AS path, sentence, fact
		FROM events LEFT JOIN operations ON operations.id = operation_id`
	uncoded Source = `NULL::jsonb AS sentence, NULL::jsonb AS fact`
)

// Place is an entry's place in the log, which no other entry shares.
type Place struct {
	At     time.Time
	Origin uuid.UUID
	Number int64
}

// Compare orders places as the database does, the oldest first.
func (p Place) Compare(other Place) int {
	return cmp.Or(p.At.Compare(other.At), bytes.Compare(p.Origin[:], other.Origin[:]), cmp.Compare(p.Number, other.Number))
}

// Entry is one line of the audit log.
type Entry struct {
	Place
	// ActorID is nil unless a signed-in person acted.
	ActorID *rules.UserID
	// Actor is the name or the email address that was recorded at the time.
	Actor string
	// Name and Email are the person's present ones.
	Name, Email string
	Action      models.AuditAction
	Subject     string
	// Detail is the inbox's account; Words are a person's own.
	Detail, Words string
	// Path is the address of the subject's page, where the source knows it.
	Path string
	// Sentence and Fact are an event's, from which its Detail is worded.
	Sentence *wording.Sentence `gorm:"serializer:json"`
	Fact     *models.Fact      `gorm:"serializer:json"`
}

// holds reports whether it has all the words, in any letter case.
func (e Entry) holds(words []string) bool {
	text := strings.ToLower(strings.Join([]string{e.Name, e.Email, e.Actor, string(e.Action), e.Subject, e.Detail, e.Words}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
}

var lettersOrDigits = regexp.MustCompile(`[\pL\pN]+`)

// auditEntries returns the source's newest entries that the filter selects.
func auditEntries(db *gorm.DB, source Source, filter Filter, limit int) (entries []Entry, err error) {
	found := db.Table("(" + string(source) + ") entries").Joins("LEFT JOIN (SELECT id, name, email FROM users) users ON users.id = actor_id").
		Select("entries.*, coalesce(name, '') AS name, coalesce(email, '') AS email")
	// The database has no English for an event, so this only narrows the search, by its data and codes. Entry.holds decides.
	for _, letters := range lettersOrDigits.FindAllString(strings.Join(filter.words, " "), -1) {
		found = found.Where("concat_ws(' ', name, email, actor, action, subject, detail, words, sentence, fact) ILIKE ? OR sentence::text ~ ?",
			"%"+letters+"%", wording.CodesThatMaySay(letters))
	}
	if filter.person != 0 {
		found = found.Where("actor_id = ?", filter.person)
	}
	if filter.nobody {
		found = found.Where("actor_id IS NULL")
	}
	if filter.kind.actions != "" {
		found = found.Where("action ~ ?", filter.kind.actions)
	}
	if !filter.from.IsZero() {
		found = found.Where("at >= ?", filter.from)
	}
	if !filter.until.IsZero() {
		found = found.Where("at < ?", filter.until)
	}
	if before := filter.before; !before.At.IsZero() {
		found = found.Where("(at, origin, number) < (?, ?, ?::bigint)", before.At, before.Origin, before.Number)
	}
	err = found.Order("at DESC, origin DESC, number DESC").Limit(limit).Scan(&entries).Error
	for i, entry := range entries {
		entries[i].Detail = models.Event{OldText: entry.Detail, Sentence: entry.Sentence, Fact: entry.Fact}.Text()
	}
	return entries, err
}
