// Package batch applies one action to many operations, one operation at a time and through
// the inbox's own use cases. A batch is a chain of short jobs, its rounds, each of which
// holds only a few operations in memory and leaves all that the next needs in the database.
package batch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

const (
	// MostOperations bounds the one statement that freezes a set.
	MostOperations = 100_000
	// PreviewLife is how long a preview can be confirmed.
	PreviewLife = time.Hour

	expiryInterval = 10 * time.Second
)

// ErrNotNow says that a batch, as it stands, cannot be made or changed. One that is not the actor's
// to change gives flow.ErrWrongRole. Either is wrapped in an error whose text is a sentence for people.
var ErrNotNow = errors.New("that cannot be done now")

func conflict(because string) error { return fmt.Errorf("%s%.0w", because, ErrNotNow) }

func forbidden(because string) error { return fmt.Errorf("%s%.0w", because, flow.ErrWrongRole) }

// Service previews and runs batches. It is safe for concurrent use, also beside other replicas.
type Service struct {
	db    *gorm.DB
	inbox *inbox.Inbox
	queue *jobs.Queue
	now   func() time.Time
}

// New returns a service that works through the queue.
func New(db *gorm.DB, inbox *inbox.Inbox, queue *jobs.Queue, now func() time.Time) *Service {
	service := &Service{db: db, inbox: inbox, queue: queue, now: now}
	jobs.HandleRounds(queue, service.round)
	jobs.Handle(queue, service.expire)
	queue.Every(expiryInterval, jobs.ExpirePreviews{})
	return service
}

// edit changes a batch under its lock. If change fails, nothing is kept.
func (s *Service) edit(ctx context.Context, id uuid.UUID, change func(*gorm.DB, *models.Batch) error) error {
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		batch, err := models.BatchByID(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), id)
		if err != nil {
			return err
		}
		if err := change(tx, &batch); err != nil {
			return err
		}
		return tx.Save(&batch).Error
	})
}

// schedule adds the next round, which makes every earlier job of the batch void.
func (s *Service) schedule(tx *gorm.DB, batch *models.Batch, at time.Time) error {
	batch.Round++
	return s.queue.AddRound(tx, jobs.BatchRound{Batch: batch.ID, Round: batch.Round}, at)
}

func (s *Service) end(batch *models.Batch, status models.BatchStatus, notice string) {
	batch.Status, batch.Notice, batch.EndedAt = status, notice, new(s.now())
}
