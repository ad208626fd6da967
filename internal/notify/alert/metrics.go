package alert

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// snapshot is the metrics of one scrape. All come from the database, so every replica gives the same.
type snapshot []prometheus.Metric

func (s snapshot) Describe(chan<- *prometheus.Desc) {}

func (s snapshot) Collect(out chan<- prometheus.Metric) {
	for _, metric := range s {
		out <- metric
	}
}

// family returns the function that adds one series of a metric.
func (s *snapshot) family(kind prometheus.ValueType, name, help string, labels ...string) func(float64, ...string) {
	description := prometheus.NewDesc("recovery_inbox_"+name, help, labels, nil)
	return func(value float64, values ...string) {
		*s = append(*s, prometheus.MustNewConstMetric(description, kind, value, values...))
	}
}

func (s *snapshot) gauge(name, help string, labels ...string) func(float64, ...string) {
	return s.family(prometheus.GaugeValue, name, help, labels...)
}

// Metrics reads the present figures.
func (s *Service) Metrics(ctx context.Context) (prometheus.Gatherer, error) {
	var metrics snapshot
	registry := prometheus.NewRegistry()
	if err := errors.Join(s.measureBacklog(ctx, &metrics), s.measureDelivery(ctx, &metrics), s.measureFlow(ctx, &metrics)); err != nil {
		return nil, err
	}
	return registry, registry.Register(metrics)
}

func (s *Service) measureBacklog(ctx context.Context, metrics *snapshot) error {
	db := s.db.WithContext(ctx)
	counts, countErr := models.CountOpen(db)
	gauges, gaugeErr := readBacklogGauges(db)
	outages, outageErr := models.CountOpenOutages(db)
	byState := map[rules.State]int64{}
	for _, group := range counts {
		byState[group.State] += group.Count
	}
	open := metrics.gauge("open_operations", "Operations that are not closed.", "state")
	for _, state := range rules.States() {
		if !state.Closed() {
			open(float64(byState[state]), string(state))
		}
	}
	var age float64
	if gauges.OldestAt != nil {
		age = s.now().Sub(*gauges.OldestAt).Seconds()
	}
	metrics.gauge("oldest_open_age_seconds", "Age of the oldest open operation, from the customer's request.")(age)
	metrics.gauge("unknown_outcomes", "Open operations that may or may not have taken effect.")(float64(gauges.Unknown))
	metrics.gauge("open_outages", "Outages with an open operation.")(float64(outages))
	callbacks := metrics.gauge("undelivered_callbacks", "Callbacks whose last try failed.", "status")
	callbacks(float64(gauges.FailingCallbacks), "failing")
	callbacks(float64(gauges.StoppedCallbacks), "stopped")
	return errors.Join(countErr, gaugeErr, outageErr)
}

func (s *Service) measureDelivery(ctx context.Context, metrics *snapshot) error {
	routes, routeErr := Routes(s.db.WithContext(ctx), s.config.Alerts)
	waiting, waitingErr := countWaitingAlerts(s.db.WithContext(ctx))
	broken := metrics.gauge("alert_route_broken", "1 while the route's last try failed.", "route")
	failures := metrics.family(prometheus.CounterValue, "alert_delivery_failures_total", "Tries of the route that failed.", "route")
	for _, route := range routes {
		broken(oneIf(route.Broken()), route.Name)
		failures(float64(route.Failures), route.Name)
	}
	metrics.gauge("undelivered_alerts", "Alerts that wait for a route to take them.")(float64(waiting))
	return errors.Join(routeErr, waitingErr)
}

func (s *Service) measureFlow(ctx context.Context, metrics *snapshot) error {
	watches, watchErr := Watches(s.db.WithContext(ctx))
	stopped, stoppedErr := s.inbox.Stopped(ctx)
	silent := metrics.gauge("workflow_silent", "1 while the workflow has sent nothing within expect_work_every.", "workflow")
	for _, watch := range watches {
		silent(oneIf(watch.Silent), watch.Workflow)
	}
	isPaused := metrics.gauge("paused", "1 for each destination or workflow that a person has paused.", "scope", "name")
	isSuspended := metrics.gauge("held", "1 for each destination whose automatic sends are suspended.", "destination")
	for _, status := range stopped {
		if status.Pause != nil {
			isPaused(1, string(status.Scope), status.Name)
		}
		if status.Gate.Suspended() {
			isSuspended(1, status.Name)
		}
	}
	return errors.Join(watchErr, stoppedErr)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// backlogGauges are the figures for monitoring that the open counts do not give.
type backlogGauges struct {
	OldestAt *time.Time
	// Unknown leaves out a first call that is merely in flight.
	Unknown          int64
	FailingCallbacks int64
	StoppedCallbacks int64
}

// readBacklogGauges uses partial indexes only, so closed operations cost it nothing.
func readBacklogGauges(db *gorm.DB) (gauges backlogGauges, err error) {
	err = db.Raw(`SELECT
		(SELECT min(received_at) FROM operations WHERE closed_at IS NULL) AS oldest_at,
		(SELECT count(*) FROM operations WHERE closed_at IS NULL AND outcome = 'unknown'
			AND NOT (state = 'in_flight' AND attempt_count = 1)) AS unknown,
		(SELECT count(*) FROM callbacks WHERE failure <> '' AND status = 'waiting') AS failing_callbacks,
		(SELECT count(*) FROM callbacks WHERE failure <> '' AND status = 'stopped') AS stopped_callbacks`).Scan(&gauges).Error
	return gauges, err
}
