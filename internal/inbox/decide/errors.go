package decide

import (
	"errors"
	"fmt"

	"recovery-inbox/internal/platform/input"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// FieldError names a part of the input that cannot be honoured. Nothing was changed.
type FieldError = input.FieldError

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

var (
	// ErrReportOnly is returned when a report-only token asks for a send.
	ErrReportOnly = errors.New("this token may only report")
	// ErrNotPermitted is returned when a token is limited to other destinations. Nothing was changed.
	ErrNotPermitted = errors.New("this token may not use this destination")
	// ErrKeyTaken is a conflict with an operation that the token may not see. Nothing was changed.
	ErrKeyTaken = errors.New("this key is in use outside the token's destinations")
)

// ErrAside says that nothing was changed, because the operation is for another replica to judge.
var ErrAside = jobs.ErrElsewhere

// ErrNoNews ends a look that has changed nothing.
var ErrNoNews = errors.New("the look showed nothing new")

func (c *Case) refuse(obstacle rules.Obstacle, reason rules.Reason) error {
	return &RefusedError{Case: c, Permission: rules.Permission{Obstacle: obstacle, Reason: reason}}
}
