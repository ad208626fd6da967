package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"
)

// watcher is a pool's tracer, and so sees its connections go out, fail and come back.
type watcher struct {
	pool           *pgxpool.Pool
	acquireTimeout time.Duration
	noRoom         atomic.Pointer[noRoom]
	checks         singleflight.Group
}

func newWatchedPool(ctx context.Context, config *pgxpool.Config) (_ *pgxpool.Pool, err error) {
	w, keepsOpen := &watcher{acquireTimeout: config.ConnConfig.ConnectTimeout}, config.ConnConfig.OnPgError
	config.ConnConfig.Tracer = w
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, refusal *pgconn.PgError) bool {
		w.noteError(refusal)
		return keepsOpen(conn, refusal)
	}
	w.pool, err = pgxpool.NewWithConfig(ctx, config)
	return w.pool, err
}

func watcherOf(pool *pgxpool.Pool) *watcher { return pool.Config().ConnConfig.Tracer.(*watcher) }

type cancelKey struct{}

// TraceAcquireStart bounds the wait for a connection. pgxpool has no setting for that, but it waits under this context.
func (w *watcher) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	ctx, cancel := context.WithTimeout(ctx, w.acquireTimeout)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (*watcher) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireEndData) {
	ctx.Value(cancelKey{}).(context.CancelFunc)()
}

func (*watcher) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (*watcher) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
