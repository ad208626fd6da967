package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

const (
	// ClockLayout is how the ends of a period are written.
	ClockLayout   = "2006-01-02T15:04"
	longestPeriod = 366 * 24 * time.Hour
)

// Choice is what a person asks for. A Pause replaces From and To, which are on the clock of the Zone.
type Choice struct {
	importer.Settings
	From, To string
	Pause    int64
}

func invalid(field, format string, args ...any) error {
	return &inbox.FieldError{Field: field, Problem: fmt.Sprintf(format, args...)}
}

// Start begins the work. A bad choice is an *inbox.FieldError, and a list of no use a sheet.Error.
func (s *Service) Start(ctx context.Context, r Reconciliation, by rules.Actor, choice Choice) (err error) {
	if r.Stage != StageUploaded {
		return jobs.ErrChanged
	}
	if r.Scope, err = s.scopeOf(ctx, choice); err != nil {
		return err
	}
	return s.start(ctx, r, by)
}

func (s *Service) start(ctx context.Context, r Reconciliation, by rules.Actor) error {
	list, err := s.list(ctx, &r)
	if err != nil {
		return err
	}
	if r.Size > MostItems {
		return sheet.Error("a list to reconcile can have at most " + mostItemsText + " rows; split it into shorter periods")
	}
	if err := checkReadable(list); err != nil {
		return err
	}
	r.Stage, r.Swept = StageReading, s.lister(r) != nil
	return s.save(ctx, &r, s.auditStart(r, by), s.roundAt(&r, s.now()))
}

// list opens the file as the scope says, and notes its size and the sheets that were read.
func (s *Service) list(ctx context.Context, r *Reconciliation) (*importer.List, error) {
	table, err := s.Table(ctx, *r, r.Scope.Choice)
	if err != nil {
		return nil, err
	}
	r.Size, r.Scope.Choice, r.Scope.Layout = table.Count, table.Choice, layoutOf(table)
	r.Scope.Unread = ""
	if unread := importer.Unread(table, r.Scope.Columns); len(unread) > 0 && r.Scope.Columns["amount"] == 0 {
		r.Scope.Unread = destination.Shorten(table.Header[unread[0]-1])
	}
	return importer.NewList(table, r.Scope.Settings, s.config, s.now())
}

// checkReadable catches a wrong column or a missing currency while the form can still be corrected.
func checkReadable(list *importer.List) error {
	var first importer.Item
	for item, err := range list.After(0) {
		if err != nil || item.Problem+item.Skipped == "" {
			return err
		}
		if first.Problem == "" {
			first = item
		}
	}
	if first.Problem == "" {
		return nil
	}
	return sheet.Error(fmt.Sprintf("no row can be read this way. Row %s: %s", list.Place(first.Line), first.Problem))
}

func (s *Service) scopeOf(ctx context.Context, choice Choice) (scope Scope, err error) {
	scope.Settings = choice.Settings
	if s.config.Destinations[scope.Destination] == nil {
		return scope, invalid("provider", "must be one of the configured providers")
	}
	if scope.Workflow != "" && !destination.IsID(scope.Workflow) {
		return scope, invalid("workflow name", "must be one line of at most 255 characters")
	}
	zone, err := time.LoadLocation(scope.Zone)
	if err != nil || scope.Zone == "Local" {
		return scope, invalid("time zone", "must be a name such as Europe/Berlin or UTC")
	}
	if choice.Pause != 0 {
		return s.scopeOfPause(ctx, scope, choice.Pause)
	}
	if scope.From, err = onClock("start", choice.From, zone); err != nil {
		return scope, err
	}
	if scope.To, err = onClock("end", choice.To, zone); err != nil {
		return scope, err
	}
	switch now := s.now().Truncate(time.Microsecond); {
	case !scope.To.After(scope.From):
		return scope, invalid("end", "must be after the start")
	case !scope.From.Before(now):
		return scope, invalid("start", "must be in the past")
	case scope.To.Sub(scope.From) > longestPeriod:
		return scope, invalid("end", "must be at most 366 days after the start")
	}
	return s.untilNow(scope), nil
}

func (s *Service) scopeOfPause(ctx context.Context, scope Scope, id int64) (Scope, error) {
	pause, err := models.One[models.Pause](s.db.WithContext(ctx).Where("id = ? AND resumed_at IS NOT NULL", id))
	switch {
	case errors.Is(err, models.ErrNotFound):
		return scope, invalid("pause", "must be one that has ended")
	case err != nil:
		return scope, err
	case pause.Scope == models.ScopeDestination && pause.Name != scope.Destination:
		return scope, invalid("provider", "must be %s, which is what was paused", pause.Name)
	case pause.Scope == models.ScopeWorkflow && scope.Workflow != "" && scope.Workflow != pause.Name:
		return scope, invalid("workflow name", "must be empty or %s, which is what was paused", pause.Name)
	case pause.Scope == models.ScopeWorkflow:
		scope.Workflow = pause.Name
	}
	scope.From, scope.To, scope.Pause = pause.PausedAt, *pause.ResumedAt, pause.Reason
	return scope, nil
}

func onClock(field, text string, zone *time.Location) (time.Time, error) {
	wall, err := time.Parse(ClockLayout, text)
	if err != nil {
		return wall, invalid(field, "must be a date and a time that exist, such as 2026-12-01T00:00")
	}
	moment := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	if moment.Format(ClockLayout) != wall.Format(ClockLayout) {
		return moment, invalid(field, "does not exist in %s, where the clocks skip it", zone)
	}
	return moment, nil
}
