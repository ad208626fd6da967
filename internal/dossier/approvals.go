package dossier

import (
	"context"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const mostPendingListed, mostEndedListed = 200, 20

const (
	// isPending leaves out the proposals of batches, which lists show together.
	isPending = "status = 'pending' AND NOT " + models.MadeByBatch
	// awaitsViewer is Proposal.MayDecide for an approver, as a condition that lists and counts can use.
	awaitsViewer = `author_id IS DISTINCT FROM @id
		AND COALESCE(ask->'compensation'->'approvers' @> to_jsonb(CAST(@email AS text)), true)
		AND NOT EXISTS (SELECT FROM approvals WHERE proposal_id = proposals.id AND approver_id = @id)`
)

func awaits(db *gorm.DB, approver rules.Actor) *gorm.DB {
	return db.Session(&gorm.Session{NewDB: true}).Where(awaitsViewer, map[string]any{"id": approver.ID, "email": approver.Email})
}

func pendingProposals(db *gorm.DB) *gorm.DB { return db.Model(&models.Proposal{}).Where(isPending) }

// Approvals is the proposals that one person sees, each list cut at a limit.
type Approvals struct {
	// Mine and Others are pending, oldest first: those that the person can decide, and the rest.
	Mine, Others []models.Proposal
	// MyBatches and OtherBatches are the same for the proposals that batches made.
	MyBatches, OtherBatches []ProposingBatch
	// Ended is newest first. What became of a batch's proposals is on the pages of batches.
	Ended []models.Proposal
}

// Approvals lists the pending proposals and the latest that ended.
func (r *Reader) Approvals(ctx context.Context, actor rules.Actor) (lists Approvals, err error) {
	db := r.db.WithContext(ctx)
	pending := func() *gorm.DB {
		return pendingProposals(db).Preload("Operation").Preload("Approvals").Order("created_at, id").Limit(mostPendingListed)
	}
	others := pending()
	if actor.HasAny(rules.Approver) {
		if err := pending().Where(awaits(db, actor)).Find(&lists.Mine).Error; err != nil {
			return lists, err
		}
		others = others.Where("id NOT IN (?)", pendingProposals(db).Where(awaits(db, actor)).Select("id"))
	}
	if err := others.Find(&lists.Others).Error; err != nil {
		return lists, err
	}
	batches, err := proposingBatches(db)
	if err != nil {
		return lists, err
	}
	for _, batch := range batches {
		if actor.HasAny(rules.Approver) && batch.AuthorID != actor.ID {
			lists.MyBatches = append(lists.MyBatches, batch)
		} else {
			lists.OtherBatches = append(lists.OtherBatches, batch)
		}
	}
	err = db.Preload("Operation").Where("ended_at IS NOT NULL AND NOT "+models.MadeByBatch).
		Where("status <> ? OR ask -> 'question' IS NULL", models.ProposalLapsed).Order("ended_at DESC, id DESC").
		Limit(mostEndedListed).Find(&lists.Ended).Error
	return lists, err
}
