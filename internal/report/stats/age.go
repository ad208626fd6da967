package stats

import (
	"context"
	"database/sql"
	"encoding/binary"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Lately is how far back the age report looks for what has closed.
const Lately = day

// postgresEpoch is from when PostgreSQL's binary form of a time counts microseconds.
var postgresEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

// AgeReport says how much is stuck, and for how long.
type AgeReport struct {
	Period Period
	// Backlog is as it stood at the end of the period's last day, or stands now.
	Backlog Tally
	Days    []Day

	// The rest is about the present, and is read only while the period is running.
	// ClosedLately can be broken down by state alone.
	ClosedLately Tally
	Closures     Closures
}

// Age reads the queue age report. Its cost grows with the backlog, not with the operations that have closed.
func (s *Service) Age(ctx context.Context, period Period) (AgeReport, error) {
	report := AgeReport{Period: period}
	err := s.read(ctx, func(tx *gorm.DB) (err error) {
		if report.Days, err = readDays(tx, period); err != nil {
			return err
		}
		report.Backlog, err = readBacklog(tx, report.Days[len(report.Days)-1].Backlog.Selection)
		if err != nil || !period.Running() {
			return err
		}
		if report.ClosedLately, err = readTally(tx, Selection{Kind: Closed, From: period.now.Add(-Lately), Before: period.now}, ByState); err != nil {
			return err
		}
		report.Closures, err = readClosures(tx, period.now.Add(-Lately))
		return err
	})
	return report, err
}

func readBacklog(tx *gorm.DB, selection Selection) (Tally, error) {
	backlog, facets := Tally{Count: Count{Selection: selection}}, expressions(spellColumns)
	// The times come packed, eight bytes each, which is several times faster than a row for each.
	query := selection.facts(tx).Group(facets + ", decimals").
		Select(facets + ", decimals, count(*), coalesce(sum(amount), 0)::text, string_agg(timestamptz_send(received_at), '')")
	err := models.EachRow(query, func(rows *sql.Rows) error {
		l, targets := newLine(spellColumns)
		var received []byte
		if err := rows.Scan(append(targets, &l.decimals, &l.count, &l.minor, &received)...); err != nil {
			return err
		}
		for packed := range slices.Chunk(received, 8) {
			at := time.UnixMicro(postgresEpoch + int64(binary.BigEndian.Uint64(packed))) //nolint:gosec // it is a signed number's bits
			l.samples = append(l.samples, sample{max(selection.Before.Sub(at), 0), 1})
		}
		backlog.add(l)
		return nil
	})
	return backlog, err
}

// latestClosed is how many closed operations the reports name.
const latestClosed = 8

// Closures is what a manager should know of the operations that are closed at present.
type Closures struct {
	// Unknown is those that were set aside without an answer, however long ago.
	Unknown models.UnknownMoney
	Latest  []models.Operation
}

// readClosures names the latest of those that have closed since the time.
func readClosures(tx *gorm.DB, since time.Time) (Closures, error) {
	var c Closures
	if err := c.Unknown.Read(tx, models.Filter{Tab: models.TabClosed, Outcome: rules.Unknown}); err != nil {
		return c, err
	}
	err := tx.Where("closed_at >= ?", since).Order("closed_at DESC, id DESC").Limit(latestClosed).Find(&c.Latest).Error
	return c, err
}
