// Package outage groups the operations that failed for one cause, and keeps each
// group's owner and notes. It reads operations and never changes one.
package outage

import (
	"context"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
)

const (
	// Gap is the quiet time after which a failure no longer belongs with the one before it.
	Gap = 30 * time.Minute

	groupingInterval = 3 * time.Second
)

// Threshold is how many operations must share a cause to be an outage.
func Threshold(cause rules.Cause) int {
	// Invalid input is each operation's own problem, until so many have it that something else has changed.
	if cause == rules.CauseInvalid {
		return 10
	}
	return 3
}

// Service groups failures into outages.
type Service struct {
	db  *gorm.DB
	now func() time.Time
}

// New returns a service that works through the queue.
func New(db *gorm.DB, queue *jobs.Queue, now func() time.Time) *Service {
	s := &Service{db: db, now: now}
	jobs.Handle(queue, func(ctx context.Context, _ jobs.GroupFailures) error { return s.Group(ctx) })
	queue.Every(groupingInterval, jobs.GroupFailures{})
	return s
}
