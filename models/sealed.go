package models

import (
	"errors"
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"recovery-inbox/internal/platform/keyring"
)

// AuditKeyRotated has the id of the key as its subject.
const AuditKeyRotated AuditAction = "key_rotated"

// sealedColumn is a column whose values the keyring seals, each bound to its row.
type sealedColumn struct {
	table, column string
	// row is the SQL for the text that a value is bound to.
	row string
	// batch is how many values are resealed at a time, which bounds the memory used.
	batch int
}

var (
	contentBytes  = sealedColumn{"contents", "bytes", "operation_id || '/' || id", 32}
	eventBytes    = sealedColumn{"provider_events", "bytes", "id::text", 32}
	quarantineRaw = sealedColumn{"quarantined_reports", "raw", "id::text", 32}
	uploadBytes   = sealedColumn{"uploads", "bytes", "id::text", 1}
	rowDraft      = sealedColumn{"reconciliation_rows", "draft", "reconciliation_id || '/' || line", 32}

	sealedColumns = []sealedColumn{contentBytes, eventBytes, quarantineRaw, uploadBytes, rowDraft}
)

func (c sealedColumn) seal(db *gorm.DB, row string, value []byte) []byte {
	return keyring.Of(db).Seal(value, c.table+" "+row)
}

func (c sealedColumn) open(db *gorm.DB, row string, sealed []byte) ([]byte, error) {
	return keyring.Of(db).Open(sealed, c.table+" "+row)
}

// keyID is the expression that each column has an index on.
func (c sealedColumn) keyID() string { return "substr(" + c.column + ", 1, 8)" }

// keys steps through the index, so its cost does not grow with the table.
func (c sealedColumn) keys(db *gorm.DB) (ids []keyring.ID, err error) {
	next := fmt.Sprintf("SELECT %[1]s AS id FROM %[2]s WHERE %[1]s > ? ORDER BY 1", c.keyID(), c.table)
	for after := []byte{}; ; {
		found, err := One[struct{ ID []byte }](db.Raw(next+" LIMIT 1", after))
		if errors.Is(err, ErrNotFound) {
			return ids, nil
		} else if err != nil {
			return nil, err
		}
		if after = found.ID; len(after) == len(keyring.ID{}) {
			ids = append(ids, keyring.ID(after))
		}
	}
}

// KeysInUse lists the keys that saved values are under. The zero id stands for values in clear.
func KeysInUse(db *gorm.DB) (ids []keyring.ID, err error) {
	for _, column := range sealedColumns {
		// The keys are checked before the migrations, which may be what adds the column.
		var exists bool
		err := db.Raw("SELECT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass(?) AND attname = ?)", column.table, column.column).Scan(&exists).Error
		if err != nil {
			return nil, err
		} else if !exists {
			continue
		}
		found, err := column.keys(db)
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// RequireKeys fails unless the keyring opens all that is saved, and all that connected processes are saving.
func RequireKeys(db *gorm.DB) error {
	saved, err := KeysInUse(db)
	if err != nil {
		return err
	}
	connected, err := keyring.Connected(db)
	for _, id := range append(saved, connected...) {
		if err := keyring.Of(db).Require(id); err != nil {
			return err
		}
	}
	return err
}

// Reseal puts every saved value under the current key, and returns how many it changed.
// Each batch commits by itself, so that it can be interrupted and run again.
func Reseal(db *gorm.DB) (total int, err error) {
	isOld := func(id keyring.ID) bool { return id != keyring.Of(db).Current() }
	for _, column := range sealedColumns {
		// Another pass takes the rows that were locked during the last.
		for changed := true; changed; {
			ids, err := column.keys(db)
			if err != nil {
				return total, err
			}
			if !slices.ContainsFunc(ids, isOld) {
				break
			}
			count, err := column.resealAll(db)
			if total, changed = total+count, count > 0; err != nil {
				return total, err
			}
		}
	}
	return total, nil
}

type sealedRow struct {
	ID, Place string
	Sealed    []byte
}

// resealAll goes by primary key, so that no batch reads the rows of the earlier ones again.
// It passes over rows that are locked: waiting while it holds others could deadlock with a replica.
func (c sealedColumn) resealAll(db *gorm.DB) (total int, err error) {
	current := keyring.Of(db).Current()
	for after := ""; ; {
		var rows []sealedRow
		err := db.Transaction(func(tx *gorm.DB) error {
			query := tx.Table(c.table).Select("id::text, "+c.row+" AS place, "+c.column+" AS sealed").
				Where(c.keyID()+" <> decode(?, 'hex')", current.String()).Order(c.table + ".id").Limit(c.batch).
				Clauses(clause.Locking{Strength: "NO KEY UPDATE", Options: clause.LockingOptionsSkipLocked})
			if after != "" {
				query = query.Where("id > ?", after)
			}
			if err := query.Scan(&rows).Error; err != nil {
				return err
			}
			return c.reseal(tx, rows)
		})
		if err != nil || len(rows) == 0 {
			return total, err
		}
		total, after = total+len(rows), rows[len(rows)-1].ID
	}
}

func (c sealedColumn) reseal(tx *gorm.DB, rows []sealedRow) error {
	for _, row := range rows {
		value, err := c.open(tx, row.Place, row.Sealed)
		if err != nil {
			return err
		}
		if err := tx.Table(c.table).Where("id = ?", row.ID).Update(c.column, c.seal(tx, row.Place, value)).Error; err != nil {
			return err
		}
	}
	return nil
}

// SealDraft seals what a reconciliation's row would be as an operation. The place is the run's id, a slash and the line.
func SealDraft(db *gorm.DB, place string, draft []byte) []byte {
	return rowDraft.seal(db, place, draft)
}

// OpenDraft undoes SealDraft.
func OpenDraft(db *gorm.DB, place string, sealed []byte) ([]byte, error) {
	return rowDraft.open(db, place, sealed)
}
