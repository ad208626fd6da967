package group

import (
	"encoding/json"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"recovery-inbox/models"
)

// assumption is one thing that a guess took for granted. The statements below say what its fields mean for each kind.
type assumption struct {
	Kind   kind      `json:"kind"`
	Within string    `json:"within"`
	Value  string    `json:"value"`
	Own    uuid.UUID `json:"own,omitzero"`
}

type kind string

// That a lock is free.
const (
	nameLock      kind = "name"
	referenceLock kind = "reference"
	flowLock      kind = "flow"
	rowLock       kind = "row"
)

// That a read would have found nothing.
const (
	noKey        kind = "key"
	noIdentifier kind = "identifier"
	noLoneID     kind = "lone"
	noEffect     kind = "effect"
	noNamesake   kind = "namesake"
	noEvent      kind = "event"
	noReport     kind = "report"
	noDependant  kind = "dependant"
)

// That what was read earlier still has the stamp that it had then.
const (
	sameStops kind = "stops"
	sameUser  kind = "user"
)

var (
	stampOf = `CASE a.kind
		WHEN 'stops' THEN ` + models.StampOfStops("a.within") + `
		WHEN 'user' THEN coalesce((SELECT md5(users::text) FROM users WHERE email = a.within), '') END`
	readStamp = `SELECT ` + stampOf + ` FROM (SELECT ?::text AS kind, ?::text AS within) a`
)

const eachAssumption = `SELECT ordinality - 1 FROM ROWS FROM (json_to_recordset($1) AS (kind text, within text, value text, own uuid))
	WITH ORDINALITY AS a WHERE `

// takeLocks never waits, so no member holds up the others, and a group cannot deadlock.
const takeLocks = eachAssumption + `CASE a.kind
	WHEN 'name' THEN pg_try_advisory_xact_lock(a.value::bigint)
	WHEN 'reference' THEN pg_try_advisory_xact_lock_shared(hashtext(a.within), hashtext(a.value))
	WHEN 'flow' THEN pg_try_advisory_xact_lock_shared` + models.FlowLock + `
	WHEN 'row' THEN (SELECT xmin::text = a.within AND seq::text = a.value FROM operations WHERE id = a.own FOR NO KEY UPDATE SKIP LOCKED)
	END IS NOT TRUE`

// testReads may find more than the reads that it stands for, but never less. For EXISTS the planner might hash a whole table.
var testReads = eachAssumption + `CASE a.kind
	WHEN 'key' THEN (SELECT true FROM operations WHERE key = a.value)
	WHEN 'identifier' THEN (SELECT true FROM identifiers WHERE value = a.value AND kind = a.within AND operation_id <> a.own LIMIT 1)
	WHEN 'lone' THEN (SELECT true FROM operations WHERE destination = a.within AND unknown_from IS NOT NULL
		AND lone_payment_id <> '' AND (lone_payment_id < a.value OR lone_payment_id > a.value) LIMIT 1)
	WHEN 'effect' THEN (SELECT true FROM effects WHERE destination = a.within AND provider_id = a.value)
	WHEN 'namesake' THEN (SELECT true FROM revisions WHERE reference = a.value LIMIT 1)
	WHEN 'event' THEN (SELECT true FROM provider_events WHERE operation_id IS NULL AND (reference = a.value OR provider_id = a.value) LIMIT 1)
	WHEN 'report' THEN (SELECT true FROM quarantined_reports WHERE key_digest = decode(a.value, 'hex') AND status <> 'resubmitted' LIMIT 1)
	WHEN 'dependant' THEN (SELECT true FROM operations WHERE parent_id = a.own OR duplicate_of = a.own LIMIT 1)
	ELSE ` + stampOf + ` IS DISTINCT FROM a.value END`

// queueTest adds a statement that tests each of the assumptions once, and notes those that fail.
func queueTest(batch *pgx.Batch, statement string, all []assumption, failed map[assumption]bool) error {
	seen := make(map[assumption]bool, len(all))
	all = slices.DeleteFunc(all, func(assumed assumption) (repeated bool) {
		repeated, seen[assumed] = seen[assumed], true
		return repeated
	})
	if len(all) == 0 {
		return nil
	}
	encoded, err := json.Marshal(all)
	batch.Queue(statement, json.RawMessage(encoded)).Query(func(rows pgx.Rows) error {
		var index int
		_, err := pgx.ForEachRow(rows, []any{&index}, func() error {
			failed[all[index]] = true
			return nil
		})
		return err
	})
	return err
}
