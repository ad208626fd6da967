package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Compare holds the provider against the inbox for a period, with no list. A bad choice is an *inbox.FieldError.
func (s *Service) Compare(ctx context.Context, by rules.Actor, choice Choice) (r Reconciliation, err error) {
	if r.Scope, err = s.scopeOf(ctx, choice); err != nil {
		return r, err
	}
	if s.lister(r) == nil {
		return r, invalid("provider", "cannot list what it did in a period, so it can be reconciled only with a list")
	}
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error { return s.launch(tx, &r, by) })
	return r, err
}

// RunAgain reads the inbox and the provider afresh, for the same rows and choices. A run is followed by one other only,
// which a second call returns.
func (s *Service) RunAgain(ctx context.Context, r Reconciliation, by rules.Actor) (next Reconciliation, err error) {
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if r, err = lockReconciliation(tx, r.ID); err != nil {
			return err
		}
		if next, err = RunAfter(tx, r.ID); !errors.Is(err, models.ErrNotFound) {
			return err
		}
		if !r.isLive() {
			return jobs.ErrChanged
		}
		next = Reconciliation{Name: r.Name, Size: r.Size, Scope: s.untilNow(r.Scope), ListID: r.ListID, PreviousID: &r.ID}
		return s.launch(tx, &next, by)
	})
	return next, err
}

// Replace takes a corrected list for a result's choices. It starts at once if they fit the file, and else waits as an upload does.
func (s *Service) Replace(ctx context.Context, earlier Reconciliation, by rules.Actor, name string, content []byte) (Reconciliation, error) {
	if earlier.FinishedAt == nil {
		return earlier, jobs.ErrChanged
	}
	r := Reconciliation{Scope: s.untilNow(earlier.Scope), PreviousID: &earlier.ID}
	r.Scope.Choice, r.Scope.Columns = sheet.Choice{}, nil
	r, err := s.upload(ctx, by, name, content, r)
	if err != nil || s.config.Destinations[r.Scope.Destination] == nil {
		return r, err
	}
	// The file may since have been saved as UTF-8, which another encoding would misread.
	for _, choice := range []sheet.Choice{{Sheets: earlier.Scope.Sheets}, earlier.Scope.Choice} {
		table, err := s.Table(ctx, r, choice)
		if err == nil && layoutOf(table) == earlier.Scope.Layout {
			same := r
			same.Scope.Choice, same.Scope.Columns = choice, earlier.Scope.Columns
			err = s.start(ctx, same, by)
		}
		if !sheet.IsRefusal(err) {
			return r, err
		}
	}
	return r, nil
}

// layoutOf changes with a table's headings, and when a workbook gains or loses a sheet.
func layoutOf(table *sheet.Sheet) string {
	names := slices.Clone(table.Header)
	for _, tab := range table.Tabs {
		names = append(names, tab.Name)
	}
	return basisOf(strings.Join(names, "\n"))
}

// untilNow ends a period at the end that was chosen, or at the present if that is sooner.
func (s *Service) untilNow(scope Scope) Scope {
	scope.To, scope.End = cmp.Or(scope.End, scope.To), time.Time{}
	if now := s.now().Truncate(time.Microsecond); scope.To.After(now) {
		scope.To, scope.End = now, scope.To
	}
	return scope
}

// launch starts a run that has no file to read.
func (s *Service) launch(tx *gorm.DB, r *Reconciliation, by rules.Actor) error {
	r.ID, r.AuthorID, r.Author, r.CreatedAt, r.Swept = models.NewID(), by.ID, by.Name, s.now(), s.lister(*r) != nil
	if r.Stage = StageStarting; r.ListID != nil {
		r.Stage = StageReading
	}
	if err := tx.Create(r).Error; err != nil {
		return err
	}
	if err := s.auditStart(*r, by)(tx); err != nil {
		return err
	}
	return s.roundAt(r, s.now())(tx)
}

func (s *Service) auditStart(r Reconciliation, by rules.Actor) func(*gorm.DB) error {
	detail := fmt.Sprintf("%s from %s to %s", r.Scope.Destination, r.Scope.From.Format(time.RFC3339), r.Scope.To.Format(time.RFC3339))
	if r.PreviousID != nil {
		detail += ", after " + r.PreviousID.String()
	}
	return s.audit(r, by, AuditReconciled, detail)
}

// copyList takes over some rows of the run before, as they were read. The file itself is long gone.
func (w *work) copyList(ctx context.Context) error {
	earlier := RowsOf(w.db.WithContext(ctx), *w.r.PreviousID, RowFilter{}).Where("line > 0")
	rows, err := RowsAfter(earlier, w.r.Bookmark.After, rowsPerChunk)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		w.enter(StageStarting)
		return w.save(ctx, &w.r)
	}
	w.r.Bookmark.After = rows[len(rows)-1].ID
	w.r.Bookmark.Done += len(rows)
	for index := range rows {
		row := &rows[index]
		row.ID, row.ReconciliationID, row.Search, row.Judgement = 0, w.r.ID, RowSearch{}, Judgement{}
	}
	return w.save(ctx, &w.r, func(tx *gorm.DB) error { return tx.Create(&rows).Error })
}
