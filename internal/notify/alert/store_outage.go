package alert

import (
	"gorm.io/gorm"

	"recovery-inbox/models"
)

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
