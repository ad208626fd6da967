package reconcile

import (
	"recovery-inbox/models"
)

// The audited actions on reconciliations. Their subject is its id.
const (
	AuditReconciliationUploaded  models.AuditAction = "reconciliation_uploaded"
	AuditReconciliationDiscarded models.AuditAction = "reconciliation_discarded"
	AuditReconciled              models.AuditAction = "reconciliation_started"
	AuditReconciliationExported  models.AuditAction = "reconciliation_exported"
	AuditLookalikeConfirmed      models.AuditAction = "reconciliation_lookalike_confirmed"
	AuditRowExplained            models.AuditAction = "reconciliation_explained"
	AuditDecisionUndone          models.AuditAction = "reconciliation_decision_undone"
	AuditUnexplainedAdded        models.AuditAction = "reconciliation_items_added"
)
