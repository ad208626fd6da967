package backup_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/backup"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

func TestBadFilesAndFullDatabasesAreRefusedAndLeftAsTheyWere(t *testing.T) {
	t.Parallel()
	source, target, directory := pgtest.New(t), pgtest.New(t), t.TempDir()
	const addUser = "INSERT INTO users (email, name, roles, created_at) VALUES (?, 'Sample admin', '[\"admin\"]', now())"
	require.NoError(t, source.Gorm.Exec(addUser, "source@example.com").Error)
	path := filepath.Join(directory, "inbox.backup")
	require.NoError(t, backup.Write(t.Context(), source.URL, path))
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	require.ErrorContains(t, backup.Write(t.Context(), target.URL, path), "exists already")

	load := func(content []byte) error {
		bad := filepath.Join(t.TempDir(), "bad")
		require.NoError(t, os.WriteFile(bad, content, 0o600))
		return backup.Load(t.Context(), target.URL, bad)
	}
	flipped := slices.Clone(whole)
	flipped[len(flipped)/2]++
	for _, content := range [][]byte{nil, []byte("key,amount\n"), whole[:len(whole)/2], whole[:len(whole)-1], flipped} {
		require.ErrorContains(t, load(content), "nothing was changed")
	}
	require.ErrorContains(t, backup.Load(t.Context(), target.URL, directory), "not an ordinary file")

	// With a checksum that fits, the load gets as far as the last table's data before it fails.
	cut := whole[:bytes.LastIndex(whole, []byte("\nrecovery-inbox"))-20]
	require.ErrorContains(t, load(fmt.Appendf(slices.Clone(cut), "\nrecovery-inbox sha256 %x\n", sha256.Sum256(cut))), "pg_restore")

	require.NoError(t, source.Gorm.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)").Error)
	require.NoError(t, backup.Write(t.Context(), source.URL, path+".newer"))
	require.ErrorContains(t, backup.Load(t.Context(), target.URL, path+".newer"), "schema version 99999")

	require.NoError(t, target.Gorm.Exec(addUser, "target@example.com").Error)
	require.ErrorContains(t, backup.Load(t.Context(), target.URL, path), "already holds users")
	var emails []string
	require.NoError(t, target.Gorm.Table("users").Pluck("email", &emails).Error)
	require.Equal(t, []string{"target@example.com"}, emails)
}

func TestABackupThatFailsLeavesNoFile(t *testing.T) {
	t.Parallel()
	database, directory := pgtest.New(t), t.TempDir()
	holder, err := database.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer holder.Rollback(t.Context()) //nolint:errcheck // The transaction only holds the lock.
	_, err = holder.Exec(t.Context(), "LOCK TABLE operations")
	require.NoError(t, err)

	failure := make(chan error, 1)
	go func() { failure <- backup.Write(t.Context(), database.URL, filepath.Join(directory, "inbox.backup")) }()
	for cutOff := false; !cutOff && len(failure) == 0; {
		require.NoError(t, database.Gorm.Raw(`SELECT pg_sleep(0.02) IS NOT NULL AND count(pg_cancel_backend(pid)) > 0 FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'pg_dump' AND wait_event_type = 'Lock'`).Scan(&cutOff).Error)
	}

	require.ErrorContains(t, <-failure, "pg_dump")
	left, err := os.ReadDir(directory)
	require.NoError(t, err)
	require.Empty(t, left)
}
