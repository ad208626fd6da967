package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// Gate is what the replicas share about a destination's health and its line of waiting work.
type Gate struct {
	Destination string `gorm:"primaryKey"`
	// BusyUntil is the end of the provider's Retry-After.
	BusyUntil *time.Time
	// FailedSends and FailedReads weigh the failures since the last success.
	FailedSends int
	FailedReads int
	// SuspendedAt is set while automatic sends wait for a probe, which is due at ProbeAt.
	SuspendedAt  *time.Time  `gorm:"column:held_at"`
	SuspendedFor rules.Cause `gorm:"column:held_for"`
	ProbeAt      *time.Time
	// Probes counts those since a send last worked.
	Probes int
	// Unproven is set from a suspension's end until a send works. If sends fail meanwhile, a read is no probe for them.
	Unproven   bool
	ReleasedAt *time.Time
	// NextTurn is the end of the line.
	NextTurn *time.Time
}

// Busy reports whether the provider has asked not to be called now.
func (g Gate) Busy(now time.Time) bool { return g.BusyUntil != nil && now.Before(*g.BusyUntil) }

// Suspended reports whether automatic sends wait for a probe.
func (g Gate) Suspended() bool { return g.SuspendedAt != nil }

// LockGate returns a destination's gate, which is blank if nothing was ever noted, to a transaction that changes it or takes slots.
func LockGate(tx *gorm.DB, destination string) (gate Gate, err error) {
	err = tx.Raw(`INSERT INTO gates (destination) VALUES (?)
		ON CONFLICT (destination) DO UPDATE SET probes = gates.probes RETURNING *`, destination).Scan(&gate).Error
	return gate, err
}

// ClosedGates returns those that are suspended or busy.
func ClosedGates(db *gorm.DB, now time.Time) ([]Gate, error) {
	return All[Gate](db.Where("held_at IS NOT NULL OR busy_until > ?", now).Order("destination"))
}

// ClearLine forgets the turns that were handed out at a destination.
func ClearLine(tx *gorm.DB, destination string) error {
	return tx.Model(&Gate{}).Where("destination = ?", destination).Update("next_turn", nil).Error
}

// ProbeCandidates returns a few operations that wait for a destination, those with the fewest attempts first.
func ProbeCandidates(db *gorm.DB, destination string, limit int) (ids []uuid.UUID, err error) {
	err = db.Model(&Operation{}).Where("closed_at IS NULL AND destination = ? AND state IN ('queued', 'checking')", destination).
		Order("attempt_count, random()").Limit(limit).Pluck("id", &ids).Error
	return ids, err
}

// SlotKind names the limit that a slot counts against.
type SlotKind string

// The kinds of slot.
const (
	SlotRate        SlotKind = "rate"
	SlotConcurrency SlotKind = "concurrency"
)

// Slot is one share of a destination's limit, taken until FreeAt.
type Slot struct {
	ID          uuid.UUID
	Destination string
	Kind        SlotKind
	FreeAt      time.Time
}

// TakenSlots deletes a destination's lapsed slots and returns when each of the others is free, latest first.
// The caller holds the gate's lock.
func TakenSlots(tx *gorm.DB, destination string, now time.Time) (map[SlotKind][]time.Time, error) {
	var slots []Slot
	err := tx.Raw(`
		WITH lapsed AS (DELETE FROM slots WHERE destination = @destination AND free_at <= @now)
		SELECT kind, free_at FROM slots WHERE destination = @destination AND free_at > @now ORDER BY free_at DESC`,
		map[string]any{"destination": destination, "now": now}).Scan(&slots).Error
	taken := map[SlotKind][]time.Time{}
	for _, slot := range slots {
		taken[slot.Kind] = append(taken[slot.Kind], slot.FreeAt)
	}
	return taken, err
}

// FreeSlotAt moves the end of a slot.
func FreeSlotAt(db *gorm.DB, id uuid.UUID, at time.Time) error {
	return db.Exec("UPDATE slots SET free_at = ? WHERE id = ?", at, id).Error
}
