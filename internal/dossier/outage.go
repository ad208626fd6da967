package dossier

import (
	"context"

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
	shown.Pause, err = models.Optional(models.PauseInForce(db, models.Target{Scope: models.ScopeDestination, Name: shown.Destination}))
	return shown, err
}

func (r *Reader) RecentPauses(ctx context.Context) ([]models.Pause, error) {
	return models.All[models.Pause](r.db.WithContext(ctx).Order("id DESC").Limit(recentPauses))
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
	if failing, err = failedCallbacks(db, models.CallbackWaiting); err == nil {
		stopped, err = failedCallbacks(db, models.CallbackStopped)
	}
	return failing, stopped, err
}

// Callbacks returns an operation's, oldest first.
func (r *Reader) Callbacks(ctx context.Context, operation uuid.UUID) ([]models.Callback, error) {
	return models.All[models.Callback](r.db.WithContext(ctx).Where("operation_id = ?", operation).Order("seq"))
}

// failedCallbacks returns the newest of those in a status whose last try failed, and how many there are.
func failedCallbacks(db *gorm.DB, status models.CallbackStatus) (list CallbackList, err error) {
	failed := db.Model(&models.Callback{}).Where("failure <> '' AND status = ?", status).Session(&gorm.Session{})
	if err = failed.Count(&list.Count).Error; err == nil {
		err = failed.Preload("Operation").Order("created_at DESC").Limit(mostCallbacksListed).Find(&list.Newest).Error
	}
	return list, err
}
