package pgtest

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/keyring"
)

// sealedValue is one that has been opened, with where it is.
type sealedValue struct {
	table, column string
	ID, Place     string
	Bytes         []byte
}

// openAll has its own list of the columns and their places, which are a released format.
func openAll(t testing.TB, db *gorm.DB) (all []sealedValue) {
	t.Helper()
	for table, source := range map[string]struct{ place, column string }{
		"contents": {"operation_id || '/' || id", "bytes"}, "provider_events": {"id", "bytes"}, "uploads": {"id", "bytes"},
		"quarantined_reports": {"id", "raw"}, "reconciliation_rows": {"reconciliation_id || '/' || line", "draft"},
		"attachments": {"id", "name"}, "attachment_parts": {"attachment_id || '/' || start", "bytes"},
	} {
		if !db.Migrator().HasTable(table) {
			continue // The last release's schema has no attachments.
		}
		var rows []sealedValue
		query := db.Table(table).Select("id::text, (" + source.place + ")::text AS place, " + source.column + " AS bytes")
		require.NoError(t, query.Where(source.column+" IS NOT NULL").Order("id").Scan(&rows).Error)
		for _, row := range rows {
			opened, err := keyring.Of(db).Open(row.Bytes, table+" "+row.Place)
			require.NoError(t, err)
			all = append(all, sealedValue{table, source.column, row.ID, row.Place, opened})
		}
	}
	return all
}

// Decrypted is every sealed value in clear, by table.
func Decrypted(t testing.TB, db *gorm.DB) map[string]string {
	t.Helper()
	opened := map[string]string{}
	for _, value := range openAll(t, db) {
		opened[value.table] += string(value.Bytes) + "\n"
	}
	return opened
}

// SaveInClear rewrites every sealed value as schema 19's release saved it without a key.
func SaveInClear(t testing.TB, db *gorm.DB) {
	t.Helper()
	for _, value := range openAll(t, db) {
		unsealed := append(make([]byte, len(keyring.ID{})), value.Bytes...)
		require.NoError(t, db.Table(value.table).Where("id = ?", value.ID).Update(value.column, unsealed).Error)
	}
}
