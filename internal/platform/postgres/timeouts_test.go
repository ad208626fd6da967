package postgres_test

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

func openWith(t *testing.T, parameters map[string]string) *postgres.Database {
	t.Helper()
	address, err := url.Parse(pgtest.New(t).URL)
	require.NoError(t, err)
	query := address.Query()
	for name, value := range parameters {
		query.Set(name, value)
	}
	address.RawQuery = query.Encode()
	database, err := postgres.Open(t.Context(), postgres.Options{URL: address.String()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, database.Close()) })
	return database
}

func TestSessionsHaveTimeoutsThatTheURLOverrides(t *testing.T) {
	t.Parallel()
	database := openWith(t, map[string]string{"lock_timeout": "7s"})
	for name, want := range map[string]string{"statement_timeout": "1min", "lock_timeout": "7s", "idle_in_transaction_session_timeout": "15s"} {
		var got string
		require.NoError(t, database.Pool.QueryRow(t.Context(), "SELECT current_setting($1)", name).Scan(&got))
		require.Equal(t, want, got, name)
	}
}

func TestTheWaitForAConnectionEnds(t *testing.T) {
	t.Parallel()
	database := openWith(t, map[string]string{"pool_max_conns": "2", "connect_timeout": "3"})
	for range 2 {
		conn, err := database.Pool.Acquire(t.Context())
		require.NoError(t, err)
		t.Cleanup(conn.Release)
	}

	err := database.Gorm.Exec("SELECT 1").Error

	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.True(t, postgres.Unavailable(t.Context(), err))
}

func TestOnlyPassingFailuresCountAsUnavailable(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	for statement, passing := range map[string]bool{
		"SELECT pg_terminate_backend(pg_backend_pid())":           true,
		"SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(9)": true,
		"SELECT 1 / 0":          false,
		"SELECT * FROM missing": false,
	} {
		err := database.Gorm.Exec(statement).Error
		require.Error(t, err)
		require.Equal(t, passing, postgres.Unavailable(t.Context(), err), statement)
	}
	require.False(t, postgres.Unavailable(t.Context(), &url.Error{Err: context.DeadlineExceeded}))
}

func TestATransactionWhoseCallerLeftIsNoFailure(t *testing.T) {
	t.Parallel()
	ctx, leave := context.WithCancel(t.Context())
	tx, err := pgtest.New(t).SQL.BeginTx(ctx, nil)
	require.NoError(t, err)

	leave()

	require.True(t, postgres.Abandoned(ctx, tx.Commit()))
	require.Eventually(t, func() bool { return errors.Is(tx.Commit(), sql.ErrTxDone) }, time.Minute, time.Millisecond)
	require.True(t, postgres.Abandoned(ctx, tx.Commit()))
	require.False(t, postgres.Abandoned(t.Context(), tx.Commit()))
	require.False(t, postgres.Abandoned(ctx, errors.New("a fault of the inbox")))
}
