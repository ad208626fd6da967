package models

import (
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/rules"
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

// Attachment is a file that a person added to an event.
type Attachment struct {
	ID          uuid.UUID
	OperationID uuid.UUID
	Seq         rules.Seq
	MediaType   attachment.MediaType
	Size        int
	Name        string
	// Content is set only until it is saved. CopyTo reads it back.
	Content []byte
	// At, Actor and ProposalID are its event's.
	At         time.Time
	Actor      string
	ProposalID *uuid.UUID
}

// Path is the address at which it is served.
func (a Attachment) Path() string {
	return Operation{ID: a.OperationID}.Path() + "/attachments/" + a.ID.String()
}

// partBytes is as much of an attachment as is sealed, written or read at once.
const partBytes = 256 << 10

func (a Attachment) place(start int) string { return fmt.Sprint(a.ID, "/", start) }

func (a Attachment) save(tx *gorm.DB) error {
	err := tx.Exec("INSERT INTO attachments (id, operation_id, seq, media_type, size, name) VALUES (?, ?, ?, ?, ?, ?)",
		a.ID, a.OperationID, a.Seq, a.MediaType, a.Size, attachmentName.seal(tx, a.ID.String(), []byte(a.Name))).Error
	for start := 0; start < a.Size && err == nil; start += partBytes {
		err = tx.Exec("INSERT INTO attachment_parts (id, attachment_id, start, bytes) VALUES (?, ?, ?, ?)",
			NewID(), a.ID, start, attachmentPart.seal(tx, a.place(start), a.Content[start:min(start+partBytes, a.Size)])).Error
	}
	return err
}

// CopyTo writes the content part by part, and holds no connection while a slow reader takes one. If it is erased meanwhile, that is ErrNotFound.
func (a Attachment) CopyTo(db *gorm.DB, to io.Writer) error {
	for start := 0; start < a.Size; start += partBytes {
		sealed, err := One[struct{ Bytes []byte }](db.Raw("SELECT bytes FROM attachment_parts WHERE attachment_id = ? AND start = ?", a.ID, start))
		if err != nil {
			return err
		}
		part, err := attachmentPart.open(db, a.place(start), sealed.Bytes)
		if err != nil {
			return err
		}
		if _, err := to.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Attachments lists those of the operations, oldest first, without their content.
func Attachments(db *gorm.DB, operations ...uuid.UUID) (all []Attachment, err error) {
	var a Attachment
	query := db.Joins("JOIN events USING (operation_id, seq)").Where("operation_id = ANY(?)", Array(operations)).Order("operation_id, seq")
	err = attachmentName.each(query, "id, operation_id, seq, media_type, size, at, actor, proposal_id",
		[]any{&a.ID, &a.OperationID, &a.Seq, &a.MediaType, &a.Size, &a.At, &a.Actor, &a.ProposalID}, func(name []byte) {
			a.Name = string(name)
			all = append(all, a)
		})
	return all, err
}
