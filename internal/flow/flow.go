// Package flow keeps what stops or slows calls for many operations at once: pauses, a destination's limits and
// suspensions, restores, and replicas whose settings, clock or database cannot be relied on. It writes no operation.
package flow

import (
	"context"
	"sync"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// Control is this replica's hold on all of that. It is safe for concurrent use.
type Control struct {
	*decide.Catalog
	db      *gorm.DB
	queue   *jobs.Queue
	config  *config.Config
	clock   func() time.Time
	replica replica
	// lines holds a *line for each destination whose limits have been asked.
	lines sync.Map
}

// New returns a control that remembers nothing and stands aside for nothing, until it joins.
func New(db *gorm.DB, queue *jobs.Queue, config *config.Config, catalog *decide.Catalog, now func() time.Time) *Control {
	return &Control{Catalog: catalog, db: db, queue: queue, config: config, clock: now}
}

// Now keeps to PostgreSQL's precision, so that a time reads back as it was written.
func (f *Control) Now() time.Time { return f.clock().UTC().Truncate(time.Microsecond) }

func invalid(field, problem string) error { return &decide.FieldError{Field: field, Problem: problem} }

func (f *Control) changeFlow(ctx context.Context, apply func(tx *gorm.DB) error) error {
	return f.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := models.LockFlow(tx); err != nil {
			return err
		}
		return apply(tx)
	})
}

func (f *Control) startWaking(tx *gorm.DB, target models.Target) error {
	return f.queue.Add(tx, jobs.Wake{Scope: string(target.Scope), Name: target.Name}, jobs.DefaultLane, f.Now())
}
