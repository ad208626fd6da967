// Package watch reads finished effects again, since refunds fail days later and events get lost.
// It only finds the operations that are worth a look: the rules say what follows from one.
package watch

import (
	"context"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// Whether a round is due is asked as often as the shortest interval needs, within these bounds.
	shortestTick = time.Second
	longestTick  = 30 * time.Second
	// lostAfter is longer than any job may run.
	lostAfter = 20 * time.Minute
)

type watcher struct {
	db    *gorm.DB
	inbox *inbox.Inbox
	queue *jobs.Queue
	clock func() time.Time
	tick  time.Duration
}

// Register has the queue watch each destination whose contract asks for it.
func Register(db *gorm.DB, config *config.Config, inbox *inbox.Inbox, queue *jobs.Queue, now func() time.Time) {
	w := &watcher{db: db, inbox: inbox, queue: queue, clock: now, tick: longestTick}
	watches := false
	for _, target := range config.Destinations {
		if every := target.Contract().Watch.Every; every > 0 {
			watches, w.tick = true, min(w.tick, max(every, shortestTick))
		}
	}
	jobs.Handle(queue, w.start)
	jobs.Handle(queue, w.goOn)
	if watches {
		queue.Every(w.tick, jobs.StartWatching{})
	}
}

// now keeps to PostgreSQL's precision, so that a time reads back as it was written.
func (w *watcher) now() time.Time { return w.clock().UTC().Truncate(time.Microsecond) }

// start gives a job to each round that is due before the next tick, and to one whose job was lost.
func (w *watcher) start(ctx context.Context, _ jobs.StartWatching) error {
	for name, target := range w.inbox.Readable() {
		every := target.Contract().Watch.Every
		if every == 0 {
			continue
		}
		err := w.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
			round, err := lockWatchRound(tx, name)
			if err != nil {
				return err
			}
			now := w.now()
			due := now
			if round.Bookmark == nil && round.StartedAt != nil {
				due = rules.Latest(now, round.StartedAt.Add(every))
			}
			if round.Job != nil && now.Sub(*round.JobAt) < lostAfter || due.Sub(now) > w.tick {
				return nil
			}
			if err := w.addJob(tx, &round, due); err != nil {
				return err
			}
			return tx.Save(&round).Error
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addJob keeps out of the destination's lane, whose workers are for new work.
func (w *watcher) addJob(tx *gorm.DB, round *models.WatchRound, at time.Time) error {
	round.Job, round.JobAt = new(models.NewID()), &at
	return w.queue.Add(tx, jobs.WatchRound{Job: *round.Job}, jobs.BatchLane, at)
}
