package record

import (
	"gorm.io/gorm"

	"recovery-inbox/models"
)

// outageSample is a bounded look at an outage of any size.
type outageSample struct {
	// Operations holds the most urgent of the open ones, then those that closed last.
	Operations []models.Operation
	// Workflows are the names, the one with the most operations first.
	Workflows []string
	// Checks counts the lookups made for all of the outage's operations.
	Checks int64
}

// sampleOutage returns at most limit each of open operations, closed ones and workflows.
func sampleOutage(db *gorm.DB, id int64, limit int) (outageSample, error) {
	var sample outageSample
	var closed []models.Operation
	const member = " IN (SELECT operation_id FROM outage_members WHERE outage_id = ?)"
	err := db.Transaction(func(tx *gorm.DB) error {
		members := tx.Model(&models.Operation{}).Where("id"+member, id).Limit(limit).Session(&gorm.Session{})
		if err := members.Where("closed_at IS NULL").Order("urgent_at, id").Find(&sample.Operations).Error; err != nil {
			return err
		}
		if err := members.Where("closed_at IS NOT NULL").Order("closed_at DESC, id DESC").Find(&closed).Error; err != nil {
			return err
		}
		if err := members.Group("workflow").Order("count(*) DESC, workflow").Pluck("workflow", &sample.Workflows).Error; err != nil {
			return err
		}
		return tx.Model(&models.Event{}).Where("operation_id"+member+" AND kind = ?", id, models.EventCheck).Count(&sample.Checks).Error
	}, models.OneSnapshot)
	sample.Operations = append(sample.Operations, closed...)
	return sample, err
}
