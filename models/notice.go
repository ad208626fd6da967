package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// NoticeKind says what somebody should hear of.
type NoticeKind string

// The notices about deadlines.
const (
	NoticeEscalated      NoticeKind = "escalated"
	NoticeOverdue        NoticeKind = "overdue"
	NoticeProtectionEnds NoticeKind = "protection_ends"
	NoticeWaitOver       NoticeKind = "wait_over"
)

// The other notices about one operation.
const (
	NoticeNeedsPerson  NoticeKind = "needs_person"
	NoticeAssigned     NoticeKind = "assigned"
	NoticeLimitReached NoticeKind = "limit_reached"
	NoticeReopened     NoticeKind = "reopened"
	NoticeOwed         NoticeKind = "owed"
	NoticeMentioned    NoticeKind = "mentioned"
	// NoticeOverturned is for evidence against an exclusion or a decline, which may resolve the operation at once.
	NoticeOverturned       NoticeKind = "overturned"
	NoticeApprovalNeeded   NoticeKind = "approval_needed"
	NoticeApprovalReminder NoticeKind = "approval_reminder"
	NoticeLapsed           NoticeKind = "lapsed"
)

// The notices about a destination or a workflow.
const (
	NoticePaused       NoticeKind = "paused"
	NoticeSuspended    NoticeKind = "held"
	NoticeSilent       NoticeKind = "silent"
	NoticeWatchFailing NoticeKind = "watch_failing"
	NoticeOutage       NoticeKind = "outage"
)

// The notices about the inbox itself. That of a replica has its host as the target's name.
const (
	NoticeRestoreSuspected NoticeKind = "restore_suspected"
	NoticeSettingsReverted NoticeKind = "settings_reverted"
	NoticeReplicaUnfit     NoticeKind = "replica_unfit"
)

// AboutTheInbox reports whether only an admin can act on it.
func (k NoticeKind) AboutTheInbox() bool {
	return k == NoticeRestoreSuspected || k == NoticeSettingsReverted || k == NoticeReplicaUnfit
}

// Notice is something that somebody should hear of. A job gathers notices into alerts.
type Notice struct {
	ID   int64
	At   time.Time
	Kind NoticeKind
	// Emails is empty where the kind says who hears of it.
	Emails      []string `gorm:"serializer:json"`
	OperationID *uuid.UUID
	// OwnerID is who owned the operation at the time.
	OwnerID    *rules.UserID
	ProposalID *uuid.UUID
	OutageID   *int64
	Target     `gorm:"embedded"`
	Gathered   bool
	AlertID    *uuid.UUID
}

// SignOfLife is a call from a workflow whose silence would raise an alert.
type SignOfLife struct {
	Workflow string
	At       time.Time
}

// TableName is the plural that GORM would not guess.
func (SignOfLife) TableName() string { return "signs_of_life" }

// Mention is a colleague whom a note names.
type Mention struct {
	OperationID uuid.UUID
	Seq         rules.Seq
	UserID      rules.UserID
	// Unread is set until they open the operation.
	Unread bool
	// Name and Email are their present ones.
	Name  string `gorm:"->"`
	Email string `gorm:"->"`
}

// Mentions lists those of an operation.
func Mentions(db *gorm.DB, operation uuid.UUID) ([]Mention, error) {
	return All[Mention](db.Raw("SELECT mentions.*, name, email FROM mentions JOIN users ON id = user_id WHERE operation_id = ?", operation))
}
