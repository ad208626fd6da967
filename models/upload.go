package models

import (
	"runtime/debug"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// upload is a person's file. Only SaveUpload and UploadBytes touch its bytes.
type upload struct {
	ID    uuid.UUID
	Bytes []byte
}

// SaveUpload keeps a file where every replica can read it, under the id of what it is for.
func SaveUpload(tx *gorm.DB, id uuid.UUID, bytes []byte) error {
	dropCopies(len(bytes))
	defer dropCopies(len(bytes))
	return tx.Create(&upload{id, uploadBytes.seal(tx, id.String(), bytes)}).Error
}

// UploadBytes returns a file, or ErrNotFound.
func UploadBytes(db *gorm.DB, id uuid.UUID) ([]byte, error) {
	var size int
	if err := db.Raw("SELECT octet_length(bytes) FROM uploads WHERE id = ?", id).Scan(&size).Error; err != nil {
		return nil, err
	}
	// The rows of the last reading may not have been collected yet.
	dropCopies(size)
	found, err := One[upload](db.Where("id = ?", id))
	if err != nil {
		return nil, err
	}
	dropCopies(size)
	defer dropCopies(size)
	return uploadBytes.open(db, id.String(), found.Bytes)
}

// dropCopies frees those that a large file leaves on its way to or from the database.
// Left to itself, the collector would let the heap grow to twice their sum.
func dropCopies(size int) {
	if size > 4_000_000 {
		debug.FreeOSMemory()
	}
}

// DeleteUpload forgets a file.
func DeleteUpload(tx *gorm.DB, id uuid.UUID) error { return tx.Delete(&upload{ID: id}).Error }

// KnownKey is what a row is compared with when the inbox already has its key.
type KnownKey struct {
	Key, Destination, Account string
	// Currency is the first revision's, and Digests are those of all.
	Currency string
	Digests  []string `gorm:"serializer:json"`
	// HasAttempt is set if it has the reported attempt that was asked about.
	HasAttempt bool
}

// KnownKeys returns those of the keys that have arrived.
func KnownKeys(db *gorm.DB, keys []string, reportedAs string) (known []KnownKey, err error) {
	err = db.Raw(`
		SELECT key, destination, account,
			(SELECT currency FROM revisions WHERE operation_id = o.id AND number = 1) AS currency,
			(SELECT json_agg(digest) FROM revisions WHERE operation_id = o.id) AS digests,
			EXISTS (SELECT FROM attempts WHERE operation_id = o.id AND reported_as = ?) AS has_attempt
		FROM operations o WHERE key IN ?`, reportedAs, keys).Scan(&known).Error
	return known, err
}
