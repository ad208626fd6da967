// Package inbox is the only writer of operations. Each use case locks and loads one operation, has package decide
// decide, and commits history, state and any follow-up job together. Start with change.go.
// No transaction is ever open while a provider is called.
package inbox

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/inbox/group"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// Inbox holds the use cases. It is safe for concurrent use, also beside other replicas.
type Inbox struct {
	*flow.Control
	// store serves every change of an operation. Only what is about no single one uses db.
	store Store
	// groups is nil where the store is not PostgreSQL.
	groups *group.Committer
	db     *gorm.DB
	queue  *jobs.Queue
	config *config.Config
}

// New returns an inbox that works through the queue.
func New(db *gorm.DB, config *config.Config, queue *jobs.Queue, now func() time.Time) *Inbox {
	control := flow.New(db, queue, config, decide.NewCatalog(config, models.NewID), now)
	inbox := &Inbox{Control: control, store: database{models.Tables{DB: db}, queue}, groups: group.New(db, queue, control), db: db, queue: queue, config: config}
	queue.LeaveToOthers(control.LeavesLane)
	jobs.Handle(queue, inbox.Advance)
	jobs.Handle(queue, inbox.CatchUp)
	jobs.Handle(queue, inbox.RouteEvent)
	jobs.Handle(queue, inbox.sweep)
	jobs.Handle(queue, inbox.wake)
	jobs.Handle(queue, inbox.markRestored)
	jobs.Handle(queue, inbox.probe)
	jobs.Handle(queue, inbox.applyPolicies)
	jobs.Handle(queue, inbox.watchDeadlines)
	queue.Every(5*time.Second, jobs.WatchDeadlines{})
	queue.Every(time.Minute, jobs.ApplyPolicies{})
	queue.Every(2*time.Second, jobs.Sweep{})
	return inbox
}

// Over returns an inbox that has only the use cases of operations, and runs no job by itself. The simulation plays it.
func Over(store Store, config *config.Config, now func() time.Time, newID func() uuid.UUID) *Inbox {
	return &Inbox{Control: flow.New(nil, nil, config, decide.NewCatalog(config, newID), now), store: store, config: config}
}

// What the use cases take and return is defined beside the decisions.
type (
	Case            = decide.Case
	Submission      = decide.Submission
	Customer        = decide.Customer
	Request         = decide.Request
	Decision        = decide.Decision
	Workflow        = decide.Workflow
	Report          = decide.Report
	ReportedAttempt = decide.ReportedAttempt
	FailedRun       = decide.FailedRun
	RefusedError    = decide.RefusedError
	StaleError      = decide.StaleError
	ConflictError   = decide.ConflictError
	FieldError      = decide.FieldError

	agent = decide.Agent
)
