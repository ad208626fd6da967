package postgres

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// sessionSettings are set once a connection is open, because a pooler refuses them as it opens.
type sessionSettings map[string]string

// defaultSettings hold unless the URL has a parameter of the same name. Migrations lift the timeouts.
var defaultSettings = sessionSettings{
	"statement_timeout": "1min",
	"lock_timeout":      "30s",
	// Frees the locks of a replica that froze or was cut off, before those who wait for them give up.
	"idle_in_transaction_session_timeout": "15s",
	// Compiling a query takes longer than any of ours runs.
	"jit": "off",
}

func takeSessionSettings(config *pgx.ConnConfig) sessionSettings {
	settings := maps.Clone(defaultSettings)
	for name := range settings {
		if value, given := config.RuntimeParams[name]; given {
			settings[name] = value
			delete(config.RuntimeParams, name)
		}
	}
	return settings
}

// apply also has commits wait for the disk. Any value of synchronous_commit but off does, and stays.
func (s sessionSettings) apply(ctx context.Context, conn *pgx.Conn) error {
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, `SELECT set_config(key, value, false) FROM json_each_text($1::text::json)
		UNION ALL SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`, string(encoded))
	return err
}

// acquireTimeout bounds the wait for a pooled connection. pgxpool has no setting
// for that, but it waits under the context that its tracer returns.
type acquireTimeout time.Duration

type cancelKey struct{}

func (t acquireTimeout) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(t))
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (acquireTimeout) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireEndData) {
	ctx.Value(cancelKey{}).(context.CancelFunc)()
}

func (acquireTimeout) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (acquireTimeout) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
