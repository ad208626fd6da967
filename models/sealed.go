package models

import (
	"database/sql"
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
}

var (
	contentBytes  = sealedColumn{"contents", "bytes", "operation_id || '/' || id"}
	eventBytes    = sealedColumn{"provider_events", "bytes", "id::text"}
	quarantineRaw = sealedColumn{"quarantined_reports", "raw", "id::text"}
	uploadBytes   = sealedColumn{"uploads", "bytes", "id::text"}
	rowDraft      = sealedColumn{"reconciliation_rows", "draft", "reconciliation_id || '/' || line"}

	attachmentName = sealedColumn{"attachments", "name", "id::text"}
	attachmentPart = sealedColumn{"attachment_parts", "bytes", "attachment_id || '/' || start"}

	sealedColumns = []sealedColumn{contentBytes, eventBytes, quarantineRaw, uploadBytes, rowDraft, attachmentName, attachmentPart}
)

func (c sealedColumn) seal(db *gorm.DB, row string, value []byte) []byte {
	return keyring.Of(db).Seal(value, c.table+" "+row)
}

func (c sealedColumn) open(db *gorm.DB, row string, sealed []byte) ([]byte, error) {
	return keyring.Of(db).Open(sealed, c.table+" "+row)
}

// each opens the values that the query selects, one at a time, after it has read the other columns into their places. An erased one is nil.
func (c sealedColumn) each(query *gorm.DB, columns string, into []any, visit func(value []byte)) error {
	var place string
	var value []byte
	return EachRow(query.Table(c.table).Select(c.row+", "+c.column+", "+columns), func(rows *sql.Rows) (err error) {
		if err = rows.Scan(append([]any{&place, &value}, into...)...); err == nil && value != nil {
			value, err = c.open(query, place, value)
		}
		if err == nil {
			visit(value)
		}
		return err
	})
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

// SealDraft seals what a reconciliation's row would be as an operation. The place is the run's id, a slash and the line.
func SealDraft(db *gorm.DB, place string, draft []byte) []byte {
	return rowDraft.seal(db, place, draft)
}

// OpenDraft undoes SealDraft.
func OpenDraft(db *gorm.DB, place string, sealed []byte) ([]byte, error) {
	return rowDraft.open(db, place, sealed)
}

// Reseal puts under the current key the saved values that are under a picked one, for as long as it may go on, and returns how
// many it changed. Each batch commits by itself, so that it can be interrupted and run again. Rows that are locked are left.
func Reseal(db *gorm.DB, picks func(keyring.ID) bool, goesOn func() bool) (total int, err error) {
	for _, column := range sealedColumns {
		ids, err := column.keys(db)
		if err != nil {
			return total, err
		}
		for _, id := range ids {
			for more := picks(id); more && goesOn(); {
				count, err := column.resealBatch(db, id)
				if err != nil {
					return total, err
				}
				total, more = total+count, count > 0
			}
		}
	}
	return total, nil
}

// resealBatch passes over rows that are locked: waiting while it holds others could deadlock with a replica.
// BETWEEN keeps it to the index. For an equality that most rows meet, each batch would read the table from its start.
func (c sealedColumn) resealBatch(db *gorm.DB, id keyring.ID) (count int, err error) {
	const mostRows, mostBytes = 100, 2 << 20
	var rows []struct {
		ID, Place string
		Sealed    []byte
	}
	err = db.Transaction(func(tx *gorm.DB) error {
		locked := tx.Table(c.table).Select("id::text, "+c.row+" AS place, "+c.column+" AS sealed").
			Where(c.keyID()+" BETWEEN decode(?, 'hex') AND decode(?, 'hex')", id.String(), id.String()).Order(c.keyID()).Limit(mostRows).
			Clauses(clause.Locking{Strength: "NO KEY UPDATE", Options: clause.LockingOptionsSkipLocked})
		err := tx.Raw(`SELECT id, place, sealed FROM (
			SELECT *, sum(octet_length(sealed)) OVER (ROWS UNBOUNDED PRECEDING) - octet_length(sealed) AS before FROM (?) locked
		) sized WHERE before < ?`, locked, mostBytes).Scan(&rows).Error
		if err != nil {
			return err
		}
		for i, row := range rows {
			dropCopies(len(row.Sealed))
			value, err := c.open(tx, row.Place, row.Sealed)
			if err != nil {
				return err
			}
			rows[i].Sealed = nil
			if err := tx.Table(c.table).Where("id = ?", row.ID).Update(c.column, c.seal(tx, row.Place, value)).Error; err != nil {
				return err
			}
		}
		return nil
	})
	return len(rows), err
}

// KeysNeeded lists the keys of all that is saved, and of all that connected processes are saving.
func KeysNeeded(db *gorm.DB) ([]keyring.ID, error) {
	saved, err := KeysInUse(db)
	if err != nil {
		return nil, err
	}
	connected, err := keyring.Connected(db)
	return slices.DeleteFunc(append(saved, connected...), keyring.ID.InClear), err
}

// RequireKeys fails unless the keyring has all the KeysNeeded.
func RequireKeys(db *gorm.DB) error {
	needed, err := KeysNeeded(db)
	for _, id := range needed {
		if err := keyring.Of(db).Require(id); err != nil {
			return err
		}
	}
	return err
}
