package importer

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/models"
)

const (
	// checkedAtOnce is how many rows a person would rather wait for than watch.
	checkedAtOnce = 2000
	mostExamples  = 10
)

var errRoundOver = errors.New("the round is over")

// round goes on from the last chunk that was saved, so a job that is cut off or runs twice does no harm.
func (s *Service) round(ctx context.Context, job jobs.ImportRound, ends time.Time) error {
	db := s.db.WithContext(ctx)
	upload, err := ByID(db, job.Import)
	if err != nil || !upload.Status.Working() {
		return err
	}
	author, err := models.UserByID(db, upload.AuthorID)
	if err != nil {
		return err
	}
	if author.Disabled() || !author.Actor().HasAny(Roles...) {
		return s.Cancel(ctx, upload, models.TheInbox)
	}
	pass := &Pass{
		Import:   inbox.Import{ID: upload.ID, By: author.Actor(), DryRun: upload.Status == Checking},
		Settings: *upload.Settings, Tally: upload.Tally, Summary: upload.Summary,
	}
	pass.Table, err = s.Table(ctx, upload, upload.Choice())
	if sheet.IsRefusal(err) || err == nil && pass.Table.Count != upload.Size {
		// An earlier release began it, and its preview showed other rows than would now be added.
		return s.Cancel(ctx, upload, models.TheInbox)
	}
	if err == nil {
		err = s.Run(ctx, pass, func(rows []*Row) error {
			last := s.now().After(ends)
			err := db.Transaction(func(tx *gorm.DB) error { return s.saveChunk(tx, &upload, pass, rows, last) })
			if err == nil && (last || !upload.Status.Working()) {
				return errRoundOver
			}
			return err
		})
	}
	if _, unusable := errors.AsType[*inbox.FieldError](err); unusable {
		// The default destination has left the configuration.
		return s.Cancel(ctx, upload, models.TheInbox)
	}
	if errors.Is(err, errRoundOver) {
		return nil
	}
	return err
}

func (s *Service) saveChunk(tx *gorm.DB, upload *Import, pass *Pass, rows []*Row, last bool) error {
	present, err := lockImport(tx, upload.ID)
	if err != nil {
		return err
	}
	// The rows are in the inbox, so they count even if the import was stopped meanwhile.
	if present.Status == Stopped && upload.Status == Running && present.Version == upload.Version+1 {
		*upload = present
	}
	var problems []ImportProblem
	for _, row := range rows {
		if problem, noted := row.Note(); noted {
			problem.ImportID = upload.ID
			problems = append(problems, problem)
		}
		if row.Added && len(upload.Examples) < mostExamples {
			upload.Examples = append(upload.Examples, row.example())
		}
	}
	upload.Summary = pass.Summary
	switch upload.Tally = pass.Tally; {
	case upload.Done() < upload.Size:
	case upload.Status == Checking:
		upload.Status = Previewed
	default:
		upload.Status = Finished
		if err := s.audit(tx, models.TheInbox, models.AuditImportFinished, *upload); err != nil {
			return err
		}
	}
	if err := s.save(tx, upload); err != nil {
		return err
	}
	if err := tx.CreateInBatches(problems, rowsPerChunk).Error; err != nil || !last || !upload.Status.Working() {
		return err
	}
	return s.queue.AddRound(tx, jobs.ImportRound{Import: upload.ID}, s.now())
}
