package reconcile

import (
	"context"
	"errors"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// rowsPerChunk bounds a statement.
const rowsPerChunk = 500

// work is one round's hold on a reconciliation.
type work struct {
	*Service
	r    Reconciliation
	ends time.Time
	// paymentsRead spares a second read of one payment in a round.
	paymentsRead map[destination.EffectQuery]failure
}

func (w *work) timeIsUp() bool { return w.now().After(w.ends) }

func (w *work) enter(stage Stage) { w.r.Stage, w.r.Bookmark = stage, Bookmark{} }

// round goes on from the bookmark, which is saved with each step's rows, so a job that is cut off or runs twice does no harm.
func (s *Service) round(ctx context.Context, job jobs.ReconcileRound, ends time.Time) error {
	r, err := ByID(s.db.WithContext(ctx), job.Reconciliation)
	w := &work{Service: s, r: r, ends: ends, paymentsRead: map[destination.EffectQuery]failure{}}
	for err == nil && w.r.Stage.Working() && !w.timeIsUp() {
		err = w.step(ctx)
	}
	next := s.now()
	if full, ok := errors.AsType[*inbox.NoRoomError](err); ok {
		next, err = full.Until, nil
	}
	if err == nil && w.r.Stage.Working() {
		err = s.save(ctx, &w.r, s.roundAt(&w.r, next))
	}
	if errors.Is(err, models.ErrNotFound) {
		return nil
	}
	return err
}

func (w *work) step(ctx context.Context) error {
	switch w.r.Stage {
	case StageReading:
		if *w.r.ListID != w.r.ID {
			return w.copyList(ctx)
		}
		return w.read(ctx)
	case StageStarting:
		return w.begin(ctx)
	case StageSweeping:
		return w.sweep(ctx)
	case StageLookingUp:
		return w.lookUp(ctx)
	case StageVerifying:
		return w.verify(ctx)
	case StageChecking:
		return w.check(ctx)
	case StageAdding:
		return w.addAll(ctx)
	case StageUploaded, StageFinished:
	}
	return nil
}
