// Package stats answers how much is stuck, for how long, and how it ended. It folds the changes
// of operations into facts and rollups, reads the reports from those, and never changes an operation.
package stats

import (
	"context"
	"database/sql"
	_ "embed" // for the fold's statement
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

const (
	foldInterval = 10 * time.Second
	// changesPerFold keeps a fold's transaction short, since reports wait for it.
	changesPerFold = 5000
)

//go:embed fold.sql
var foldStatement string

// Service keeps the rollups and reads the reports.
type Service struct {
	db  *gorm.DB
	now func() time.Time
}

// New returns a service that works through the queue.
func New(db *gorm.DB, queue *jobs.Queue, now func() time.Time) *Service {
	s := &Service{db: db, now: now}
	jobs.Handle(queue, func(ctx context.Context, _ jobs.FoldChanges) error { return s.fold(ctx) })
	queue.Every(foldInterval, jobs.FoldChanges{})
	return s
}

// fold returns once every change that was committed before the call is in the reports.
func (s *Service) fold(ctx context.Context) error {
	db := s.db.WithContext(ctx)
	// A fold that another replica has yet to commit still shows its rows here.
	var oldest sql.NullInt64
	if err := db.Raw("SELECT min(id) FROM unfolded_changes").Row().Scan(&oldest); err != nil || !oldest.Valid {
		return err
	}
	for folded := changesPerFold; folded == changesPerFold; {
		err := db.Transaction(func(tx *gorm.DB) error {
			// Folds take turns. Compiling the statement would take longer than running it, and a
			// plan kept from when the tables were small would scan them whole once they are large.
			err := tx.Exec(`SELECT pg_advisory_xact_lock('unfolded_changes'::regclass::int, 0),
				set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true)`).Error
			if err != nil {
				return err
			}
			return tx.Statement.ConnPool.QueryRowContext(ctx, foldStatement, changesPerFold).Scan(&folded)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// read folds first, so that a report is exact however far the job lags, and then
// reads one snapshot, so that its totals agree.
func (s *Service) read(ctx context.Context, read func(tx *gorm.DB) error) error {
	if err := s.fold(ctx); err != nil {
		return err
	}
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		// The best plan depends on the period: an edge can hold no milestones, or a day's worth.
		if err := tx.Exec("SELECT set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_custom_plan', true)").Error; err != nil {
			return err
		}
		return read(tx)
	}, models.OneSnapshot)
}
