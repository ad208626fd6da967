package inbox

import (
	"context"
	"sync/atomic"

	"recovery-inbox/models"
)

// Remembering is for a request that may write. Call remember before its answer: if it changed no operation,
// a heartbeat then follows its commits in the log, so that a failover cannot lose them unseen.
func (i *Inbox) Remembering(ctx context.Context) (_ context.Context, remember func()) {
	remembered := new(atomic.Bool)
	return context.WithValue(ctx, rememberedKey{}, remembered), func() {
		own := i.replica.standing()
		if !own.joined() || remembered.Load() {
			return
		}
		if err := i.beat(context.WithoutCancel(ctx), own.begun); err != nil {
			i.replica.update(func(s *standing) { s.unsure = true })
		}
	}
}

type rememberedKey struct{}

// remember follows the commit of a change, and comes before any call or answer that rests on it.
func (i *Inbox) remember(ctx context.Context, made *change) {
	if remembered, ok := ctx.Value(rememberedKey{}).(*atomic.Bool); ok {
		remembered.Store(true)
	}
	i.replica.update(func(s *standing) {
		if s.joined() && made.saved != (models.Commit{}) {
			s.forget(made.found)
			s.Commits = append(s.Commits, made.saved)
		}
	})
}
