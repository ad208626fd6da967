package models

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"
	"sort"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// The history says how the earlier of the two stood when the later arrived, also where a repair or the payment's other id
// brought them together only afterwards. An arrival has two moments, and being stuck at either counts: its saving,
// whose order no replica's clock can upset, and its coming, which its first check can put well before that.
const isStuck = `state_after IN ('queued', 'checking', 'ready_to_retry', 'awaiting_repair', 'in_review', 'awaiting_approval')
	AND outcome_after <> 'pending'`

// The operation's own arrival is read once. An operation that is not saved yet comes after all that is.
const (
	ownPosition = `coalesce((SELECT position FROM events WHERE operation_id = @id AND seq = 1), 9223372036854775807)`
	ownTime     = `(SELECT at FROM events WHERE operation_id = @id AND seq = 1)`
	stuckBefore = `SELECT ` + isStuck + ` FROM events WHERE operation_id = operations.id
		AND (position, at) <= (` + ownPosition + `, coalesce(` + ownTime + `, 'infinity'))`
)

// relativeRow is what decisions and pages use of a relative's row. Every change on a payment reads all that is on it.
const relativeRow = `id, key, destination, account, origin, parent_id, compensator, title, created_at,
	request_id, workflow, execution_id, step, coalesce(after_keys, 'null'), separate, key_improvised,
	state, outcome, provider_id, amount, currency, decimals, paid, paid_currency, paid_decimals, paid_at, paid_otherwise, effect_failed,
	stopped, called_off, held, duplicate, duplicate_of, anchor_operations, anchor_effects, twin_ended,
	is_refund, nuance, cause, attempt_count, unknown_from, wake_at, closed_at`

// relativeColumns reads no more of a relative's history than has happened since the operation arrived.
const relativeColumns = relativeRow + `,
	amount IS NULL AND EXISTS (SELECT FROM revisions WHERE operation_id = operations.id AND unbounded) AS unbounded,
	EXISTS (SELECT FROM revisions r WHERE operation_id = operations.id AND r.amount <> coalesce(operations.amount, -1) OFFSET 0) AS amended,
	coalesce(arrival.arrived_position, 0), coalesce(arrival.arrived_at, created_at), (arrival.arrived_position >= ` + ownPosition + `) IS TRUE AS may_be_later,
	coalesce(arrival.arrived_position <= ` + ownPosition + `, false) AND ((` + stuckBefore + ` ORDER BY seq DESC LIMIT 1)
		OR (` + stuckBefore + ` AND at <= coalesce(` + ownTime + `, @came) ORDER BY seq DESC LIMIT 1)) IS TRUE AS met_stuck,
	operations.id IN (SELECT operation_id FROM events
		WHERE fact->'decision'->>'kind' = 'separate' AND fact->'decision'->'ids' @> to_jsonb(CAST(@text AS text))) AS called_separate`

const joinArrival = `LEFT JOIN LATERAL (
	SELECT position AS arrived_position, at AS arrived_at FROM events WHERE operation_id = operations.id AND seq = 1 OFFSET 0) arrival ON true`

// arrivedRelative is a relative whose MetStuck holds only if it was the one that was stuck.
type arrivedRelative struct {
	Relative
	ArrivedPosition int64
	ArrivedAt       time.Time
	MayBeLater      bool
}

// scan reads relativeColumns, in a fraction of the time that GORM takes.
func (r *arrivedRelative) scan(rows *sql.Rows) error {
	var afterKeys sql.RawBytes
	if err := rows.Scan(&r.ID, &r.Key, &r.Destination, &r.Account, &r.Origin, &r.ParentID, &r.Compensator, &r.Title, &r.CreatedAt,
		&r.RequestID, &r.Workflow, &r.ExecutionID, &r.Step, &afterKeys, &r.Separate, &r.KeyImprovised,
		&r.State, &r.Outcome, &r.ProviderID, &r.Amount, &r.Currency, &r.Decimals, &r.Paid, &r.PaidCurrency, &r.PaidDecimals, &r.PaidAt, &r.PaidOtherwise, &r.EffectFailed,
		&r.Stopped, &r.CalledOff, &r.Held, &r.Duplicate, &r.DuplicateOf, &r.AnchorOperations, &r.AnchorEffects, &r.TwinEnded,
		&r.IsRefund, &r.Nuance, &r.Cause, &r.AttemptCount, &r.UnknownFrom, &r.WakeAt, &r.ClosedAt,
		&r.Unbounded, &r.Amended, &r.ArrivedPosition, &r.ArrivedAt, &r.MayBeLater, &r.MetStuck, &r.CalledSeparate); err != nil {
		return err
	}
	return json.Unmarshal(afterKeys, &r.AfterKeys)
}

