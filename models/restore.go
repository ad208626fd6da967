package models

import (
	"database/sql"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// The audited actions of a restore.
const (
	AuditRestoreDeclared AuditAction = "restore_declared"
	AuditRestoreEnded    AuditAction = "restore_ended"
)

// RestoreStage says how far the declaration of a restore has got.
type RestoreStage string

// The stages, in order.
const (
	RestoreLoaded RestoreStage = "loaded" // the data is back, and nothing else has been done
	RestorePaused RestoreStage = "paused" // destinations are paused, and operations are being marked
	RestoreMarked RestoreStage = "marked"
)

// Restore says that the database went back in time, and has forgotten what happened since its backup.
type Restore struct {
	ID         int64
	DeclaredAt time.Time
	Stage      RestoreStage
	// EndedAt is when an admin said that new keys are new again.
	EndedAt *time.Time
	// LastSavedAt is the last moment that the database holds from before it. It is nil if the inbox did not notice the change.
	LastSavedAt *time.Time
}

// LastRestore returns the newest restore, or the zero one if there has been none.
func LastRestore(db *gorm.DB) (restore Restore, err error) {
	err = db.Order("id DESC").Limit(1).Find(&restore).Error
	return restore, err
}

// InForce reports whether new arrivals may be forgotten ones.
func (r Restore) InForce() bool { return r.ID != 0 && r.EndedAt == nil }

// Unfinished reports whether open operations are still to be marked. Until they are, nothing is sent.
func (r Restore) Unfinished() bool { return r.ID != 0 && r.Stage != RestoreMarked }

// Covers reports whether an operation that arrived then may have a past which the inbox has forgotten.
func (r Restore) Covers(arrived time.Time) bool {
	return r.InForce() || r.EndedAt != nil && arrived.Before(*r.EndedAt)
}

// DestinationsSeen returns the name of every destination that an operation has.
func DestinationsSeen(db *gorm.DB) (names []string, err error) {
	err = db.Model(&Operation{}).Where("destination <> ''").Distinct().Pluck("destination", &names).Error
	return names, err
}

// DestinationsWithOpenWork returns their names, configured or not.
func DestinationsWithOpenWork(db *gorm.DB) ([]string, error) {
	return DestinationsSeen(db.Where("closed_at IS NULL"))
}

// PauseForRestore pauses a destination in nobody's name, unless it is paused, or has been resumed since the restore.
func PauseForRestore(tx *gorm.DB, destination string, restore Restore, now time.Time) error {
	return tx.Exec(`
		INSERT INTO pauses (scope, name, paused_at, paused_by, reason, resumed_by, resume_reason)
		SELECT 'destination', @name, @now, 'A restore', 'Calls made after the backup are not on record', '', ''
		WHERE NOT EXISTS (SELECT FROM pauses WHERE scope = 'destination' AND name = @name AND resumed_at > @declared)
		ON CONFLICT DO NOTHING`, sql.Named("name", destination), sql.Named("now", now), sql.Named("declared", restore.DeclaredAt)).Error
}

// RestoreTally is what the last restore has left to do.
type RestoreTally struct {
	// LastKept is when the last operation before the restore arrived, which tells how old the backup was.
	LastKept *time.Time
	// Arrived counts the operations that came since, until its end, and Unknown all that are open and unknown.
	Arrived, Unknown int64
}

// TallyRestore counts for the newest restore.
func TallyRestore(db *gorm.DB) (tally RestoreTally, err error) {
	err = db.Raw(`
		SELECT max(created_at) FILTER (WHERE created_at < since) AS last_kept,
			count(*) FILTER (WHERE created_at >= since AND created_at < coalesce(ended_at, 'infinity')) AS arrived,
			count(*) FILTER (WHERE closed_at IS NULL AND outcome = 'unknown') AS unknown
		FROM (SELECT least(last_saved_at, declared_at) AS since, ended_at FROM restores ORDER BY id DESC LIMIT 1) newest, operations`).Scan(&tally).Error
	return tally, err
}

// CancelBatchesForRestore ends every batch and preview that could still act.
func CancelBatchesForRestore(tx *gorm.DB, now time.Time) error {
	if err := tx.Exec(`
		DELETE FROM batch_items
		WHERE batch_id IN (SELECT id FROM batches WHERE status IN ('preparing', 'preview'))`).Error; err != nil {
		return err
	}
	return tx.Exec(`
		UPDATE batches SET status = 'cancelled', ended_at = ?, round = round + 1,
			notice = 'A restore from backup cancelled it. It may have got further than this page shows.'
		WHERE status IN ('preparing', 'preview', 'running', 'stopped')`, now).Error
}

// EndEverySignIn ends all sessions and one-time links, since a backup brings back those that were ended after it.
func EndEverySignIn(tx *gorm.DB) error {
	if err := tx.Exec("DELETE FROM sessions").Error; err != nil {
		return err
	}
	return tx.Exec("DELETE FROM one_time_links").Error
}

// UnfinishedOperations returns a page of the ids of those that are open or have a proposal pending.
func UnfinishedOperations(db *gorm.DB, after uuid.UUID, limit int) (ids []uuid.UUID, err error) {
	err = db.Model(&Operation{}).
		Where("id > ? AND (closed_at IS NULL OR id IN (SELECT operation_id FROM proposals WHERE status = 'pending'))", after).
		Order("id").Limit(limit).Pluck("id", &ids).Error
	return ids, err
}
