package dossier

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/models"
)

const outagesPerPage, recentPauses, mostCallbacksListed = 20, 20, 100

// Outages counts its pages from 1.
func (r *Reader) Outages(ctx context.Context, page int) (outages []outage.Summary, more bool, err error) {
	return outage.List(r.db.WithContext(ctx), (page-1)*outagesPerPage, outagesPerPage)
}

// Outage is one outage, with those who could own it.
type Outage struct {
	outage.Report
	// Pause is nil unless the provider is paused.
	Pause  *models.Pause
	Owners []models.User
}

func (r *Reader) Outage(ctx context.Context, id int64) (shown Outage, err error) {
	db := r.db.WithContext(ctx)
	if shown.Report, err = outage.Read(db, id); err != nil {
		return shown, err
	}
	if shown.Owners, err = r.PossibleOwners(ctx); err != nil {
		return shown, err
	}
	shown.Pause, err = optional(models.PauseInForce(db, models.Target{Scope: models.ScopeDestination, Name: shown.Destination}))
	return shown, err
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
	if failing.Newest, failing.Count, err = failedCallbacks(db, models.CallbackWaiting, mostCallbacksListed); err == nil {
		stopped.Newest, stopped.Count, err = failedCallbacks(db, models.CallbackStopped, mostCallbacksListed)
	}
	return failing, stopped, err
}

// CallbacksOf returns an operation's callbacks, oldest first.
func CallbacksOf(db *gorm.DB, operation uuid.UUID) ([]models.Callback, error) {
	var callbacks []models.Callback
	err := db.Where("operation_id = ?", operation).Order("seq").Find(&callbacks).Error
	return callbacks, err
}

// failedCallbacks returns the newest of those in a status whose last try failed, and how many there are.
func failedCallbacks(db *gorm.DB, status models.CallbackStatus, limit int) (callbacks []models.Callback, count int64, err error) {
	failed := db.Model(&models.Callback{}).Where("failure <> '' AND status = ?", status).Session(&gorm.Session{})
	if err = failed.Count(&count).Error; err == nil {
		err = failed.Preload("Operation").Order("created_at DESC").Limit(limit).Find(&callbacks).Error
	}
	return callbacks, count, err
}
