package importer

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// RunFile is Run for the command line, which keeps no import: the audit log is its only record.
func (s *Service) RunFile(ctx context.Context, name string, pass *Pass, handled func([]*Row) error) error {
	if pass.DryRun {
		return s.Run(ctx, pass, handled)
	}
	file := Import{Name: name, Size: pass.Table.Count}
	// An interrupted import is recorded too.
	db := s.db.WithContext(context.WithoutCancel(ctx))
	if err := s.audit(db, models.CommandLine, models.AuditImportStarted, file); err != nil {
		return err
	}
	ending := models.AuditImportFinished
	err := s.Run(ctx, pass, handled)
	if file.Tally = pass.Tally; err != nil {
		ending = models.AuditImportStopped
	}
	return errors.Join(err, s.audit(db, models.CommandLine, ending, file))
}

func (s *Service) audit(tx *gorm.DB, by rules.Actor, action models.AuditAction, file Import) error {
	detail := fmt.Sprintf("Rows: %d.", file.Size)
	if action == models.AuditImportFinished || action == models.AuditImportStopped {
		detail += fmt.Sprintf(" Added by then: %d. Already in the inbox: %d. Refused: %d.", file.Added, file.Known, file.Refused) + SkippedCount(file.Tally)
	}
	return models.Audit(tx, by, models.AuditEvent{At: s.now(), Action: action, Subject: file.Name, Detail: detail})
}
