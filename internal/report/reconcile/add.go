package reconcile

import (
	"context"

	"gorm.io/gorm"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// catchUp takes in the operations that have arrived since the run, any of which may be a row's request.
func (s *Service) catchUp(tx *gorm.DB, r *Reconciliation) error {
	if _, err := s.copyOperations(tx, *r, r.CreatedAt); err != nil {
		return err
	}
	return s.redraw(tx, r)
}

// Add makes an unknown operation of a row that nothing has paid, for only a person to send.
// Seen is what Shown gave for the row as the person saw it. If more resembles it by now, nothing is added.
func (s *Service) Add(ctx context.Context, r Reconciliation, by rules.Actor, id int64, seen string) error {
	if err := s.amend(ctx, r.ID, s.catchUp); err != nil {
		return err
	}
	db := s.db.WithContext(ctx)
	row, err := rowOfResult(db, r, id)
	if err != nil {
		return err
	}
	if !row.Addable() || len(row.Lookalikes) > 0 && seen != Shown(row) {
		return jobs.ErrChanged
	}
	if err := s.audit(r, by, AuditUnexplainedAdded, row.NewKey)(db); err != nil {
		return err
	}
	if err := s.add(ctx, r, by, &row); err != nil {
		return err
	}
	if err := s.amend(ctx, r.ID, s.catchUp); err != nil || row.Search.Refusal == "" {
		return err
	}
	return invalid("row", "could not be added: %s", row.Search.Refusal)
}

// AddAll has a job add every row that nothing has paid and nothing resembles.
func (s *Service) AddAll(ctx context.Context, r Reconciliation, by rules.Actor) error {
	return s.amend(ctx, r.ID, func(tx *gorm.DB, r *Reconciliation) error {
		if err := s.catchUp(tx, r); err != nil {
			return err
		}
		r.Stage, r.Bookmark = StageAdding, Bookmark{By: by.ID}
		if err := jobs.SaveNext(tx, r, &r.Version); err != nil {
			return err
		}
		if err := s.audit(*r, by, AuditUnexplainedAdded, "all")(tx); err != nil {
			return err
		}
		return s.roundAt(r, s.now())(tx)
	})
}

func (w *work) addAll(ctx context.Context) error {
	const perStep = 50
	db := w.db.WithContext(ctx)
	author, err := models.UserByID(db, w.r.Bookmark.By)
	if err != nil {
		return err
	}
	missing := RowsOf(db, w.r.ID, RowFilter{Standing: StandsUnexplained}).Where(plainlyMissing)
	rows, err := RowsAfter(missing, w.r.Bookmark.After, perStep)
	if err != nil {
		return err
	}
	if len(rows) == 0 || author.Disabled() || !author.Actor().HasAny(SettlingRole) {
		w.enter(StageFinished)
		return w.saveInTurn(ctx, func(tx *gorm.DB) error { return w.catchUp(tx, &w.r) })
	}
	for _, row := range rows {
		if err := w.add(ctx, w.r, author.Actor(), &row); err != nil {
			return err
		}
		w.r.Bookmark.After = row.ID
		w.r.Bookmark.Done++
	}
	return w.save(ctx, &w.r)
}

// add adds nothing the second time, since the key is then known.
func (s *Service) add(ctx context.Context, r Reconciliation, by rules.Actor, row *ReconciliationRow) (err error) {
	run := &inbox.ImportedRun{Attempt: inbox.ReportedAttempt{Error: "unexplained in a reconciliation; a call may have been made"}}
	if run.Submission, err = draftOf(*row); err != nil {
		return err
	}
	run.Key = row.NewKey
	if err := s.inbox.Import(ctx, inbox.Import{ID: r.ID, By: by}, []*inbox.ImportedRun{run}); err != nil || run.Problem == "" {
		return err
	}
	row.Search.Refusal = run.Problem
	return saveSearch(s.db.WithContext(ctx), *row)
}
