package stats

import (
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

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
