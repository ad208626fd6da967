package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// digest shows whether a judgement has changed, in a fraction of its memory.
type digest [sha256.Size]byte

func digestOf(judgement Judgement) digest {
	// It holds only texts, numbers and ids, which always encode.
	encoded, _ := json.Marshal(judgement)
	return sha256.Sum256(encoded)
}

// openBooks loads what the run has read, without anybody's decisions.
func (s *Service) openBooks(tx *gorm.DB, r Reconciliation) (*books, error) {
	b := &books{Reconciliation: r, format: func(amount rules.Amount) string { return s.Money(r, &amount.Minor, amount.Currency) }}
	b.here = s.namesOfDestination(r)
	if err := allowLongPause(tx); err != nil {
		return nil, err
	}
	err := eachRow(RowsOf(tx, r.ID, RowFilter{}).Where("line > 0"), func(row *ReconciliationRow) {
		b.rows, b.saved = append(b.rows, row), append(b.saved, digestOf(row.Judgement))
		row.Judgement = Judgement{}
	})
	if err != nil {
		return nil, err
	}
	if err := operationsOf(tx, r.ID).Order("received_at, id").Find(&b.operations).Error; err != nil {
		return nil, err
	}
	return b, tx.Where("reconciliation_id = ?", r.ID).Order("made_at, provider_id").Find(&b.effects).Error
}

// drawAndSave saves the rows of the list whose judgement has changed.
func (b *books) drawAndSave(tx *gorm.DB) ([]*ReconciliationRow, Balance, error) {
	findings, balance := b.draw()
	var changed []*ReconciliationRow
	for index, row := range b.rows {
		if b.saved[index] != digestOf(row.Judgement) {
			changed = append(changed, row)
		}
	}
	return findings, balance, saveJudgements(tx, changed)
}

// redraw saves the result under the decisions that stand now.
func (s *Service) redraw(tx *gorm.DB, r *Reconciliation) error {
	// Read first, so that a decision made meanwhile brings another drawing.
	version, err := decisionsVersion(tx)
	if err != nil {
		return err
	}
	b, err := s.openBooks(tx, *r)
	if err != nil {
		return err
	}
	if err := models.StandingDecisions(tx, s.inbox.Siblings(r.Scope.Destination)).Order("id").Find(&b.decisions).Error; err != nil {
		return err
	}
	findings, balance, err := b.drawAndSave(tx)
	if err != nil {
		return err
	}
	if err := saveFindings(tx, r.ID, findings); err != nil {
		return err
	}
	balance.Decisions, r.Balance = version, &balance
	return tx.Model(r).Select("balance").Updates(r).Error
}

// saveFindings keeps the id of each finding that stays, since forms name it.
func saveFindings(tx *gorm.DB, id uuid.UUID, findings []*ReconciliationRow) error {
	var changed, added []*ReconciliationRow
	unsaved := map[string]*ReconciliationRow{}
	for _, finding := range findings {
		unsaved[finding.Subject] = finding
	}
	var gone []int64
	err := eachRow(RowsOf(tx, id, RowFilter{}).Where("subject <> ''"), func(row *ReconciliationRow) {
		if finding := unsaved[row.Subject]; finding == nil {
			gone = append(gone, row.ID)
		} else if digestOf(finding.Judgement) != digestOf(row.Judgement) {
			finding.ID, changed = row.ID, append(changed, finding)
		}
		delete(unsaved, row.Subject)
	})
	if err != nil {
		return err
	}
	for _, finding := range findings {
		if unsaved[finding.Subject] != nil {
			added = append(added, finding)
		}
	}
	for ids := range slices.Chunk(gone, rowsPerChunk) {
		if err := tx.Delete(&ReconciliationRow{}, ids).Error; err != nil {
			return err
		}
	}
	for rows := range slices.Chunk(added, rowsPerChunk) {
		if err := tx.Create(rows).Error; err != nil {
			return err
		}
	}
	return saveJudgements(tx, changed)
}

// Current returns the reconciliation under the decisions that stand now, wherever they were made or undone.
func (s *Service) Current(ctx context.Context, r Reconciliation) (Reconciliation, error) {
	if !r.isLive() {
		return r, nil
	}
	// A result that is up to date does not wait for another's drawing.
	db := s.db.WithContext(ctx)
	r, err := lockReconciliation(db, r.ID)
	if err != nil {
		return r, err
	}
	if stale, err := isStale(db, r); err != nil || !stale {
		return r, err
	}
	err = inTurn(ctx, func() error {
		// A long drawing must be finished even if the reader gives up, or the result would never open.
		return s.db.WithContext(context.WithoutCancel(ctx)).Transaction(func(tx *gorm.DB) (err error) {
			r, err = s.lockCurrent(tx, r.ID)
			return err
		})
	})
	return r, err
}

// isStale reports whether a result was drawn before the latest decision.
func isStale(db *gorm.DB, r Reconciliation) (bool, error) {
	if !r.isLive() {
		return false, nil
	}
	version, err := decisionsVersion(db)
	return version != r.Balance.Decisions, err
}

func (s *Service) lockCurrent(tx *gorm.DB, id uuid.UUID) (Reconciliation, error) {
	r, err := lockReconciliation(tx, id)
	if err != nil {
		return r, err
	}
	if stale, err := isStale(tx, r); err != nil || !stale {
		return r, err
	}
	err = s.redraw(tx, &r)
	return r, err
}

// amend runs a change to a result. One that is at work, has been run again or is an earlier release's gives jobs.ErrChanged.
func (s *Service) amend(ctx context.Context, id uuid.UUID, change func(tx *gorm.DB, r *Reconciliation) error) error {
	amend := func(tx *gorm.DB) error {
		r, err := s.lockCurrent(tx, id)
		if err != nil {
			return err
		}
		if _, err := RunAfter(tx, id); err == nil || !r.isLive() {
			return jobs.ErrChanged
		} else if !errors.Is(err, models.ErrNotFound) {
			return err
		}
		return change(tx, &r)
	}
	return inTurn(ctx, func() error { return s.db.WithContext(ctx).Transaction(amend) })
}
