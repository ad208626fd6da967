package models

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// IdentifierKind says what an identifier is to its operation.
type IdentifierKind string

// The kinds of identifier.
const (
	// ByPayment holds each id of the operation's payment.
	ByPayment IdentifierKind = "payment"
	// ByRepaired holds what was asked for by mistake: a payment's id or the request's, then a space and the amount.
	ByRepaired IdentifierKind = "repaired"
	// ByEarlierStep holds the key of each operation that must be applied first.
	ByEarlierStep IdentifierKind = "after"
	// ByReference holds whatever else people search by: a request, a customer, a provider id.
	ByReference IdentifierKind = "reference"
)

// Identifier finds an operation by an exact value.
type Identifier struct {
	Value       string
	Kind        IdentifierKind
	OperationID uuid.UUID
}

// SearchText finds an operation by any part of its words.
type SearchText struct {
	OperationID uuid.UUID
	Text        string
}

// Effect ties one thing at a provider to the one operation that it belongs to.
type Effect struct {
	Destination string
	ProviderID  string
	OperationID uuid.UUID
}

// Relatives narrows a query to the other operations that have one of the identifiers.
// OFFSET 0 makes PostgreSQL start from those: believing that few are open, it would walk all that an outage has left.
func Relatives(db *gorm.DB, of uuid.UUID, kind IdentifierKind, values []string) *gorm.DB {
	return db.Model(&Operation{}).Table(`(SELECT * FROM operations
		WHERE id IN (SELECT operation_id FROM identifiers WHERE value IN ? AND kind = ?) AND id <> ? OFFSET 0) AS operations`, values, kind, of)
}

// EffectOwners returns the operation to which each of the effects belongs, if it belongs to one.
func EffectOwners(db *gorm.DB, destination string, providerIDs []string) (map[string]uuid.UUID, error) {
	owners := map[string]uuid.UUID{}
	effects, err := EffectsAt(db, []string{destination}, providerIDs)
	for _, effect := range effects {
		owners[effect.ProviderID] = effect.OperationID
	}
	return owners, err
}

func (e Effect) lockName() string { return "\x00effect\x00" + e.Destination + "\x00" + e.ProviderID }

// claimEffect ties the effect to its operation, unless it already belongs to another.
func claimEffect(tx *gorm.DB, effect Effect) (ours bool, err error) {
	result := tx.Exec("INSERT INTO effects SELECT ?, ?, ? FROM pg_advisory_xact_lock(?) ON CONFLICT DO NOTHING",
		effect.Destination, effect.ProviderID, effect.OperationID, lockID(effect.lockName()))
	if result.Error != nil || result.RowsAffected == 1 {
		return result.Error == nil, result.Error
	}
	owners, err := EffectOwners(tx, effect.Destination, []string{effect.ProviderID})
	return owners[effect.ProviderID] == effect.OperationID, err
}

// holdEffect is claimEffect for an operation that has no row yet: only the lock holds the effect until Save.
func holdEffect(tx *gorm.DB, effect Effect) (ours bool, err error) {
	if err := LockNames(tx, []string{effect.lockName()}); err != nil {
		return false, err
	}
	owners, err := EffectOwners(tx, effect.Destination, []string{effect.ProviderID})
	return len(owners) == 0, err
}

func lockID(name string) int64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	return int64(hash.Sum64() >> 1)
}

// LockNames makes transactions that share a name, such as a key or a payment, take turns.
// It locks in one order, so that two of them cannot wait for each other.
func LockNames(tx *gorm.DB, names []string) error {
	return tx.Exec("SELECT pg_advisory_xact_lock(id) FROM unnest(CAST(? AS bigint[])) id", lockIDs(names)).Error
}

// LockNamesAndShareFlow is LockNames and then ShareFlow, in one statement.
func LockNamesAndShareFlow(tx *gorm.DB, names []string) error {
	return tx.Exec("SELECT count(pg_advisory_xact_lock(id)), pg_advisory_xact_lock_shared"+flowLock+
		" FROM unnest(CAST(? AS bigint[])) id", lockIDs(names)).Error
}

// lockIDs returns an array's text, because GORM would spread a slice over several parameters.
func lockIDs(names []string) string {
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = strconv.FormatInt(lockID(name), 10)
	}
	slices.Sort(ids)
	return "{" + strings.Join(ids, ",") + "}"
}

// WaitsFor reports whether any of the steps comes after the key, directly or through others.
// The caller's transaction takes turns with others that ask, since two could close a cycle together.
func WaitsFor(tx *gorm.DB, steps []string, key string) (bool, error) {
	var waits bool
	if err := LockNames(tx, []string{"\x00order of steps"}); err != nil {
		return false, err
	}
	err := tx.Raw(`
		WITH RECURSIVE later(key) AS (
			SELECT CAST(? AS text)
			UNION
			SELECT operations.key FROM later
			JOIN identifiers ON value = later.key AND kind = 'after'
			JOIN operations ON id = operation_id
		)
		SELECT EXISTS (SELECT FROM later WHERE key IN ?)`, key, steps).Scan(&waits).Error
	return waits, err
}

// StepsHeldBy narrows a query to the open operations that come after the key, directly or through steps that are not resolved.
func StepsHeldBy(db *gorm.DB, key string) *gorm.DB {
	return db.Model(&Operation{}).Where(`closed_at IS NULL AND key <> @key AND key IN (
		WITH RECURSIVE later(key) AS (
			SELECT CAST(@key AS text)
			UNION
			SELECT operations.key FROM later
			JOIN identifiers ON value = later.key AND kind = 'after'
			JOIN operations ON id = operation_id AND state <> 'resolved'
		)
		SELECT key FROM later)`, map[string]any{"key": key})
}

// UnresolvedBehind returns the steps that the keys wait for in turn, as far back as they are not resolved.
func UnresolvedBehind(db *gorm.DB, keys []string) (steps []rules.Step, err error) {
	err = db.Raw(`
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
