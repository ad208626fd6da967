package postgres

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/jackc/pgx/v5"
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
