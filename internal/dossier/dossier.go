// Package dossier holds what pages read, so that no handler queries the database. It changes nothing.
// What must be judged by the rules, such as an operation or a proposal, is read through the inbox.
package dossier

import (
	"context"

	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// PageSize is how many rows a page of a list holds.
const PageSize = 50

// Reader has a method for each thing that a page shows. One that names a record may return models.ErrNotFound.
type Reader struct {
	db     *gorm.DB
	config *config.Config
	inbox  *inbox.Inbox
}

// New returns a reader of the inbox's database.
func New(db *gorm.DB, config *config.Config, inbox *inbox.Inbox) *Reader {
	return &Reader{db, config, inbox}
}

// Header is what the top of every page counts, and warns of.
type Header struct {
	// Awaiting counts the proposals that wait for the viewer.
	Awaiting, OpenOutages, Quarantined int64
	// Stopped holds what is paused or suspended.
	Stopped []flow.Status
	// Restore is the last one from a backup.
	Restore  models.Restore
	Database models.DatabaseIdentity
	// Aside says why this replica leaves operations to others, if it does.
	Aside       string
	AlertRoutes []alert.Health
}

// Header reads it for someone who is signed in.
func (r *Reader) Header(ctx context.Context, viewer rules.Actor) (header Header, err error) {
	db := r.db.WithContext(ctx)
	if header.Awaiting, err = CountProposalsAwaiting(db, viewer); err != nil {
		return header, err
	}
	if header.OpenOutages, err = models.CountOpenOutages(db); err != nil {
		return header, err
	}
	if header.Quarantined, err = models.CountQuarantined(db); err != nil {
		return header, err
	}
	if header.Stopped, err = r.inbox.Stopped(ctx); err != nil {
		return header, err
	}
	if header.Restore, err = models.LastRestore(db); err != nil {
		return header, err
	}
	if header.Database, err = models.KnownIdentity(db); err != nil {
		return header, err
	}
	header.Aside = r.inbox.Aside()
	header.AlertRoutes, err = alert.Routes(db, r.config.Alerts)
	return header, err
}

// Page is a part of a list.
type Page[Row any] struct {
	Rows []Row
	// More is set if another page follows, which starts after the row Last.
	More bool
	Last Row
}

// pageOf cuts off the one row that was read only to learn whether more follow.
func pageOf[Row any](rows []Row, err error) (Page[Row], error) {
	if len(rows) <= PageSize {
		return Page[Row]{Rows: rows}, err
	}
	return Page[Row]{Rows: rows[:PageSize], More: true, Last: rows[PageSize-1]}, err
}

func findPage[Row any](query *gorm.DB) (Page[Row], error) {
	return pageOf(models.All[Row](query.Limit(PageSize + 1)))
}
