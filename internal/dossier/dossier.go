// Package dossier holds what pages read, so that no handler queries the database. It changes nothing.
// What must be judged by the rules, such as an operation or a proposal, is read through the inbox.
package dossier

import (
	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox"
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
