package dossier

import (
	"context"

	"github.com/google/uuid"

	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const importsListed = 20

func (r *Reader) Imports(ctx context.Context, author rules.UserID) ([]importer.Import, error) {
	return importer.By(r.db.WithContext(ctx), author, importsListed)
}

func (r *Reader) Import(ctx context.Context, id uuid.UUID) (importer.Import, error) {
	return importer.ByID(r.db.WithContext(ctx), id)
}

func (r *Reader) ImportProblems(ctx context.Context, id uuid.UUID, kind importer.ProblemKind, afterLine, limit int) ([]importer.ImportProblem, error) {
	return importer.Problems(r.db.WithContext(ctx), id, kind, afterLine, limit)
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
