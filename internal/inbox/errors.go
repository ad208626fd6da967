package inbox

import (
	"errors"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func isRefused(err error) bool {
	_, refused := errors.AsType[*RefusedError](err)
	return refused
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

func isStale(err error) bool {
	_, stale := errors.AsType[*StaleError](err)
	return stale
}

// ErrAside says that nothing was changed, because the operation is for another replica to judge.
var ErrAside = decide.ErrAside

func invalid(field, problem string) error { return &FieldError{Field: field, Problem: problem} }

// unlessGone takes what was not found for no fault.
func unlessGone(err error) error {
	if errors.Is(err, models.ErrNotFound) {
		return nil
	}
	return err
}
