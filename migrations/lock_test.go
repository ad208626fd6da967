package migrations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/migrations"
)

func TestMigrationsRunWithoutTimeoutsAndPutThemBack(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	_, err := database.Pool.Exec(t.Context(), `
		DROP SCHEMA public CASCADE;
		CREATE SCHEMA public;
		CREATE TABLE seen (timeouts text);
		CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO seen SELECT current_setting('statement_timeout') || current_setting('lock_timeout')
			FROM pg_event_trigger_ddl_commands() WHERE object_identity = 'public.operations';
		END $$;
		CREATE EVENT TRIGGER note ON ddl_command_end EXECUTE FUNCTION note()`)
	require.NoError(t, err)

	require.NoError(t, migrations.Apply(t.Context(), database.SQL))

	var seen []string
	require.NoError(t, database.Gorm.Raw("SELECT DISTINCT timeouts FROM seen").Scan(&seen).Error)
	require.Equal(t, []string{"00"}, seen)
	for _, conn := range database.Pool.AcquireAllIdle(t.Context()) {
		t.Cleanup(conn.Release)
		var timeout string
		require.NoError(t, conn.QueryRow(t.Context(), "SHOW statement_timeout").Scan(&timeout))
		require.Equal(t, "1min", timeout)
	}
}