// stood is how an operation stood after one of its events.
type stood struct {
	Position int64
	At       time.Time
	Stuck    bool
}

// wasStuckFor reports whether the history was stuck at either moment of a relative's arrival.
func wasStuckFor(history []stood, r *arrivedRelative) bool {
	before := history[:sort.Search(len(history), func(i int) bool {
		return cmp.Or(cmp.Compare(history[i].Position, r.ArrivedPosition), history[i].At.Compare(r.ArrivedAt)) > 0
	})]
	for _, event := range slices.Backward(before) {
		if !event.At.After(r.ArrivedAt) {
			return event.Stuck || before[len(before)-1].Stuck
		}
	}
	return len(before) > 0 && before[len(before)-1].Stuck
}

// Relatives returns, in order of arrival, the other operations at the destinations that have one of the identifiers.
func (t Tables) Relatives(of Operation, destinations []string, kind IdentifierKind, values []string) ([]Relative, error) {
	return t.relativesAmong(withIdentifier(t.DB, of.ID, kind, values).Where("destination IN ?", destinations), of)
}

// MaybeRelatives returns those that are unknown by now, and know their payment only by another kind of id than this.
func (t Tables) MaybeRelatives(of Operation, destinations []string, kind string, now time.Time) ([]Relative, error) {
	// Two ranges rather than <>, so that the index passes over those of its own kind.
	return t.relativesAmong(t.DB.Model(&Operation{}).Where(
		"destination IN ? AND account = ? AND id <> ? AND unknown_from <= ? AND lone_payment_id <> '' AND (lone_payment_id < ? OR lone_payment_id > ?)",
		destinations, of.Account, of.ID, now, kind, kind), of)
}

// relativesAmong reads the operation's own history once, for all those that came after it.
func (t Tables) relativesAmong(query *gorm.DB, of Operation) (relatives []Relative, err error) {
	var found []*arrivedRelative
	query = query.Joins(joinArrival).Select(relativeColumns, map[string]any{"id": of.ID, "text": of.ID.String(), "came": of.CreatedAt})
	err = EachRow(query.Order("created_at, id"), func(rows *sql.Rows) error {
		found = append(found, new(arrivedRelative))
		return found[len(found)-1].scan(rows)
	})
	var history []stood
	if err == nil && slices.ContainsFunc(found, func(r *arrivedRelative) bool { return r.MayBeLater }) {
		err = t.DB.Raw("SELECT position, at, "+isStuck+" AS stuck FROM events WHERE operation_id = ? ORDER BY position, at, seq", of.ID).Scan(&history).Error
	}
	relatives = slices.Grow(relatives, len(found))
	for _, relative := range found {
		relative.MetStuck = relative.MetStuck || wasStuckFor(history, relative)
		relatives = append(relatives, relative.Relative)
	}
	return relatives, err
}

// withIdentifier narrows a query to the other operations that have one of the identifiers.
// OFFSET 0 makes PostgreSQL start from those: believing that few are open, it would walk all that an outage has left.
func withIdentifier(db *gorm.DB, of uuid.UUID, kind IdentifierKind, values []string) *gorm.DB {
	return db.Model(&Operation{}).Table(`(SELECT * FROM operations
		WHERE id IN (SELECT operation_id FROM identifiers WHERE value IN ? AND kind = ?) AND id <> ? OFFSET 0) AS operations`, values, kind, of)
}

