package apptest

import (
	"context"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

// A deferred trigger runs after all of a transaction's writes, as the first step of its commit.
const holdCommits = `
	CREATE OR REPLACE FUNCTION await_release() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS $$ BEGIN
		PERFORM pg_advisory_xact_lock_shared(7, 7);
		RETURN NULL;
	END $$;
	DROP TRIGGER IF EXISTS await_release ON events;
	CREATE CONSTRAINT TRIGGER await_release AFTER INSERT ON events DEFERRABLE INITIALLY DEFERRED
		FOR EACH ROW EXECUTE FUNCTION await_release()`

// HoldCommits keeps each transaction that adds to a history from committing, until release.
func (a *App) HoldCommits() (release func()) {
	a.t.Helper()
	require.NoError(a.t, a.DB.Exec(holdCommits).Error)
	conn, err := a.database.Pool.Acquire(a.t.Context())
	require.NoError(a.t, err)
	holder := conn.Hijack()
	release = sync.OnceFunc(func() { _ = holder.Close(context.Background()) })
	a.t.Cleanup(release)
	_, err = holder.Exec(a.t.Context(), "SELECT pg_advisory_lock(7, 7)")
	require.NoError(a.t, err)
	return release
}

// Blocked counts the transactions that wait for an advisory lock, as a held commit does.
func (a *App) Blocked() (count int64) {
	a.t.Helper()
	require.NoError(a.t, a.DB.Table("pg_stat_activity").Where("datname = current_database() AND wait_event = 'advisory'").Count(&count).Error)
	return count
}

// Await returns once other goroutines have brought something about.
func (a *App) Await(done func() bool) {
	a.t.Helper()
	require.Eventually(a.t, done, time.Minute, time.Millisecond)
}
