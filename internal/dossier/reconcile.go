package dossier

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (r *Reader) Reconciliations(ctx context.Context, viewer rules.UserID, skip int) (Page[models.Reconciliation], error) {
	return pageOf(models.Reconciliations(r.db.WithContext(ctx), viewer, skip, PageSize+1))
}

func (r *Reader) Reconciliation(ctx context.Context, id uuid.UUID) (models.Reconciliation, error) {
	return models.ReconciliationByID(r.db.WithContext(ctx), id)
}

func (r *Reader) Decisions(ctx context.Context, about string, before int64) (Page[models.ReconciliationDecision], error) {
	return pageOf(models.DecisionsBefore(r.db.WithContext(ctx), about, before, PageSize+1))
}

// EndedPauses are offered as periods to reconcile.
func (r *Reader) EndedPauses(ctx context.Context) ([]models.Pause, error) {
	return models.EndedPauses(r.db.WithContext(ctx), PageSize)
}

// Reconciled is a result, with the page of its rows that follows the row After.
type Reconciled struct {
	models.Reconciliation
	Page[models.ReconciliationRow]
	// Next is the run that has taken its place, if one has.
	Next      *models.Reconciliation
	Tally     models.RowTally
	Filter    models.RowFilter
	After     int64
	Decisions map[int64]models.ReconciliationDecision
}

// Reconciled falls back to the first tab if there is no filter, or it selects nothing.
func (r *Reader) Reconciled(ctx context.Context, run models.Reconciliation, filter models.RowFilter, after int64) (result Reconciled, err error) {
	db := r.db.WithContext(ctx)
	result = Reconciled{Reconciliation: run, Filter: filter, After: after}
	if result.Next, err = optional(models.RunAfter(db, run.ID)); err != nil {
		return result, err
	}
	if result.Tally, err = models.TallyRows(db, run.ID); err != nil {
		return result, err
	}
	if tabs := result.Tabs(); len(tabs) > 0 && (filter == models.RowFilter{} || result.Tally.Count(filter) == 0) {
		result.Filter, result.After = tabs[0], 0
	}
	if result.Page, err = pageOf(models.RowsAfter(models.RowsOf(db, run.ID, result.Filter), result.After, PageSize+1)); err != nil {
		return result, err
	}
	result.Decisions, err = models.DecisionsOfRows(db, result.Rows)
	return result, err
}

// Tabs has a filter for each standing that has rows or, in an earlier release's result, for each result.
func (p Reconciled) Tabs() (filters []models.RowFilter) {
	for _, standing := range models.Standings {
		filters = append(filters, models.RowFilter{Standing: standing})
	}
	if p.Balance == nil {
		for _, result := range models.RowResults {
			filters = append(filters, models.RowFilter{Result: result})
		}
	}
	return slices.DeleteFunc(filters, func(filter models.RowFilter) bool { return p.Tally.Count(filter) == 0 })
}
