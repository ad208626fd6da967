package batch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// shortestWait keeps a batch that is held back from spinning.
const shortestWait = 20 * time.Millisecond

// round marks a few items as started, handles them side by side with no transaction open, and records what came of them.
func (s *Service) round(ctx context.Context, job jobs.BatchRound, _ time.Time) error {
	batch, err := models.BatchByID(s.db.WithContext(ctx), job.Batch)
	if err != nil || batch.Round != job.Round {
		return err
	}
	if batch.Status == models.BatchPreparing {
		return s.prepare(ctx, batch)
	}
	var turns []*turn
	err = s.edit(ctx, job.Batch, func(tx *gorm.DB, batch *models.Batch) (err error) {
		if batch.Round != job.Round {
			return jobs.ErrChanged
		}
		turns, err = s.nextTurns(tx, batch)
		return err
	})
	if err != nil {
		return err
	}
	failures := make([]error, len(turns))
	var working sync.WaitGroup
	for i, turn := range turns {
		working.Go(func() {
			// One operation that the inbox cannot handle must not hold up the rest for ever.
			if failures[i] = s.queue.Seated(ctx, turn.take); failures[i] != nil {
				turn.conclude(models.ItemFailed, "The inbox met an error of its own", "Its history shows how far it got.")
			}
		})
	}
	working.Wait()
	err = s.edit(ctx, job.Batch, func(tx *gorm.DB, batch *models.Batch) error { return s.record(tx, batch, job.Round, turns) })
	return errors.Join(append(failures, err)...)
}

// nextTurns returns the turns that an earlier round left unfinished, or else the next ones.
func (s *Service) nextTurns(tx *gorm.DB, batch *models.Batch) ([]*turn, error) {
	author, err := models.UserByID(tx, batch.AuthorID)
	if err != nil {
		return nil, err
	}
	if batch.Status == models.BatchRunning && (author.Disabled() || !MayRun(author.Actor(), batch.Action)) {
		s.end(batch, models.BatchStopped, author.Name+" was disabled or has lost the role that it needs.")
	}
	items, err := models.BatchItems(tx, batch.ID, models.ItemFilter{Result: models.ItemStarted}, flow.Widest)
	interrupted := len(items) > 0
	if err == nil && !interrupted && batch.Status == models.BatchRunning {
		items, err = s.startNext(tx, batch)
	}
	turns := make([]*turn, len(items))
	for i := range items {
		turns[i] = &turn{Service: s, batch: *batch, actor: author.Actor(), item: &items[i], interrupted: interrupted}
	}
	return turns, err
}

func (s *Service) startNext(tx *gorm.DB, batch *models.Batch) ([]models.BatchItem, error) {
	waiting := models.ItemFilter{Result: models.ItemWaiting}
	items, err := models.BatchItems(tx, batch.ID, waiting, 1)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	destination := items[0].Destination
	if batch.Trial.Destination != destination {
		batch.Trial = models.Trial{Destination: destination, DespiteFailure: batch.Trial.DespiteFailure}
	}
	if items, err = models.BatchItems(tx, batch.ID, waiting, width(batch, s.inbox.ContractNamed(destination).Limits)); err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(item models.BatchItem) bool { return item.Destination != destination })
	for i := range items {
		items[i].Result, items[i].Seq = models.ItemStarted, items[i].Operation.Seq
	}
	return items, updateItems(tx, items, models.ItemWaiting)
}

// record saves a round's results and decides what follows.
func (s *Service) record(tx *gorm.DB, batch *models.Batch, round int, turns []*turn) error {
	var items []models.BatchItem
	var halt string
	var held wording.Answer
	for _, turn := range turns {
		// An item that a replaced round hands back may already be in the hands of its successor.
		if batch.Round == round || turn.item.Result != models.ItemWaiting {
			items = append(items, *turn.item)
		}
		if turn.held.Obstacle == rules.IsPaused {
			halt = turn.held.Because
		} else if turn.held.Obstacle != "" && (held.Obstacle == "" || turn.held.From.Before(held.From)) {
			held = turn.held
		}
	}
	if err := updateItems(tx, items, models.ItemStarted); err != nil || batch.Round != round {
		return err
	}
	if batch.Status != models.BatchRunning {
		return nil
	}
	halt = cmp.Or(weigh(batch, items), halt)
	left, err := models.BatchItems(tx, batch.ID, models.ItemFilter{Result: models.ItemWaiting}, 1)
	switch {
	case err != nil:
		return err
	case len(left) == 0:
		s.end(batch, models.BatchFinished, "")
		return nil
	case halt != "":
		s.end(batch, models.BatchStopped, halt)
		return nil
	}
	next := s.now()
	if batch.Notice = held.Because; held.Obstacle != "" {
		next = next.Add(max(held.From.Sub(next), shortestWait))
	}
	return s.schedule(tx, batch, next)
}
