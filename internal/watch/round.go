package watch

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// jobLength is short enough for a graceful stop to wait.
	jobLength = 10 * time.Second
	// A read is tried mostTries times in a round, retryGap apart, or the interval if that is shorter.
	mostTries = 3
	retryGap  = time.Minute
	// Under limits, the watch rests for restFactor times as long as a read has used them.
	restFactor = 3
)

// round is one job's hold on a destination's round. Each step is saved
// with its bookmark, so a job that is cut off or runs twice does no harm.
type round struct {
	*watcher
	row      models.WatchRound
	job      uuid.UUID
	contract rules.Contract
	// lister is nil where each operation must be looked up by itself.
	lister destination.EffectLister
	// notBefore is the earliest time for the next step.
	notBefore time.Time
}

// goOn ends quietly for a job that another has replaced.
func (w *watcher) goOn(ctx context.Context, job jobs.WatchRound) error {
	row, err := models.One[models.WatchRound](w.db.WithContext(ctx).Where("job = ?", job.Job))
	if err == nil {
		err = (&round{watcher: w, row: row, job: job.Job}).run(ctx)
	}
	if errors.Is(err, models.ErrNotFound) {
		return nil
	}
	return err
}

func (r *round) run(ctx context.Context) error {
	target, configured := r.inbox.Readable()[r.row.Destination]
	if !configured || target.Contract().Watch.Every == 0 {
		// A replica that does watch it takes it up again at its next tick.
		r.row.Job, r.row.JobAt = nil, nil
		return r.save(ctx)
	}
	r.contract = target.Contract()
	r.lister, _ = target.(destination.EffectLister)
	if r.row.Bookmark == nil {
		if err := r.begin(ctx); err != nil {
			return err
		}
	}
	for ends := r.now().Add(jobLength); r.row.Bookmark != nil; {
		if next := rules.Latest(r.now(), r.notBefore); next.After(ends) {
			return r.save(ctx, func(tx *gorm.DB) error { return r.addJob(tx, &r.row, next) })
		}
		if err := r.queue.SleepUntil(ctx, r.notBefore); err != nil {
			return err
		}
		err := r.step(ctx)
		if full, ok := errors.AsType[*inbox.NoRoomError](err); ok {
			r.notBefore = full.Until
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *round) begin(ctx context.Context) error {
	now := r.now()
	since := now.Add(-r.contract.Watch.For)
	r.row.StartedAt, r.row.Bookmark = &now, &models.WatchBookmark{ClosedAt: since, Operation: uuid.Max, FollowsFailure: r.row.Failure != ""}
	return r.save(ctx, func(tx *gorm.DB) error { return dropOutdatedEffects(tx, r.row.Destination, since) })
}

func (r *round) step(ctx context.Context) error {
	switch mark := r.row.Bookmark; {
	case !mark.Enrolled:
		return r.enrol(ctx)
	case len(mark.Periods) > 0:
		return r.listPage(ctx)
	case mark.FailedLooks >= mostFailedLooks:
		return r.end(ctx)
	}
	doubted, err := r.nextInDoubt(r.db.WithContext(ctx), r.lister != nil)
	if errors.Is(err, models.ErrNotFound) {
		return r.end(ctx)
	} else if err != nil {
		return err
	}
	return r.look(ctx, doubted)
}

func (r *round) end(ctx context.Context) error {
	mark := r.row.Bookmark
	r.row.Bookmark, r.row.Job, r.row.JobAt = nil, nil, nil
	if !mark.Incomplete {
		r.row.WorkedAt, r.row.Failure = new(r.now()), ""
	} else if !mark.FollowsFailure {
		notice := models.Notice{At: r.now(), Kind: models.NoticeWatchFailing, Target: models.Target{Scope: models.ScopeDestination, Name: r.row.Destination}}
		return r.save(ctx, func(tx *gorm.DB) error { return tx.Create(&notice).Error })
	}
	return r.save(ctx)
}

// giveWayFor is how soon a round looks again whether other work still waits.
const giveWayFor = 5 * time.Second

// read lets waiting work go first, and leaves it most of the destination's limits afterwards.
func (r *round) read(ctx context.Context, read func() (inbox.Look, error)) (inbox.Look, error) {
	limits := r.contract.Limits
	if !limits.Any() {
		return read()
	}
	behind, err := r.queue.IsBehind(ctx, jobs.To(r.row.Destination), jobs.AheadTo(r.row.Destination))
	if err != nil {
		return inbox.Look{}, err
	}
	started := r.now()
	if behind {
		return inbox.Look{}, &inbox.NoRoomError{Until: started.Add(giveWayFor)}
	}
	look, err := read()
	used := r.now().Sub(started)
	if limits.Rate > 0 {
		used = max(used, time.Second/time.Duration(limits.Rate))
	}
	r.notBefore = r.now().Add(restFactor * used)
	return look, err
}

// triesAgain notes how a read went. After a failure it reports true, unless the round is to go on without that read.
func (r *round) triesAgain(look inbox.Look, what string) bool {
	mark := r.row.Bookmark
	if mark.Tries++; look.Failure != "" && mark.Tries < mostTries {
		r.notBefore = rules.Latest(r.notBefore, r.now().Add(min(retryGap, r.contract.Watch.Every)))
		return true
	}
	if mark.Tries = 0; look.Failure != "" {
		mark.Incomplete, r.row.Failure = true, "The watch could not read "+what+": "+look.Failure+"."
	}
	return false
}

// save returns models.ErrNotFound, and keeps nothing, if another job has the round now.
func (r *round) save(ctx context.Context, writes ...func(*gorm.DB) error) error {
	return r.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		for _, write := range writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		result := tx.Select("*").Where("job = ?", r.job).Updates(&r.row)
		if result.Error == nil && result.RowsAffected == 0 {
			return models.ErrNotFound
		}
		return result.Error
	})
}
