// Package alert tells people what needs them. Changes leave notices; a job gathers those
// into as few alerts as it can, and another hands each alert to the first route that takes it.
package alert

import (
	"context"
	"errors"
	"net/url"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
)

const (
	gatherInterval = 5 * time.Second
	pruneInterval  = time.Hour
	keepAlerts     = 30 * 24 * time.Hour
	keepNotices    = 7 * 24 * time.Hour
	timeout        = 15 * time.Second
)

// Service gathers notices into alerts and delivers them.
type Service struct {
	db      *gorm.DB
	config  *config.Config
	inbox   *inbox.Inbox
	queue   *jobs.Queue
	baseURL *url.URL
	clock   func() time.Time
	wire    *destination.Wire
}

// New returns a service that works through the queue.
func New(db *gorm.DB, config *config.Config, inbox *inbox.Inbox, queue *jobs.Queue, baseURL *url.URL, now func() time.Time) *Service {
	s := &Service{db: db, config: config, inbox: inbox, queue: queue, baseURL: baseURL, clock: now, wire: destination.NewWire(timeout, destination.Secrets{})}
	jobs.Handle(queue, s.gather)
	jobs.Handle(queue, s.deliverDue)
	jobs.Handle(queue, s.prune)
	queue.Every(gatherInterval, jobs.GatherNotices{})
	queue.Every(pruneInterval, jobs.PruneAlerts{})
	return s
}

func (s *Service) now() time.Time { return s.clock().UTC().Truncate(time.Microsecond) }

func (s *Service) link(path string) string { return s.baseURL.JoinPath(path).String() }

// prune spares the alerts by which an outage's messages are still counted. A notice that went into an alert goes with it.
func (s *Service) prune(ctx context.Context, _ jobs.PruneAlerts) error {
	db := s.db.WithContext(ctx)
	return errors.Join(
		db.Exec("DELETE FROM alerts WHERE created_at < ? AND status <> 'waiting' AND NOT ("+awaitsSummary+")", s.now().Add(-keepAlerts)).Error,
		db.Exec("DELETE FROM notices WHERE gathered AND alert_id IS NULL AND at < ?", s.now().Add(-keepNotices)).Error)
}
