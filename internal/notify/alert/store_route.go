package alert

import (
	"time"

	"gorm.io/gorm"
)

// alertRoute is how a route has fared.
type alertRoute struct {
	Name     string `gorm:"primaryKey"`
	WorkedAt *time.Time
	// BrokenAt is its first failure since it last worked, and Failure the reason of its last.
	BrokenAt *time.Time
	Failure  string
	// Failures counts every try that ever failed.
	Failures int64
	RetryAt  *time.Time
}

// Broken reports whether its last try failed.
func (r alertRoute) Broken() bool { return r.BrokenAt != nil }

// noteRouteWorked ends a route's being broken.
func noteRouteWorked(db *gorm.DB, name string, now time.Time) error {
	return db.Exec(`INSERT INTO alert_routes (name, worked_at) VALUES (?, ?) ON CONFLICT (name)
		DO UPDATE SET worked_at = excluded.worked_at, broken_at = NULL, failure = '', retry_at = NULL`, name, now).Error
}

// noteRouteFailed has the route tried again after as long as it has been broken: a minute at least, an hour at most.
func noteRouteFailed(db *gorm.DB, name, failure string, now time.Time) error {
	return db.Exec(`INSERT INTO alert_routes AS r (name, broken_at, failure, failures, retry_at) VALUES (?, ?, ?, 1, ?)
		ON CONFLICT (name) DO UPDATE SET broken_at = coalesce(r.broken_at, excluded.broken_at), failure = excluded.failure,
			failures = r.failures + 1,
			retry_at = greatest(excluded.retry_at,
				excluded.broken_at + least(excluded.broken_at - coalesce(r.broken_at, excluded.broken_at), interval '1 hour'))`,
		name, now, failure, now.Add(time.Minute)).Error
}

// takeRoutes returns the broken routes that are due, and keeps others from trying them until the lease ends.
func takeRoutes(db *gorm.DB, now, leaseEnd time.Time) (routes []alertRoute, err error) {
	err = db.Raw("UPDATE alert_routes SET retry_at = ? WHERE retry_at <= ? RETURNING *", leaseEnd, now).Scan(&routes).Error
	return routes, err
}