// Identified returns the operations that have one of the identifiers, oldest first. An origin that is not empty narrows them.
func (t Tables) Identified(kind IdentifierKind, values []string, origin Origin) ([]Operation, error) {
	return All[Operation](withIdentifier(t.DB, uuid.Nil, kind, values).Where(&Operation{Origin: origin}).Order("id"))
}

// Namesakes returns the operations whose present revision carries one of the references, or its digest.
func (t Tables) Namesakes(references []string) (namesakes []Namesake, err error) {
	for chunk := range slices.Chunk(references, rowsPerStatement) {
		var found []Namesake
		err := t.DB.Raw(`SELECT operations.*, reference FROM revisions present JOIN operations ON id = operation_id
			WHERE reference IN ? AND NOT EXISTS (
				SELECT FROM revisions later WHERE later.operation_id = present.operation_id AND later.number > present.number)`, BothForms(chunk...)).Find(&found).Error
		if err != nil {
			return nil, err
		}
		namesakes = append(namesakes, found...)
	}
	return namesakes, nil
}

// laterSteps is the keys of the steps that come after @key, directly or through others that meet the condition.
func laterSteps(through string) string {
	return `(WITH RECURSIVE later(key) AS (
		SELECT CAST(@key AS text)
		UNION
		SELECT operations.key FROM later
		JOIN identifiers ON value = later.key AND kind = 'after'
		JOIN operations ON id = operation_id AND ` + through + `
	) SELECT key FROM later)`
}

// WaitsFor reports whether any of the steps comes after the key, directly or through others.
// The caller's transaction takes turns with others that ask, since two could close a cycle together.
func (t Tables) WaitsFor(steps []string, key string) (waits bool, err error) {
	if err := LockNames(t.DB, []string{"\x00order of steps"}); err != nil {
		return false, err
	}
	err = t.DB.Raw("SELECT EXISTS (SELECT FROM "+laterSteps("true")+" found WHERE key IN @steps)", map[string]any{"key": key, "steps": steps}).Scan(&waits).Error
	return waits, err
}

// UnresolvedBehind returns the steps that the keys wait for in turn, as far back as they are not resolved.
func (t Tables) UnresolvedBehind(keys []string) (steps []rules.Step, err error) {
	err = t.DB.Raw(`
		WITH RECURSIVE earlier AS (
			SELECT key, state, outcome, after_keys FROM operations WHERE key IN @keys AND outcome <> 'applied'
			UNION
			SELECT o.key, o.state, o.outcome, o.after_keys FROM earlier
			CROSS JOIN jsonb_array_elements_text(NULLIF(earlier.after_keys, 'null')) AS named(key)
			JOIN operations o ON o.key = named.key AND o.state <> 'resolved'
			WHERE earlier.outcome <> 'applied'
		)
		SELECT key, state, outcome FROM earlier WHERE key NOT IN @keys ORDER BY key`, map[string]any{"keys": keys}).Scan(&steps).Error
	return steps, err
}

// KinOf returns the ids and destinations of an operation's kin.
func (t Tables) KinOf(of Operation, kin Kin) (operations []Operation, err error) {
	query := t.DB.Model(&Operation{})
	switch kin {
	case OpenCompensations:
		query = query.Where("parent_id = ? AND closed_at IS NULL", of.ID)
	case NextSteps:
		query = withIdentifier(t.DB, of.ID, ByEarlierStep, []string{of.Key}).Where("closed_at IS NULL")
	case HeldSteps:
		query = query.Where("closed_at IS NULL AND key <> @key AND key IN "+laterSteps("state <> 'resolved'"), map[string]any{"key": of.Key})
	case SameRequest:
		query = withIdentifier(t.DB, of.ID, ByReference, []string{of.RequestID}).Where("closed_at IS NULL AND request_id = ?", of.RequestID)
	case Duplicates:
		query = query.Where("duplicate_of = ? AND state = ?", of.ID, rules.Excluded)
	}
	err = query.Select("id", "destination", "state", "attempt_count").Find(&operations).Error
	return operations, err
}
