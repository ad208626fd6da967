package inbox

import (
	"errors"
	"fmt"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// FieldError names a part of the input that cannot be honoured. Nothing was changed.
type FieldError = destination.FieldError

// ErrWrongRole refuses an action that is about no single operation, such as a pause.
var ErrWrongRole = errors.New("your role does not allow this")

// RefusedError says that the rules do not allow an action. Nothing was sent.
type RefusedError struct {
	Case       *Case
	Permission rules.Permission
	// Checked is set when the provider was read first. That check has been kept.
	Checked bool
}

func (e *RefusedError) Error() string { return e.Case.Because(e.Permission.Reason) }

// StaleError says that the operation has changed since the person saw it. Nothing was changed or sent.
type StaleError struct {
	Case *Case
	// Seen is the last event that the person saw, and Meanwhile the newest of those since, newest first.
	Seen      rules.Seq
	Meanwhile []models.Event
	// Permission is the rules' answer to the same action now.
	Permission rules.Permission
}

func (e *StaleError) Error() string { return "the operation has changed since it was shown" }

// Conflict names the field in which a repeat of a key departs from its operation. It is empty for a replay.
type Conflict string

const (
	otherDestination Conflict = "destination"
	otherAccount     Conflict = "account"
	otherPayload     Conflict = "payload"
	otherCurrency    Conflict = "currency"
)

// ConflictError says that a key came back with another payload or destination. The saved one stays.
type ConflictError struct {
	Case  *Case
	Field Conflict
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("This key is already in use with another %s, which stays as it was saved. "+
		"Send the same request again, or use a new key only if this is a different action.", e.Field)
}

func invalid(field, problem string) error { return &FieldError{Field: field, Problem: problem} }

func isRefused(err error) bool {
	_, refused := errors.AsType[*RefusedError](err)
	return refused
}

// WorthRepeating reports whether an action was turned away only for the moment, or only by this replica.
func WorthRepeating(err error) bool {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Permission.Obstacle == rules.Throttled || refused.Case.isUnjudged()
	}
	if stale, ok := errors.AsType[*StaleError](err); ok {
		return stale.Case.isUnjudged()
	}
	return errors.Is(err, ErrAside)
}

func isStale(err error) bool {
	_, stale := errors.AsType[*StaleError](err)
	return stale
}
