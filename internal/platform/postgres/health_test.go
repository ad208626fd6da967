package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestAFullDiskIsUnhealthyUntilALargeWriteFits(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	// As on a full disk, a write still works if it fits into the blocks that a table has.
	require.NoError(t, database.Gorm.Exec(`
		CREATE FUNCTION fill_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF (SELECT count(*) FROM health_checks) > 7 THEN RAISE disk_full; END IF;
			RETURN NULL;
		END $$;
		CREATE TRIGGER is_full AFTER INSERT ON health_checks EXECUTE FUNCTION fill_up()`).Error)
	require.NoError(t, database.CanSave(t.Context()))

	require.Error(t, database.Gorm.Exec("DO $$ BEGIN RAISE disk_full; END $$").Error)
	require.ErrorContains(t, database.CanSave(t.Context()), "53100")
	database.AgeLastRefusal()
	require.ErrorContains(t, database.CanSave(t.Context()), "53100")

	require.NoError(t, database.Gorm.Exec("DROP TRIGGER is_full ON health_checks").Error)
	database.AgeLastRefusal()
	require.NoError(t, database.CanSave(t.Context()))
	var left int64
	require.NoError(t, database.Gorm.Table("health_checks").Count(&left).Error)
	require.Zero(t, left)
}
