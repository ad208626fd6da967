package alert

import (
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/models"
)

// mostPerOutage is how often a person or a shared route hears of an outage before its summary.
const mostPerOutage = 2

// raiseForOutage tells of its start without waiting for a lull, which may not come. After
// that it writes only to those whom the notices concern, and who have not heard enough.
func raiseForOutage(tx *gorm.DB, b *bundle, people audience, now time.Time) error {
	earlier, err := alertsOfOutage(tx, b.outage)
	if err != nil {
		return err
	}
	emails := b.emails
	if len(earlier) == 0 {
		if b.age(now) < lull {
			return nil
		}
		tally, err := tallyOutage(tx, b.outage)
		if err != nil {
			return err
		}
		emails = slices.Concat(emails, people.watchers, tally.Owners)
	} else {
		if !b.ripe(now) {
			return nil
		}
		heard := timesTold(earlier)
		if emails = slices.DeleteFunc(emails, func(email string) bool { return heard[email] >= mostPerOutage }); len(emails) == 0 {
			return b.file(tx, nil)
		}
	}
	return b.raise(tx, Alert{Kind: models.NoticeOutage, OutageID: &b.outage, Recipients: people.enabled(emails)}, now)
}

func timesTold(alerts []Alert) map[string]int {
	times := map[string]int{}
	for _, alert := range alerts {
		for _, email := range alert.Recipients {
			times[email]++
		}
	}
	return times
}

// sumUpOutages waits until no failure can join an outage any more, so that each has one summary.
func sumUpOutages(tx *gorm.DB, people audience, now time.Time) error {
	ids, err := outagesToSumUp(tx, now.Add(-outage.Gap))
	if err != nil {
		return err
	}
	for _, id := range ids {
		earlier, err := alertsOfOutage(tx, id)
		if err != nil {
			return err
		}
		emails := slices.Collect(maps.Keys(timesTold(earlier)))
		if _, err := add(tx, Alert{Kind: NoticeOutageOver, OutageID: &id, Recipients: people.enabled(emails)}, now); err != nil {
			return err
		}
	}
	return nil
}

// outageTally is how an outage's operations stand.
type outageTally struct {
	models.Outage                                           `gorm:"embedded"`
	Total, Open, NeedPerson, Unknown, Resolved, Compensated int
	// Workflows and Owners are of all its operations, and of the open ones.
	Workflows []string `gorm:"serializer:json"`
	Owners    []string `gorm:"serializer:json"`
}

// tallyOutage reads all of an outage's operations once.
func tallyOutage(db *gorm.DB, id int64) (outageTally, error) {
	return models.One[outageTally](db.Raw(`SELECT outages.*, count(*) AS total, count(*) FILTER (WHERE closed_at IS NULL) AS open,
			count(*) FILTER (WHERE state IN ('ready_to_retry', 'awaiting_repair', 'in_review', 'awaiting_approval')) AS need_person,
			count(*) FILTER (WHERE outcome = 'unknown') AS unknown,
			count(*) FILTER (WHERE state = 'resolved') AS resolved, count(*) FILTER (WHERE state = 'compensated') AS compensated,
			jsonb_agg(DISTINCT workflow) FILTER (WHERE workflow <> '') AS workflows,
			jsonb_agg(DISTINCT email) FILTER (WHERE email IS NOT NULL AND closed_at IS NULL) AS owners
		FROM outages JOIN outage_members ON outage_id = outages.id JOIN operations o ON o.id = operation_id
		LEFT JOIN users ON users.id = o.owner_id WHERE outages.id = ? GROUP BY outages.id`, id))
}

// outageExamples returns a few of its operations, the open and urgent ones first.
func outageExamples(db *gorm.DB, id int64, limit int) ([]models.Operation, error) {
	return models.All[models.Operation](db.Where("id IN (SELECT operation_id FROM outage_members WHERE outage_id = ?)", id).
		Order("closed_at IS NOT NULL, urgent_at, id").Limit(limit))
}
