package apptest

import (
	"path/filepath"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/backup"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

// BackUp writes a backup and returns its path.
func (a *App) BackUp() string {
	a.t.Helper()
	path := filepath.Join(a.t.TempDir(), "inbox.backup")
	require.NoError(a.t, backup.Write(a.t.Context(), a.database.URL, path))
	return path
}

// LoadBackup moves the inbox to a new database that holds the backup, and declares nothing.
// The provider keeps its ledger.
func (a *App) LoadBackup(path string) {
	a.t.Helper()
	a.database = pgtest.WithKeysOf(a.t, a.database)
	a.DB = a.database.Gorm
	require.NoError(a.t, backup.Load(a.t.Context(), a.database.URL, path))
	a.Restart()
}
