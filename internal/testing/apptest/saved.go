package apptest

import (
	"strings"
	"sync"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/keyring"
	"recovery-inbox/internal/platform/postgres/pgtest"
)

// LogBuffer keeps a log that a test reads while it is being written.
type LogBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *LogBuffer) Write(line []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(line)
}

func (b *LogBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

// Log is all that the inbox has logged, at every level.
func (a *App) Log() string { return a.log.String() }

// Dump is the database as pg_dump writes it.
func (a *App) Dump() pgtest.Dump {
	a.t.Helper()
	return pgtest.DumpOf(a.t, a.database.URL)
}

// Decrypted is every sealed value in clear, by table. A search of the database's own rows cannot see into them.
func (a *App) Decrypted() map[string]string {
	a.t.Helper()
	opened := map[string]string{}
	for table, source := range map[string]struct{ place, column string }{
		"contents": {"operation_id || '/' || id", "bytes"}, "provider_events": {"id", "bytes"}, "uploads": {"id", "bytes"},
		"quarantined_reports": {"id", "raw"}, "reconciliation_rows": {"reconciliation_id || '/' || line", "draft"},
	} {
		var rows []struct {
			Place  string
			Sealed []byte
		}
		query := a.DB.Table(table).Select("(" + source.place + ")::text AS place, " + source.column + " AS sealed")
		require.NoError(a.t, query.Where(source.column+" IS NOT NULL").Order("id").Scan(&rows).Error)
		for _, row := range rows {
			value, err := keyring.Of(a.DB).Open(row.Sealed, table+" "+row.Place)
			require.NoError(a.t, err)
			opened[table] += string(value) + "\n"
		}
	}
	return opened
}
