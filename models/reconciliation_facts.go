package models

import (
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/rules"
)

// ListedEffect is an effect as the provider listed it during a reconciliation.
type ListedEffect struct {
	ReconciliationID                          uuid.UUID `gorm:"primaryKey"`
	ProviderID                                string    `gorm:"primaryKey"`
	Account, Reference, Payment, PaymentAlias string
	Status                                    rules.EffectStatus
	Amount                                    *int64
	Currency                                  string
	MadeAt                                    time.Time
	// OperationID is the operation that has recorded it.
	OperationID *uuid.UUID
}

// KeepListedEffects lets a newer reading replace an older one.
func KeepListedEffects(db *gorm.DB, effects []ListedEffect) error {
	if len(effects) == 0 {
		return nil
	}
	return db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&effects).Error
}

// AccountsInUse returns the destination's own account, which is empty, and those that its operations or the list name.
func AccountsInUse(db *gorm.DB, r Reconciliation) (accounts []string, err error) {
	err = db.Raw(`SELECT '' UNION SELECT account FROM operations WHERE destination = ? AND account ~ '^acct_'
		UNION SELECT account FROM reconciliation_rows WHERE reconciliation_id = ? AND line > 0 AND reading = '{}' ORDER BY 1`,
		r.Scope.Destination, r.ID).Scan(&accounts).Error
	return accounts, err
}

// ReconciledOperation is a copy of an operation, as it stood for a reconciliation.
type ReconciledOperation struct {
	ReconciliationID                                        uuid.UUID `gorm:"primaryKey"`
	ID                                                      uuid.UUID `gorm:"primaryKey"`
	Key, RequestID, Destination, Workflow, Account, Payment string
	// Payments holds each id that its payment is known by.
	Payments []string `gorm:"serializer:json"`
	ParentID *uuid.UUID
	// DuplicateOf is set while it is excluded as another's duplicate.
	DuplicateOf            *uuid.UUID
	State                  rules.State
	Outcome                rules.Outcome
	Owed                   bool
	ProviderID             string
	Amount, Paid           *int64
	Currency, PaidCurrency string
	ReceivedAt             time.Time
	// Separate holds the effects that an approver has said are not its own.
	Separate []string `gorm:"serializer:json"`
}

// OperationName is what an operation is called.
type OperationName struct {
	ID             uuid.UUID
	Key, RequestID string
}

// EachOperationName streams the names of the operations that have arrived since a time.
func EachOperationName(db *gorm.DB, since time.Time, visit func(OperationName)) error {
	rows, err := db.Raw("SELECT id, key, request_id FROM operations WHERE created_at >= ? AND parent_id IS NULL", since).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name OperationName
		if err := rows.Scan(&name.ID, &name.Key, &name.RequestID); err != nil {
			return err
		}
		visit(name)
	}
	return rows.Err()
}

// The operations that a reconciliation has to do with: those named, those of the period, those on a row's payment and
// those of a listed effect, each with its parent, its compensations and the one whose duplicate it is.
const copyOperations = `WITH RECURSIVE concerned(id) AS (
		SELECT unnest(CAST(@named AS uuid[]))
		UNION SELECT id FROM operations WHERE destination IN @siblings AND received_at >= @from AND received_at < @to
		UNION SELECT i.operation_id FROM reconciliation_rows r JOIN identifiers i ON i.value = r.payment AND i.kind = 'payment'
			WHERE r.reconciliation_id = @id
		UNION SELECT operation_id FROM listed_effects WHERE reconciliation_id = @id AND operation_id IS NOT NULL
		UNION SELECT o.id FROM listed_effects e JOIN operations o ON o.key = e.reference WHERE e.reconciliation_id = @id
		UNION SELECT operation_id FROM reconciliation_decisions WHERE destination IN @siblings AND target = operation_id::text
			AND undone_at IS NULL AND (key, request_id) IN (SELECT key, request_id FROM reconciliation_rows WHERE reconciliation_id = @id )
		UNION SELECT related.id FROM concerned c, LATERAL (
			SELECT unnest(ARRAY[parent_id, duplicate_of]) AS id FROM operations WHERE id = c.id
			UNION ALL SELECT id FROM operations WHERE parent_id = c.id) related WHERE related.id IS NOT NULL
	)
	INSERT INTO reconciled_operations
	SELECT @id, o.id, key, request_id, destination, workflow, account,
		coalesce((SELECT payment FROM revisions WHERE operation_id = o.id ORDER BY number DESC LIMIT 1), ''),
		coalesce(paying.ids, '[]'), parent_id,
		CASE WHEN state = 'excluded' AND duplicate_of::text = (SELECT fact #>> '{decision,duplicate_of}' FROM events
			WHERE operation_id = o.id AND fact #>> '{decision,kind}' = 'exclude' ORDER BY seq DESC LIMIT 1) THEN duplicate_of END,
		state, outcome, owed, provider_id, amount, currency, paid, paid_currency, received_at,
		(SELECT jsonb_agg(effect) FROM events, jsonb_path_query(fact, '$.decision.ids[*]') effect
			WHERE operation_id = o.id AND fact #>> '{decision,kind}' = 'unrelated')
	FROM concerned JOIN operations o USING (id)
	LEFT JOIN (SELECT operation_id, jsonb_agg(value) AS ids FROM identifiers
		WHERE kind = 'payment' AND operation_id IN (SELECT id FROM concerned) GROUP BY 1) paying ON paying.operation_id = o.id
	ON CONFLICT DO NOTHING`

// CopyOperations copies those that the reconciliation lacks, and notes whose each listed effect is.
// The siblings share the provider's payments.
func CopyOperations(tx *gorm.DB, r Reconciliation, siblings []string, named []uuid.UUID) error {
	array := []byte{'{'}
	for index, id := range named {
		if index > 0 {
			array = append(array, ',')
		}
		array = append(array, id.String()...)
	}
	if err := NoteEffectOwners(tx, r.ID, siblings); err != nil {
		return err
	}
	return tx.Exec(copyOperations, map[string]any{
		"id": r.ID, "siblings": siblings, "from": r.Scope.From, "to": r.Scope.To, "named": string(array) + "}",
	}).Error
}

// NoteEffectOwners gives each listed effect the operation that has recorded it, if one has.
func NoteEffectOwners(tx *gorm.DB, reconciliation uuid.UUID, siblings []string) error {
	return tx.Exec(`UPDATE listed_effects e SET operation_id = f.operation_id FROM effects f
		WHERE e.reconciliation_id = ? AND e.operation_id IS NULL AND f.destination IN ? AND f.provider_id = e.provider_id`, reconciliation, siblings).Error
}

// OperationsOf starts a query for a reconciliation's copies of operations.
func OperationsOf(db *gorm.DB, id uuid.UUID) *gorm.DB {
	return db.Model(&ReconciledOperation{}).Where("reconciliation_id = ?", id)
}

// SetDue marks the operations that the provider has yet to be asked about, or no longer.
func SetDue(tx *gorm.DB, reconciliation uuid.UUID, due bool, operations ...uuid.UUID) error {
	for ids := range slices.Chunk(operations, rowsPerStatement) {
		if err := tx.Exec("UPDATE reconciled_operations SET due = ? WHERE reconciliation_id = ? AND id IN ?", due, reconciliation, ids).Error; err != nil {
			return err
		}
	}
	return nil
}

// WorkflowNames lists the workflows that operations have come from.
func WorkflowNames(db *gorm.DB) (names []string, err error) {
	err = db.Model(&Operation{}).Distinct().Pluck("workflow", &names).Error
	return names, err
}
