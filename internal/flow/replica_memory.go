package flow

import (
	"context"
	"sync/atomic"

	"recovery-inbox/models"
)

// Remembering is for a request that may write. Call remember before its answer: if it changed no operation,
// a heartbeat then follows its commits in the log, so that a failover cannot lose them unseen.
func (f *Control) Remembering(ctx context.Context) (_ context.Context, remember func()) {
	remembered := new(atomic.Bool)
	return context.WithValue(ctx, rememberedKey{}, remembered), func() {
		own := f.replica.standing()
		if !own.joined() || remembered.Load() {
			return
		}
		if err := f.beat(context.WithoutCancel(ctx), own.begun); err != nil {
			f.replica.update(func(s *standing) { s.unsure = true })
		}
	}
}

type rememberedKey struct{}

// Memory is the last of what this replica has committed.
func (f *Control) Memory() models.Memory { return f.replica.standing().Memory }

// Remember follows the commit of a change, and comes before any call or answer that rests on it.
// Found holds the commits of the Memory that its transaction saw, which the new one stands for.
func (f *Control) Remember(ctx context.Context, saved models.Commit, found []models.Commit) {
	if remembered, ok := ctx.Value(rememberedKey{}).(*atomic.Bool); ok {
		remembered.Store(true)
	}
	f.replica.update(func(s *standing) {
		if s.joined() && saved != (models.Commit{}) {
			s.forget(found)
			s.Commits = append(s.Commits, saved)
		}
	})
}
