package alert

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/models"
)

// Status says what became of an alert.
type Status string

// The statuses of an alert.
const (
	Waiting   Status = "waiting"
	Delivered Status = "delivered"
	// Outdated was no longer true when its turn came.
	Outdated Status = "outdated"
	// Covered had only shared routes, which had heard enough of its outage.
	Covered   Status = "covered"
	Abandoned Status = "abandoned"
)

// The kinds of alert that no notice has.
const (
	NoticeOutageOver models.NoticeKind = "outage_over"
	NoticeTest       models.NoticeKind = "test"
	NoticeRouteWorks models.NoticeKind = "route_works"
)

// Alert is one message, for one or more people.
type Alert struct {
	ID         uuid.UUID
	CreatedAt  time.Time `gorm:"autoCreateTime:false"`
	Kind       models.NoticeKind
	OutageID   *int64
	Recipients []string `gorm:"serializer:json"`
	// Reached holds those whose mail has left, so that another's refusal repeats nothing.
	Reached []string `gorm:"serializer:json"`
	// Subject is as of the last try.
	Subject string
	Status  Status
	// Route is the one that took it.
	Route  string
	Tries  int
	NextAt time.Time
	// Failure says why routes failed at the last try, even if a later one took it.
	Failure string
}

// takeAlert counts a try of the alert that has been due longest, and keeps others from it until
// the lease ends. It returns ErrNotFound if none is due.
func takeAlert(db *gorm.DB, now, leaseEnd time.Time) (Alert, error) {
	return models.One[Alert](db.Raw(`UPDATE alerts SET tries = tries + 1, next_at = ? WHERE id = (
		SELECT id FROM alerts WHERE status = 'waiting' AND next_at <= ? ORDER BY next_at, id LIMIT 1 FOR UPDATE SKIP LOCKED
	) RETURNING *`, leaseEnd, now))
}

// anyDeliveryDue reports whether an alert or a broken route should be tried now.
func anyDeliveryDue(db *gorm.DB, now time.Time) (due bool, err error) {
	err = db.Raw(`SELECT EXISTS (SELECT FROM alerts WHERE status = 'waiting' AND next_at <= ?)
		OR EXISTS (SELECT FROM alert_routes WHERE retry_at <= ?)`, now, now).Scan(&due).Error
	return due, err
}

// countWaitingAlerts counts those that no route has taken yet.
func countWaitingAlerts(db *gorm.DB) (int64, error) {
	return models.Count(db.Model(&Alert{}).Where("status = 'waiting'"))
}

// alertsOfOutage returns those that told of it, or will.
func alertsOfOutage(db *gorm.DB, outage int64) ([]Alert, error) {
	return models.All[Alert](db.Where("outage_id = ? AND kind = 'outage' AND status <> 'outdated'", outage).Order("id"))
}

const awaitsSummary = `alerts.kind = 'outage' AND alerts.status <> 'outdated' AND NOT EXISTS (SELECT FROM alerts summary
	WHERE summary.outage_id = alerts.outage_id AND summary.kind = 'outage_over')`

// outagesToSumUp returns the cleared outages that people were told of, and that last failed before a time.
func outagesToSumUp(db *gorm.DB, quietSince time.Time) (ids []int64, err error) {
	err = db.Raw(`SELECT DISTINCT outage_id FROM alerts JOIN outages ON outages.id = outage_id
		WHERE cleared_at IS NOT NULL AND last_at <= ? AND `+awaitsSummary, quietSince).Scan(&ids).Error
	return ids, err
}
