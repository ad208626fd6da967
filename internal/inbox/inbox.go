// Package inbox is the only writer of operations. Each use case locks one operation,
// asks the rules, and commits history, state and any follow-up job together.
// No transaction is ever open while a provider is called.
package inbox

import (
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// Inbox holds the use cases. It is safe for concurrent use, also beside other replicas.
type Inbox struct {
	db     *gorm.DB
	config *config.Config
	queue  *jobs.Queue
	clock  func() time.Time
	// turns holds, by workflow, how often its owners have been dealt work by this replica.
	turns   map[string]*atomic.Uint64
	replica replica
	// former is as of the last reading of the published settings.
	former atomic.Pointer[map[string]formerName]
}

// New returns an inbox that works through the queue.
func New(db *gorm.DB, config *config.Config, queue *jobs.Queue, now func() time.Time) *Inbox {
	inbox := &Inbox{db: db, config: config, queue: queue, clock: now, turns: map[string]*atomic.Uint64{}}
	inbox.learnFormerNames(nil)
	for name := range config.Workflows {
		inbox.turns[name] = new(atomic.Uint64)
	}
	queue.LeaveToOthers(inbox.leavesLane)
	jobs.Handle(queue, inbox.advance)
	jobs.Handle(queue, inbox.recheck)
	jobs.Handle(queue, inbox.sweep)
	jobs.Handle(queue, inbox.wake)
	jobs.Handle(queue, inbox.markRestored)
	jobs.Handle(queue, inbox.probe)
	jobs.Handle(queue, inbox.routeEvent)
	jobs.Handle(queue, inbox.applyPolicies)
	jobs.Handle(queue, inbox.watchDeadlines)
	queue.Every(deadlineInterval, jobs.WatchDeadlines{})
	queue.Every(applyPoliciesInterval, jobs.ApplyPolicies{})
	queue.Every(sweepInterval, jobs.Sweep{})
	return inbox
}

// now keeps to PostgreSQL's precision, so that a time reads back as it was written.
func (i *Inbox) now() time.Time { return i.clock().UTC().Truncate(time.Microsecond) }

// destinationNamed never fails: work for a destination that is not configured is kept for people to settle.
// A former name gives its successor, whose contract must be taken from contractAt.
func (i *Inbox) destinationNamed(name string) destination.Destination {
	if found, ok := i.config.Destinations[name]; ok {
		return found
	}
	if successor := i.formerNames()[name].successor; successor != "" {
		return i.config.Destinations[successor]
	}
	return unconfigured{name}
}

// destinationOf is the part of the operation's destination that carries it out.
func (i *Inbox) destinationOf(operation models.Operation) destination.Destination {
	named := i.destinationNamed(operation.Destination)
	if operation.Compensator == "" {
		return named
	}
	if compensator, ok := named.Compensator(operation.Compensator); ok {
		return compensator
	}
	return unconfigured{operation.Destination}
}

func (i *Inbox) workflow(name string) config.Workflow {
	if workflow, ok := i.config.Workflows[name]; ok {
		return workflow
	}
	return config.Workflow{ResolveWithin: config.DefaultResolveWithin}
}
