package inbox

import (
	"errors"
	"time"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// NoRoomError says that a destination's limits let nothing be asked before a time.
type NoRoomError struct{ Until time.Time }

func (*NoRoomError) Error() string { return "the provider's limits left no room for the request" }

func asNoRoom(err error) error {
	if until, waits := throttled(err); waits {
		return &NoRoomError{until}
	}
	return err
}

// throttled returns when to come back, if the error is a refusal that only needs waiting out.
func throttled(err error) (time.Time, bool) {
	refused, ok := errors.AsType[*RefusedError](err)
	if !ok || refused.Permission.Obstacle != rules.Throttled {
		return time.Time{}, false
	}
	return refused.Permission.From, true
}

// ErrAside says that nothing was changed, because the operation is for another replica to judge.
var ErrAside = decide.ErrAside

func isRefused(err error) bool {
	_, refused := errors.AsType[*RefusedError](err)
	return refused
}

func isStale(err error) bool {
	_, stale := errors.AsType[*StaleError](err)
	return stale
}

// WorthRepeating reports whether an action was turned away only for the moment, or only by this replica.
func WorthRepeating(err error) bool {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Permission.Obstacle == rules.Throttled || refused.Case.IsUnjudged()
	}
	if stale, ok := errors.AsType[*StaleError](err); ok {
		return stale.Case.IsUnjudged()
	}
	return errors.Is(err, ErrAside)
}

func invalid(field, problem string) error { return &FieldError{Field: field, Problem: problem} }

// unlessGone takes what was not found for no fault.
func unlessGone(err error) error {
	if errors.Is(err, models.ErrNotFound) {
		return nil
	}
	return err
}
