package migrations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/pressly/goose/v3/lock"
)

// preparingLocker lifts the pool's timeouts from the connection that migrates, and lets it find pg_trgm,
// for as long as it holds the lock.
type preparingLocker struct {
	lock.SessionLocker
	// trigrams is the quoted schema of pg_trgm, or empty.
	trigrams string
	putBack  string
}

func (l *preparingLocker) SessionLock(ctx context.Context, conn *sql.Conn) error {
	if err := l.SessionLocker.SessionLock(ctx, conn); err != nil {
		return err
	}
	const timeouts = "'statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout'"
	err := conn.QueryRowContext(ctx, `SELECT 'SELECT ' || string_agg(format('set_config(%L, %L, false)', name, setting), ', ')
		FROM pg_settings WHERE name IN ('search_path', `+timeouts+`)`).Scan(&l.putBack)
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, `SELECT set_config(name, '0', false) FROM unnest(ARRAY[`+timeouts+`]) name
		UNION ALL SELECT set_config('search_path', concat_ws(', ', current_setting('search_path'), nullif($1, '')), false)`, l.trigrams)
	return err
}

func (l *preparingLocker) SessionUnlock(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, l.putBack)
	return errors.Join(err, l.SessionLocker.SessionUnlock(ctx, conn))
}

// trigramSchema says where pg_trgm is installed, while the index that needs it has yet to be made. Queries never name it.
func trigramSchema(ctx context.Context, db *sql.DB) (schema string, err error) {
	var usable bool
	var role string
	err = db.QueryRowContext(ctx, `SELECT extnamespace::regnamespace::text, has_schema_privilege(extnamespace, 'USAGE'), quote_ident(current_user)
		FROM pg_extension WHERE extname = 'pg_trgm' AND to_regclass('search_texts_by_words') IS NULL`).Scan(&schema, &usable, &role)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("look for pg_trgm: %w", err)
	case !usable:
		return "", fmt.Errorf("pg_trgm is in a schema that this role may not use, and nothing was changed: "+
			"have its owner run GRANT USAGE ON SCHEMA %s TO %s", schema, role)
	}
	return schema, nil
}
