package alert

import (
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/models"
)

const noticesPerStatement = 1000

const noticedOperation = "SELECT FROM operations o WHERE o.id = notices.operation_id"

// stillTrue holds for a notice that would mislead nobody at @now.
const stillTrue = `CASE
	WHEN kind IN ('approval_needed', 'approval_reminder') THEN
		EXISTS (SELECT FROM proposals p WHERE p.id = notices.proposal_id AND p.status = 'pending')
	WHEN kind = 'lapsed' THEN NOT EXISTS (SELECT FROM proposals p
		WHERE p.operation_id = notices.operation_id AND p.id > notices.proposal_id)
	WHEN kind = 'paused' THEN EXISTS (SELECT FROM pauses p WHERE (p.scope, p.name) = (notices.scope, notices.name) AND resumed_at IS NULL)
	WHEN kind = 'held' THEN EXISTS (SELECT FROM gates WHERE destination = notices.name AND account = '' AND held_at IS NOT NULL)
	WHEN kind = 'silent' THEN EXISTS (SELECT FROM watches WHERE workflow = notices.name AND silent)
	WHEN kind = 'restore_suspected' THEN EXISTS (SELECT FROM database_identity WHERE suspicion IS NOT NULL)
	WHEN kind = 'settings_reverted' THEN true
	WHEN kind = 'watch_failing' THEN EXISTS (SELECT FROM watch_rounds WHERE destination = notices.name AND failure <> '')
	WHEN kind = 'replica_unfit' THEN EXISTS (SELECT FROM replicas WHERE host = notices.name AND fault <> '' AND NOT stopped)
	WHEN kind = 'outage' THEN EXISTS (SELECT FROM outages o WHERE o.id = notices.outage_id AND cleared_at IS NULL)
	WHEN kind = 'overturned' THEN EXISTS (` + noticedOperation + ` AND state NOT IN ('excluded', 'declined'))
	WHEN kind = 'needs_person' THEN EXISTS (` + noticedOperation + ` AND o.owner_id IS NOT DISTINCT FROM notices.owner_id
		AND state IN ('ready_to_retry', 'awaiting_repair', 'in_review'))
	WHEN kind = 'assigned' THEN EXISTS (` + noticedOperation + ` AND o.owner_id = notices.owner_id AND closed_at IS NULL)
	WHEN kind = 'mentioned' THEN EXISTS (SELECT FROM mentions m JOIN users u ON u.id = m.user_id
		WHERE m.operation_id = notices.operation_id AND unread AND u.email = notices.emails ->> 0 AND u.disabled_at IS NULL)
	WHEN kind = 'owed' THEN EXISTS (` + noticedOperation + ` AND owed)
	WHEN kind = 'limit_reached' THEN EXISTS (` + noticedOperation + ` AND state = 'in_review')
	WHEN kind = 'protection_ends' THEN EXISTS (` + noticedOperation + ` AND closed_at IS NULL AND protected_until > @now)
	ELSE EXISTS (` + noticedOperation + ` AND closed_at IS NULL) END`

// aboutItAlone holds for what happened to one operation apart from its outage: a reopening, or a person's single act.
const aboutItAlone = `CASE
	WHEN kind IN ('reopened', 'owed', 'overturned', 'wait_over', 'mentioned') THEN true
	WHEN kind = 'assigned' THEN NOT EXISTS (SELECT FROM batches b JOIN batch_items i ON i.batch_id = b.id
		WHERE b.assignee_id = notices.owner_id AND b.started_at <= notices.at AND coalesce(b.ended_at, notices.at) >= notices.at
		AND i.operation_id = notices.operation_id)
	ELSE EXISTS (SELECT FROM proposals WHERE id = notices.proposal_id AND NOT ` + models.MadeByBatch + `) END`

// dueNotice is a notice with what decides who hears of it, and in which alert.
type dueNotice struct {
	models.Notice `gorm:"embedded"`
	// Owner is the email of the operation's present owner, if it has one.
	Owner string
	// Outage is the one whose alerts speak for this notice, or zero.
	Outage int64
	// InBatch is set while a batch that holds the operation is running.
	InBatch  bool
	Proposal *models.Proposal `gorm:"-"`
}

// dueNotices discards those that are no longer true, and returns the rest, oldest first.
// An outage that has cleared keeps its notice while it could still go on, which is if it last failed after quietSince.
func dueNotices(tx *gorm.DB, now, quietSince time.Time) ([]dueNotice, error) {
	at := sql.Named("now", now)
	err := tx.Exec(`UPDATE notices SET gathered = true WHERE NOT gathered AND at <= @now AND NOT `+stillTrue+`
		AND NOT EXISTS (SELECT FROM outages o WHERE o.id = notices.outage_id AND last_at > @quiet)`, at, sql.Named("quiet", quietSince)).Error
	if err != nil {
		return nil, err
	}
	var notices []dueNotice
	err = tx.Raw(`
		WITH ongoing AS MATERIALIZED (SELECT id, destination FROM outages WHERE cleared_at IS NULL
			AND NOT EXISTS (SELECT FROM alerts WHERE outage_id = outages.id AND kind = 'outage_over'))
		SELECT notices.*,
			(SELECT email FROM operations o JOIN users ON users.id = o.owner_id WHERE o.id = notices.operation_id) AS owner,
			CASE WHEN kind = 'outage' THEN outage_id
				WHEN kind = 'held' THEN (SELECT max(id) FROM ongoing WHERE destination = notices.name)
				WHEN NOT `+aboutItAlone+` THEN (SELECT max(m.outage_id) FROM outage_members m
					WHERE m.operation_id = notices.operation_id AND m.outage_id IN (SELECT id FROM ongoing))
			END AS outage,
			EXISTS (SELECT FROM batches b JOIN batch_items i ON i.batch_id = b.id
				WHERE b.status = 'running' AND i.operation_id = notices.operation_id) AS in_batch
		FROM notices WHERE NOT gathered AND at <= @now AND `+stillTrue+` ORDER BY at, id`, at).Scan(&notices).Error
	if err != nil {
		return nil, err
	}
	return notices, loadProposals(tx, notices)
}

func loadProposals(tx *gorm.DB, notices []dueNotice) error {
	about := map[uuid.UUID][]*dueNotice{}
	for i, notice := range notices {
		if id := notice.ProposalID; id != nil {
			about[*id] = append(about[*id], &notices[i])
		}
	}
	for ids := range slices.Chunk(slices.Collect(maps.Keys(about)), noticesPerStatement) {
		proposals, err := models.All[models.Proposal](tx.Preload("Approvals").Where("id IN ?", ids))
		if err != nil {
			return err
		}
		for _, proposal := range proposals {
			for _, notice := range about[proposal.ID] {
				notice.Proposal = &proposal
			}
		}
	}
	return nil
}

// trueNoticesOf returns those of an alert's notices that still hold, oldest first.
func trueNoticesOf(db *gorm.DB, alert uuid.UUID, now time.Time) (notices []models.Notice, err error) {
	err = db.Raw("SELECT * FROM notices WHERE alert_id = @alert AND "+stillTrue+" ORDER BY id",
		sql.Named("alert", alert), sql.Named("now", now)).Scan(&notices).Error
	return notices, err
}
