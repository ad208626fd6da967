package models

import (
	"net/url"

	"gorm.io/gorm"
)

// RequestRef names the operations that share a request id. Ids may repeat across
// workflows, so Workflow narrows it to one unless it is empty.
type RequestRef struct{ ID, Workflow string }

// Query is how an address names the request. No path could hold every id: ".." is one.
func (r RequestRef) Query() string {
	query := url.Values{"id": {r.ID}}
	if r.Workflow != "" {
		query.Set("workflow", r.Workflow)
	}
	return "?" + query.Encode()
}

// Path is the address of the request's page.
func (r RequestRef) Path() string { return "/requests" + r.Query() }

// StepsOf returns a request's operations in order of arrival, without their compensations.
func StepsOf(db *gorm.DB, request RequestRef, limit int) ([]Operation, error) {
	return All[Operation](db.Where("id IN (SELECT operation_id FROM identifiers WHERE value = ? AND kind = ?)", request.ID, ByReference).
		Where("request_id = ? AND parent_id IS NULL", request.ID).Where(&Operation{Workflow: request.Workflow}).
		Order("created_at, id").Limit(limit))
}
