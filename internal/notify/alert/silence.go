package alert

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/models"
)

// listen keeps a watch on each workflow that expects work, and leaves one notice when it falls silent.
func (s *Service) listen(tx *gorm.DB, now time.Time) error {
	if err := models.FoldSignsOfLife(tx); err != nil {
		return err
	}
	watches, err := models.Watches(tx)
	if err != nil {
		return err
	}
	for name, workflow := range s.config.Workflows {
		if workflow.ExpectWorkEvery > 0 && !slices.ContainsFunc(watches, func(w models.Watch) bool { return w.Workflow == name }) {
			if err := tx.Create(&models.Watch{Workflow: name, Since: now}).Error; err != nil {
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

func (s *Service) judge(tx *gorm.DB, watch models.Watch, now time.Time) error {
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
