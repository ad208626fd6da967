package models

import (
	"strconv"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// CauseUnchecked is the cause of a first check that failed although the provider answered, as with a reply that cannot be read.
const CauseUnchecked rules.Cause = "unchecked"

// Outage is a run of failures at one destination for one cause.
type Outage struct {
	ID          int64
	Destination string
	Cause       rules.Cause
	// FirstAt and LastAt are when the inbox learned of the first failure and the last.
	FirstAt, LastAt time.Time
	OwnerID         *rules.UserID
	// ClearedAt is when its last operation closed, or nil while any is open.
	ClearedAt *time.Time
}

// Path is the address of the outage's page.
func (o Outage) Path() string { return "/outages/" + strconv.FormatInt(o.ID, 10) }

// OutageNote is an entry in an outage's history. The table is append-only.
type OutageNote struct {
	ID       int64
	OutageID int64
	At       time.Time
	ActorID  rules.UserID
	Actor    string
	// Text is the inbox's account of a change of owner; Words are the person's own.
	Text, Words string
}

// CountOpenOutages counts the outages that had an open operation when failures were last grouped.
func CountOpenOutages(db *gorm.DB) (int64, error) {
	return Count(db.Model(&Outage{}).Where("cleared_at IS NULL"))
}
