package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/importer"
	"recovery-inbox/models"
)

// read saves every row of the list, and then deletes the file.
func (w *work) read(ctx context.Context) error {
	list, err := w.list(ctx, &w.r)
	if err != nil {
		return err
	}
	var chunk []models.ReconciliationRow
	for item, err := range list.After(int(w.r.Bookmark.After)) {
		if err != nil {
			return err
		}
		row, err := w.rowOf(item)
		if err != nil {
			return err
		}
		if chunk = append(chunk, row); len(chunk) == rowsPerChunk {
			if err := w.saveChunk(ctx, chunk); err != nil || w.timeIsUp() {
				return err
			}
			chunk = nil
		}
	}
	if err := w.saveChunk(ctx, chunk); err != nil {
		return err
	}
	if err := w.beginSweep(w.db.WithContext(ctx), &w.r); err != nil {
		return err
	}
	return w.save(ctx, &w.r, func(tx *gorm.DB) error {
		return errors.Join(models.MatchRows(tx, w.r), models.DeleteUpload(tx, w.r.ID))
	})
}

func (w *work) rowOf(item importer.Item) (row models.ReconciliationRow, err error) {
	row.ReconciliationID, row.Line = w.r.ID, item.Line
	if item.Problem+item.Skipped != "" {
		row.Key, row.RequestID = destination.Shorten(item.Key), destination.Shorten(item.Request.ID)
		if row.Result, row.Detail = models.RowUnreadable, destination.Shorten(item.Problem); item.Skipped != "" {
			row.Result, row.Detail = models.RowOutOfScope, "Skipped: "+item.Skipped+"."
		}
		return row, nil
	}
	row.Key, row.RequestID, row.Account, row.Payment = item.Key, item.Request.ID, item.Account, item.Payment
	if row.Amount = item.Amount; item.Amount != nil {
		row.Currency = item.Currency
	}
	scope, at := w.r.Scope, item.Request.ReceivedAt
	if !at.IsZero() {
		row.At = &at
	}
	switch {
	case item.Destination != scope.Destination:
		row.Result, row.Detail = models.RowOutOfScope, "It is for the provider "+destination.Shorten(item.Destination)+"."
	case scope.Workflow != "" && !strings.EqualFold(item.Workflow.Name, scope.Workflow):
		row.Result, row.Detail = models.RowOutOfScope, "It is of the workflow "+destination.Shorten(item.Workflow.Name)+"."
	case !at.IsZero() && (at.Before(scope.From) || !at.Before(scope.To)):
		row.Result = models.RowOutOfPeriod
	default:
		if row.Result, row.Subject = models.RowWaiting, models.SubjectKey+row.Key; row.Key == "" {
			row.Subject = models.SubjectRequest + row.RequestID
		}
		item.Key = cmp.Or(item.Key, item.Request.ID)
		row.Draft, err = json.Marshal(item.Submission)
	}
	return row, err
}

func (w *work) saveChunk(ctx context.Context, rows []models.ReconciliationRow) error {
	if len(rows) == 0 {
		return nil
	}
	w.r.Bookmark.After = int64(rows[len(rows)-1].Line)
	w.r.Bookmark.Done += len(rows)
	return w.save(ctx, &w.r, func(tx *gorm.DB) error {
		if err := w.markRepeats(tx, rows); err != nil {
			return err
		}
		return tx.Create(&rows).Error
	})
}

func (w *work) markRepeats(tx *gorm.DB, rows []models.ReconciliationRow) error {
	var subjects []string
	for _, row := range rows {
		subjects = append(subjects, row.Subject)
	}
	var earlier []models.ReconciliationRow
	if err := models.RowsOf(tx, w.r.ID, models.RowFilter{}).Where("subject <> '' AND subject IN ?", subjects).Find(&earlier).Error; err != nil {
		return err
	}
	firsts := map[string]models.ReconciliationRow{}
	for _, row := range earlier {
		firsts[row.Subject] = row
	}
	for index := range rows {
		row := &rows[index]
		first, repeats := firsts[row.Subject]
		if !repeats || row.Subject == "" {
			firsts[row.Subject] = *row
			continue
		}
		row.Result, row.Subject, row.Draft = models.RowRepeated, "", nil
		row.Detail = fmt.Sprintf("It is counted once, as row %d.", first.Line)
		if row.Payment != first.Payment || w.Money(w.r, row.Amount, row.Currency) != w.Money(w.r, first.Amount, first.Currency) {
			row.Detail += " Its payment or amount differs from that row's: if it is another action, give it a key of its own."
		}
	}
	return nil
}
