package dossier

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Reconciliations lists those that have started, and the viewer's own that have not, newest first.
func (r *Reader) Reconciliations(ctx context.Context, viewer rules.UserID, skip int) (Page[reconcile.Reconciliation], error) {
	return findPage[reconcile.Reconciliation](r.db.WithContext(ctx).
		Where("stage <> ? OR author_id = ?", reconcile.StageUploaded, viewer).Order("created_at DESC, id DESC").Offset(skip))
}

func (r *Reader) Reconciliation(ctx context.Context, id uuid.UUID) (reconcile.Reconciliation, error) {
	return reconcile.ByID(r.db.WithContext(ctx), id)
}

// Decisions lists those with the text in a name or a payment, newest first. The first page is before zero.
func (r *Reader) Decisions(ctx context.Context, about string, before int64) (Page[models.ReconciliationDecision], error) {
	return findPage[models.ReconciliationDecision](r.db.WithContext(ctx).
		Where("strpos(lower(concat_ws(' ', key, request_id, payment, target_name)), lower(?)) > 0", about).
		Where("id < ?", cmp.Or(before, math.MaxInt64)).Order("id DESC"))
}

// EndedPauses are offered as periods to reconcile.
func (r *Reader) EndedPauses(ctx context.Context) ([]models.Pause, error) {
	return models.All[models.Pause](r.db.WithContext(ctx).Where("resumed_at IS NOT NULL").Order("resumed_at DESC").Limit(PageSize))
}

// Reconciled is a result, with the page of its rows that follows the row After.
type Reconciled struct {
	reconcile.Reconciliation
	Page[reconcile.ReconciliationRow]
	// Next is the run that has taken its place, if one has.
	Next      *reconcile.Reconciliation
	Tally     reconcile.RowTally
	Filter    reconcile.RowFilter
	After     int64
	Decisions map[int64]models.ReconciliationDecision
}

// Reconciled falls back to the first tab if there is no filter, or it selects nothing.
func (r *Reader) Reconciled(ctx context.Context, run reconcile.Reconciliation, filter reconcile.RowFilter, after int64) (result Reconciled, err error) {
	db := r.db.WithContext(ctx)
	result = Reconciled{Reconciliation: run, Filter: filter, After: after}
	if result.Next, err = models.Optional(reconcile.RunAfter(db, run.ID)); err != nil {
		return result, err
	}
	if result.Tally, err = reconcile.TallyRows(db, run.ID); err != nil {
		return result, err
	}
	if tabs := result.Tabs(); len(tabs) > 0 && (filter == reconcile.RowFilter{} || result.Tally.Count(filter) == 0) {
		result.Filter, result.After = tabs[0], 0
	}
	if result.Page, err = pageOf(reconcile.RowsAfter(reconcile.RowsOf(db, run.ID, result.Filter), result.After, PageSize+1)); err != nil {
		return result, err
	}
	result.Decisions, err = reconcile.DecisionsOfRows(db, result.Rows)
	return result, err
}

// Tabs has a filter for each standing that has rows or, in an earlier release's result, for each result.
func (p Reconciled) Tabs() (filters []reconcile.RowFilter) {
	for _, standing := range reconcile.Standings {
		filters = append(filters, reconcile.RowFilter{Standing: standing})
	}
	if p.Balance == nil {
		for _, result := range reconcile.RowResults {
			filters = append(filters, reconcile.RowFilter{Result: result})
		}
	}
	return slices.DeleteFunc(filters, func(filter reconcile.RowFilter) bool { return p.Tally.Count(filter) == 0 })
}
