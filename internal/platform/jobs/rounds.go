package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"gorm.io/gorm"
)

// roundLength is long beside reading a file again, and short enough for a graceful stop to wait.
const roundLength = time.Minute

// ErrChanged says that long work has moved on since it was read. Nothing was saved.
var ErrChanged = errors.New("it has changed meanwhile")

// HandleRounds runs long work, such as a batch, an import or a reconciliation, as a chain of short jobs.
// A round goes on from what was last saved until it is done or its time ends, and calls AddRound in the
// transaction that saves how far it got. One that fails, or dies with its replica, runs again. One that
// another round or a person has overtaken returns ErrChanged, which ends it quietly.
func HandleRounds[Args river.JobArgs](q *Queue, round func(ctx context.Context, job Args, ends time.Time) error) {
	Handle(q, func(ctx context.Context, job Args) error {
		if err := round(ctx, job, q.now().Add(roundLength)); !errors.Is(err, ErrChanged) {
			return err
		}
		return nil
	})
}

// AddRound enqueues a round where it starves no other work.
func (q *Queue) AddRound(tx *gorm.DB, job river.JobArgs, at time.Time) error {
	return q.Add(tx, job, BatchLane, at)
}

// SaveNext writes a row as its next version, or returns ErrChanged if somebody else already has.
func SaveNext(tx *gorm.DB, row any, version *int) error {
	*version++
	result := tx.Model(row).Where("version = ?", *version-1).Select("*").Updates(row)
	if result.Error == nil && result.RowsAffected != 1 {
		return ErrChanged
	}
	return result.Error
}
