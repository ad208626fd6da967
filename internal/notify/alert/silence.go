package alert

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// listen keeps a watch on each workflow that expects work, and leaves one notice when it falls silent.
func (s *Service) listen(tx *gorm.DB, now time.Time) error {
	if err := foldSignsOfLife(tx); err != nil {
		return err
	}
	watches, err := Watches(tx)
	if err != nil {
		return err
	}
	for name, workflow := range s.config.Workflows {
		if workflow.ExpectWorkEvery > 0 && !slices.ContainsFunc(watches, func(w Watch) bool { return w.Workflow == name }) {
			if err := tx.Create(&Watch{Workflow: name, Since: now}).Error; err != nil {
				return err
			}
		}
	}
	for _, watch := range watches {
		if err := s.judge(tx, watch, now); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) judge(tx *gorm.DB, watch Watch, now time.Time) error {
	expected := s.config.Workflows[watch.Workflow].ExpectWorkEvery
	if expected == 0 {
		return tx.Delete(&watch).Error
	}
	if watch.Silent || now.Sub(watch.QuietSince()) <= expected {
		return nil
	}
	if err := tx.Model(&watch).Update("silent", true).Error; err != nil {
		return err
	}
	return tx.Create(&models.Notice{
		At: watch.QuietSince().Add(expected), Kind: models.NoticeSilent,
		Target: models.Target{Scope: models.ScopeWorkflow, Name: watch.Workflow},
	}).Error
}

// Watch is what is known of a workflow that should not fall silent.
type Watch struct {
	Workflow string `gorm:"primaryKey"`
	// Since is when the inbox began to listen.
	Since   time.Time
	HeardAt *time.Time
	// Silent is set from its alert until it is heard again.
	Silent bool
}

// QuietSince is when its present silence began.
func (w Watch) QuietSince() time.Time {
	if w.HeardAt != nil {
		return *w.HeardAt
	}
	return w.Since
}

// Watches returns them by name.
func Watches(db *gorm.DB) ([]Watch, error) {
	return models.All[Watch](db.Order("workflow"))
}

// foldSignsOfLife moves the signs that have been appended into the watches.
func foldSignsOfLife(tx *gorm.DB) error {
	return tx.Exec(`WITH heard AS (DELETE FROM signs_of_life RETURNING *)
		INSERT INTO watches (workflow, since, heard_at) SELECT workflow, min(at), max(at) FROM heard GROUP BY workflow
		ON CONFLICT (workflow) DO UPDATE SET heard_at = greatest(watches.heard_at, excluded.heard_at), silent = false`).Error
}
