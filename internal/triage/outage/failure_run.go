package outage

import (
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// FailureRun is a series of failures that are in no outage yet, and share a destination and a cause.
// It is exported because GORM takes no named arguments from an embedded type that is not.
type FailureRun struct {
	Destination     string
	Cause           rules.Cause
	FirstAt, LastAt time.Time
	// Operations counts each once, however often it failed.
	Operations int
	// Queued is set if one of them waits in the queue, where it has not come before a person.
	Queued bool
}

const inRun = "destination = @Destination AND cause = @Cause AND at BETWEEN @FirstAt AND @LastAt"

// failureRuns parts the ungrouped failures wherever none came for as long as the gap. The oldest run is first.
func failureRuns(tx *gorm.DB, gap time.Duration) ([]FailureRun, error) {
	var runs []FailureRun
	err := tx.Raw(`
		WITH marked AS (
			SELECT *, at - lag(at) OVER (PARTITION BY destination, cause ORDER BY at) >= make_interval(secs => ?) AS starts_run
			FROM ungrouped_failures
		), numbered AS (
			SELECT *, count(*) FILTER (WHERE starts_run) OVER (PARTITION BY destination, cause ORDER BY at) AS run FROM marked
		)
		SELECT destination, cause, min(at) AS first_at, max(at) AS last_at, count(DISTINCT operation_id) AS operations,
			bool_or((SELECT state = 'queued' FROM operations WHERE id = operation_id)) AS queued
		FROM numbered GROUP BY destination, cause, run ORDER BY first_at, destination, cause`, gap.Seconds()).Scan(&runs).Error
	return runs, err
}

// OutageWithin returns the outage of the same cause that is less than the gap away, or ErrNotFound.
func (r FailureRun) OutageWithin(tx *gorm.DB, gap time.Duration) (models.Outage, error) {
	return models.One[models.Outage](tx.Where("destination = ? AND cause = ? AND last_at > ? AND first_at < ?",
		r.Destination, r.Cause, r.FirstAt.Add(-gap), r.LastAt.Add(gap)).Order("last_at DESC"))
}

// Join moves the run's operations into the outage, which is open until clearOutages finds otherwise.
func (r FailureRun) Join(tx *gorm.DB, outage models.Outage) error {
	return tx.Exec(`
		WITH taken AS (DELETE FROM ungrouped_failures WHERE `+inRun+` RETURNING operation_id),
		joined AS (INSERT INTO outage_members SELECT DISTINCT CAST(@ID AS bigint), operation_id FROM taken ON CONFLICT DO NOTHING)
		UPDATE outages SET first_at = least(first_at, @FirstAt), last_at = greatest(last_at, @LastAt), cleared_at = NULL
		WHERE id = @ID`, struct {
		FailureRun
		ID int64
	}{r, outage.ID}).Error
}

// Forget drops a run that came to no outage. Its operations' histories keep the failures.
func (r FailureRun) Forget(tx *gorm.DB) error {
	return tx.Exec("DELETE FROM ungrouped_failures WHERE "+inRun, r).Error
}

// clearOutages opens the outages in which an operation has reopened, and clears those in which none is open.
func clearOutages(tx *gorm.DB) error {
	err := tx.Exec(`
		WITH reopened AS (DELETE FROM ungrouped_reopenings RETURNING operation_id)
		UPDATE outages SET cleared_at = NULL
		WHERE cleared_at IS NOT NULL AND id IN (SELECT outage_id FROM outage_members JOIN reopened USING (operation_id))`).Error
	if err != nil {
		return err
	}
	const members = "FROM outage_members JOIN operations ON operations.id = operation_id WHERE outage_id = outages.id"
	return tx.Exec(`UPDATE outages SET cleared_at = (SELECT max(closed_at) ` + members + `)
		WHERE cleared_at IS NULL AND NOT EXISTS (SELECT ` + members + ` AND closed_at IS NULL)`).Error
}
