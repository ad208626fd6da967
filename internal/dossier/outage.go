package dossier

import (
	"context"
	"errors"

	"recovery-inbox/models"
)

const outagesPerPage, recentPauses, mostCallbacksListed = 20, 20, 100

// Outages counts its pages from 1.
func (r *Reader) Outages(ctx context.Context, page int) (outages []models.OutageSummary, more bool, err error) {
	return models.ListOutages(r.db.WithContext(ctx), (page-1)*outagesPerPage, outagesPerPage)
}

// Outage is one outage, with those who could own it.
type Outage struct {
	models.OutageReport
	// Pause is nil unless the provider is paused.
	Pause  *models.Pause
	Owners []models.User
}

func (r *Reader) Outage(ctx context.Context, id int64) (outage Outage, err error) {
	db := r.db.WithContext(ctx)
	if outage.OutageReport, err = models.ReadOutage(db, id); err != nil {
		return outage, err
	}
	if outage.Owners, err = r.PossibleOwners(ctx); err != nil {
		return outage, err
	}
	outage.Pause, err = optional(models.PauseInForce(db, models.Target{Scope: models.ScopeDestination, Name: outage.Destination}))
	return outage, err
}

// optional gives nil for a record that does not exist.
func optional[Record any](record Record, err error) (*Record, error) {
	if errors.Is(err, models.ErrNotFound) {
		return nil, nil //nolint:nilnil // The callers' fields say what nil means.
	}
	return &record, err
}

func (r *Reader) RecentPauses(ctx context.Context) ([]models.Pause, error) {
	return models.RecentPauses(r.db.WithContext(ctx), recentPauses)
}

func (r *Reader) Restore(ctx context.Context) (models.RestoreTally, error) {
	return models.TallyRestore(r.db.WithContext(ctx))
}

// CallbackList is the start of a list of callbacks, and its whole length.
type CallbackList struct {
	Newest []models.Callback
	Count  int64
}

// FailedCallbacks returns those that are still tried, and those that no longer are.
func (r *Reader) FailedCallbacks(ctx context.Context) (failing, stopped CallbackList, err error) {
	db := r.db.WithContext(ctx)
	if failing.Newest, failing.Count, err = models.FailedCallbacks(db, models.CallbackWaiting, mostCallbacksListed); err == nil {
		stopped.Newest, stopped.Count, err = models.FailedCallbacks(db, models.CallbackStopped, mostCallbacksListed)
	}
	return failing, stopped, err
}
