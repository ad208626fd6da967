package alert

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// lease is when an alert is tried again if its replica dies.
	lease      = 5 * time.Minute
	firstGap   = 30 * time.Second
	longestGap = 15 * time.Minute
	// giveUpAfter keeps an address that no server takes from being tried for ever.
	giveUpAfter = 7 * 24 * time.Hour
)

// result is what came of one try of one route.
type result struct {
	// failure is in the inbox's own words, and empty if the route took the message.
	failure string
	// reached holds those who have their mail, even if others have not.
	reached []string
	// forSomeOnly is set where the route works, and refuses an address.
	forSomeOnly bool
}

// round is one run of the job. It remembers the routes that are down, so that each costs it one timeout.
type round struct {
	*Service
	down map[string]string
}

func (s *Service) deliverDue(ctx context.Context, _ jobs.DeliverAlerts) error {
	db, r := s.db.WithContext(ctx), round{s, map[string]string{}}
	for {
		alert, err := takeAlert(db, s.now(), s.now().Add(lease))
		if errors.Is(err, models.ErrNotFound) {
			return s.retryRoutes(ctx)
		}
		if err == nil {
			err = r.deliver(ctx, &alert)
		}
		if err == nil {
			err = db.Save(&alert).Error
		}
		if err != nil {
			return err
		}
	}
}

func (r round) deliver(ctx context.Context, alert *Alert) error {
	message, err := r.compose(ctx, *alert)
	if errors.Is(err, errOutdated) {
		alert.Status = Outdated
		return nil
	} else if err != nil {
		return err
	}
	routes, err := r.routesFor(ctx, *alert)
	if err != nil {
		return err
	}
	alert.Subject = message.Subject
	var failures []string
	for _, route := range routes {
		outcome := result{failure: r.down[route.Name]}
		if outcome.failure == "" {
			message.To = slices.DeleteFunc(slices.Clone(alert.Recipients), func(email string) bool { return slices.Contains(alert.Reached, email) })
			if outcome, err = r.try(ctx, route, message); err != nil {
				return err
			}
		}
		alert.Reached = append(alert.Reached, outcome.reached...)
		if outcome.failure == "" {
			alert.Status, alert.Route, alert.Failure = Delivered, route.Name, strings.Join(failures, "; ")
			return nil
		}
		if !outcome.forSomeOnly {
			r.down[route.Name] = outcome.failure
		}
		failures = append(failures, route.Name+": "+outcome.failure)
	}
	alert.Failure, alert.NextAt = strings.Join(failures, "; "), r.now().Add(rules.Backoff(firstGap, 2, alert.Tries-1, longestGap))
	if len(routes) == 0 {
		alert.Status = Covered
	} else if r.now().Sub(alert.CreatedAt) >= giveUpAfter {
		alert.Status = Abandoned
	}
	return nil
}

// routesFor counts a channel as one recipient of an outage's alerts, whoever each is for.
func (s *Service) routesFor(ctx context.Context, alert Alert) ([]config.Route, error) {
	if alert.Kind != models.NoticeOutage {
		return s.config.Alerts.Routes, nil
	}
	earlier, err := alertsOfOutage(s.db.WithContext(ctx), *alert.OutageID)
	taken := map[string]int{}
	for _, other := range earlier {
		taken[other.Route]++
	}
	return slices.DeleteFunc(slices.Clone(s.config.Alerts.Routes), func(route config.Route) bool {
		return route.Kind != config.RouteEmail && taken[route.Name] >= mostPerOutage
	}), err
}

// try hands the message to one route, and notes how the route fared.
func (s *Service) try(ctx context.Context, route config.Route, m message) (outcome result, err error) {
	switch route.Kind {
	case config.RouteEmail:
		outcome = s.mail(ctx, route.SMTP, m)
	case config.RouteSlack:
		outcome.failure, err = s.postToSlack(ctx, route, m)
	case config.RouteWebhook:
		outcome.failure, err = s.postSigned(ctx, route, m)
	}
	if err != nil {
		return outcome, err
	}
	if outcome.failure != "" {
		return outcome, noteRouteFailed(s.db.WithContext(ctx), route.Name, outcome.failure, s.now())
	}
	return outcome, noteRouteWorked(s.db.WithContext(ctx), route.Name, s.now())
}
