package dossier

import (
	"context"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const importsListed = 20

func (r *Reader) Imports(ctx context.Context, author rules.UserID) ([]models.Import, error) {
	return models.ImportsBy(r.db.WithContext(ctx), author, importsListed)
}

func (r *Reader) Import(ctx context.Context, id uuid.UUID) (models.Import, error) {
	return models.ImportByID(r.db.WithContext(ctx), id)
}

func (r *Reader) ImportProblems(ctx context.Context, id uuid.UUID, kind models.ProblemKind, afterLine, limit int) ([]models.ImportProblem, error) {
	return models.ImportProblems(r.db.WithContext(ctx), id, kind, afterLine, limit)
}

// Quarantine returns every open report, and those that were settled last.
func (r *Reader) Quarantine(ctx context.Context) (open, closed []models.QuarantinedReport, err error) {
	if open, err = models.OpenQuarantined(r.db.WithContext(ctx)); err == nil {
		closed, err = models.ClosedQuarantined(r.db.WithContext(ctx), PageSize)
	}
	return open, closed, err
}

func (r *Reader) Quarantined(ctx context.Context, id uuid.UUID) (models.QuarantinedReport, error) {
	return models.QuarantinedByID(r.db.WithContext(ctx), id)
}
