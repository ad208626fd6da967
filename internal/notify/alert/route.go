package alert

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// PagePath is the address of the page that shows the routes.
const PagePath = "/admin/alerts"

// Health is how a configured route has fared. It holds none of the route's secrets.
type Health struct {
	alertRoute
	Kind config.RouteKind
}

// Routes returns the health of each configured route, in the order in which they are tried.
func Routes(db *gorm.DB, configured config.Alerts) ([]Health, error) {
	if len(configured.Routes) == 0 {
		return nil, nil
	}
	tried, err := models.All[alertRoute](db)
	var routes []Health
	for _, route := range configured.Routes {
		health := Health{alertRoute: alertRoute{Name: route.Name}, Kind: route.Kind}
		if index := slices.IndexFunc(tried, func(row alertRoute) bool { return row.Name == route.Name }); index >= 0 {
			health.alertRoute = tried[index]
		}
		routes = append(routes, health)
	}
	return routes, err
}

func (s *Service) route(name string) (config.Route, bool) {
	index := slices.IndexFunc(s.config.Alerts.Routes, func(route config.Route) bool { return route.Name == name })
	if index < 0 {
		return config.Route{}, false
	}
	return s.config.Alerts.Routes[index], true
}

// Test sends the actor an alert through one route, with no fallback, and says why it failed if it did.
// It returns models.ErrNotFound if no route has the name.
func (s *Service) Test(ctx context.Context, name string, actor rules.Actor) (failure string, err error) {
	route, ok := s.route(name)
	if !ok {
		return "", models.ErrNotFound
	}
	// A closed tab must not make the route look broken.
	ctx = context.WithoutCancel(ctx)
	alert, err := s.sendOnce(ctx, route, NoticeTest, []string{actor.Email},
		field(actor.Name)+" sent this to test the route "+field(name)+". Nothing needs doing.")
	if err != nil {
		return "", err
	}
	return alert.Failure, s.db.WithContext(ctx).Create(&alert).Error
}

// retryRoutes tries each broken route with word that it works, since a fallback may leave it nothing else to try.
func (s *Service) retryRoutes(ctx context.Context) error {
	db := s.db.WithContext(ctx)
	due, err := takeRoutes(db, s.now(), s.now().Add(lease))
	if err != nil {
		return err
	}
	for _, broken := range due {
		if err := s.retryRoute(ctx, broken); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) retryRoute(ctx context.Context, broken alertRoute) error {
	db := s.db.WithContext(ctx)
	route, ok := s.route(broken.Name)
	if !ok {
		return db.Delete(&broken).Error
	}
	// An alert that waits will try every route itself.
	if waiting, err := countWaitingAlerts(db); err != nil || waiting > 0 {
		return err
	}
	people, err := s.audience(db)
	if err != nil {
		return err
	}
	// One address is enough to prove a mail server, and a second that it refuses would have the first told at every try.
	alert, err := s.sendOnce(ctx, route, NoticeRouteWorks, people.watchers[:min(len(people.watchers), 1)],
		"The route "+field(route.Name)+" had been failing since "+broken.BrokenAt.UTC().Format(models.TimeLayout)+". The inbox lists the alerts of that time.")
	if err != nil || alert.Status != Delivered {
		return err
	}
	return db.Create(&alert).Error
}

func (s *Service) sendOnce(ctx context.Context, route config.Route, kind models.NoticeKind, to []string, line string) (Alert, error) {
	alert := Alert{
		ID: models.NewID(), CreatedAt: s.now(), NextAt: s.now(), Kind: kind, Subject: kinds[kind].heading,
		Recipients: append([]string{}, to...), Status: Delivered, Route: route.Name, Tries: 1,
	}
	message := blank(alert)
	message.Lines, message.URL = []string{line}, s.link(PagePath)
	outcome, err := s.try(ctx, route, message)
	if alert.Failure = outcome.failure; alert.Failure != "" {
		alert.Status = Abandoned
	}
	return alert, err
}

// alertRoute is how a route has fared.
type alertRoute struct {
	Name     string `gorm:"primaryKey"`
	WorkedAt *time.Time
	// BrokenAt is its first failure since it last worked, and Failure the reason of its last.
	BrokenAt *time.Time
	Failure  string
	// Failures counts every try that ever failed.
	Failures int64
	RetryAt  *time.Time
}

// Broken reports whether its last try failed.
func (r alertRoute) Broken() bool { return r.BrokenAt != nil }

// noteRouteWorked ends a route's being broken.
func noteRouteWorked(db *gorm.DB, name string, now time.Time) error {
	return db.Exec(`INSERT INTO alert_routes (name, worked_at) VALUES (?, ?) ON CONFLICT (name)
		DO UPDATE SET worked_at = excluded.worked_at, broken_at = NULL, failure = '', retry_at = NULL`, name, now).Error
}

// noteRouteFailed has the route tried again after as long as it has been broken: a minute at least, an hour at most.
func noteRouteFailed(db *gorm.DB, name, failure string, now time.Time) error {
	return db.Exec(`INSERT INTO alert_routes AS r (name, broken_at, failure, failures, retry_at) VALUES (?, ?, ?, 1, ?)
		ON CONFLICT (name) DO UPDATE SET broken_at = coalesce(r.broken_at, excluded.broken_at), failure = excluded.failure,
			failures = r.failures + 1,
			retry_at = greatest(excluded.retry_at,
				excluded.broken_at + least(excluded.broken_at - coalesce(r.broken_at, excluded.broken_at), interval '1 hour'))`,
		name, now, failure, now.Add(time.Minute)).Error
}

// takeRoutes returns the broken routes that are due, and keeps others from trying them until the lease ends.
func takeRoutes(db *gorm.DB, now, leaseEnd time.Time) (routes []alertRoute, err error) {
	err = db.Raw("UPDATE alert_routes SET retry_at = ? WHERE retry_at <= ? RETURNING *", leaseEnd, now).Scan(&routes).Error
	return routes, err
}
