package alert

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/models"
)

const (
	// gatheringLock starts with NUL, which no operation's key can hold.
	gatheringLock = "\x00alerts"

	// Notices of one kind wait until none has come for a lull, so that a burst is one alert.
	lull        = 30 * time.Second
	longestWait = 10 * time.Minute
	// longestBatchWait is for those that a running batch may add to.
	longestBatchWait = time.Hour
)

// topic is what the notices of one alert have in common.
type topic struct {
	outage     int64
	kind       models.NoticeKind
	target     models.Target
	recipients string
}

// bundle is the notices of one topic, oldest first.
type bundle struct {
	topic
	notices []dueNotice
	emails  []string
}

func (s *Service) gather(ctx context.Context, _ jobs.GatherNotices) error {
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := models.LockNames(tx, []string{gatheringLock}); err != nil {
			return err
		}
		now := s.now()
		if err := s.listen(tx, now); err != nil {
			return err
		}
		if len(s.config.Alerts.Routes) == 0 {
			if err := tx.Exec("UPDATE alerts SET status = 'abandoned' WHERE status = 'waiting'").Error; err != nil {
				return err
			}
			return tx.Exec("UPDATE notices SET gathered = true WHERE NOT gathered AND at <= ?", now).Error
		}
		if err := s.raiseAlerts(tx, now); err != nil {
			return err
		}
		if due, err := anyDeliveryDue(tx, now); err != nil || !due {
			return err
		}
		return s.queue.Add(tx, jobs.DeliverAlerts{}, jobs.AlertLane, now)
	})
}

func (s *Service) raiseAlerts(tx *gorm.DB, now time.Time) error {
	// If grouping lagged, an outage's failures would each pass for a case of its own.
	if err := outage.Fold(tx, now); err != nil {
		return err
	}
	people, err := s.audience(tx)
	if err != nil {
		return err
	}
	notices, err := dueNotices(tx, now, now.Add(-outage.Gap))
	if err != nil {
		return err
	}
	for _, bundle := range bundlesOf(notices, people) {
		switch {
		case bundle.outage != 0:
			err = raiseForOutage(tx, bundle, people, now)
		case bundle.ripe(now):
			err = bundle.raise(tx, Alert{Kind: bundle.kind, Recipients: bundle.emails}, now)
		}
		if err != nil {
			return err
		}
	}
	return sumUpOutages(tx, people, now)
}

func bundlesOf(notices []dueNotice, people audience) []*bundle {
	var bundles []*bundle
	byTopic := map[topic]*bundle{}
	for _, notice := range notices {
		emails := people.of(notice)
		key := topic{outage: notice.Outage}
		if notice.Outage == 0 {
			key = topic{kind: notice.Kind, target: notice.Target, recipients: strings.Join(emails, "\n")}
		}
		found := byTopic[key]
		if found == nil {
			found = &bundle{topic: key}
			byTopic[key], bundles = found, append(bundles, found)
		}
		found.notices = append(found.notices, notice)
		// A suspension is part of its outage's news, and no reason to write to anybody again.
		if notice.Outage == 0 || notice.Kind != models.NoticeSuspended {
			found.emails = union(found.emails, emails)
		}
	}
	return bundles
}

func union(emails, more []string) []string {
	for _, email := range more {
		if !slices.Contains(emails, email) {
			emails = append(emails, email)
		}
	}
	return emails
}

func (b *bundle) age(now time.Time) time.Duration { return now.Sub(b.notices[0].At) }

func (b *bundle) ripe(now time.Time) bool {
	if slices.ContainsFunc(b.notices, func(notice dueNotice) bool { return notice.InBatch }) {
		return b.age(now) >= longestBatchWait
	}
	return now.Sub(b.notices[len(b.notices)-1].At) >= lull || b.age(now) >= longestWait
}

func (b *bundle) raise(tx *gorm.DB, alert Alert, now time.Time) error {
	id, err := add(tx, alert, now)
	if err != nil {
		return err
	}
	return b.file(tx, &id)
}

// file marks the notices as gathered into an alert, or into none if that is nil.
func (b *bundle) file(tx *gorm.DB, alert *uuid.UUID) error {
	ids := make([]int64, len(b.notices))
	for i, notice := range b.notices {
		ids[i] = notice.ID
	}
	for part := range slices.Chunk(ids, noticesPerStatement) {
		if err := tx.Exec("UPDATE notices SET gathered = true, alert_id = ? WHERE id IN ?", alert, part).Error; err != nil {
			return err
		}
	}
	return nil
}

func add(tx *gorm.DB, alert Alert, now time.Time) (uuid.UUID, error) {
	alert.ID, alert.CreatedAt, alert.NextAt, alert.Status = models.NewID(), now, now, Waiting
	alert.Recipients, alert.Subject = append([]string{}, alert.Recipients...), kinds[alert.Kind].heading
	return alert.ID, tx.Create(&alert).Error
}
