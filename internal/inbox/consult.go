package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// NoRoomError says that a destination's limits let nothing be asked before a time.
type NoRoomError struct{ Until time.Time }

func asNoRoom(err error) error {
	if until, waits := throttled(err); waits {
		return &NoRoomError{until}
	}
	return err
}

// Consult runs a job's reads that are about no operation, within the destination's limits, or returns a *NoRoomError.
func (i *Inbox) Consult(ctx context.Context, name string, read func(context.Context)) error {
	return i.consult(ctx, name, agent{}, read)
}

func (i *Inbox) consult(ctx context.Context, name string, by agent, read func(context.Context)) error {
	subject := i.Open(&models.Record{Operation: models.Operation{Destination: name, CreatedAt: i.Now()}})
	if _, err := i.loaderOf(ctx, i.store.Outside(ctx)).readStops(subject, models.Memory{}); err != nil {
		return err
	}
	_, err := i.Visiting(ctx, subject, by, 1, func(ctx context.Context) (*Case, error) {
		read(ctx)
		return subject, nil
	})
	return asNoRoom(err)
}

// Recheck is a job's Check, of an operation that is open or closed. It may return a *NoRoomError.
func (i *Inbox) Recheck(ctx context.Context, id uuid.UUID) (*Case, error) {
	seen, err := i.View(ctx, id, rules.Actor{})
	if err != nil {
		return nil, err
	}
	checked, err := i.check(ctx, seen, agent{})
	return checked, asNoRoom(err)
}

// throttled returns when to come back, if the error is a refusal that only needs waiting out.
func throttled(err error) (time.Time, bool) {
	refused, ok := errors.AsType[*RefusedError](err)
	if !ok || refused.Permission.Obstacle != rules.Throttled {
		return time.Time{}, false
	}
	return refused.Permission.From, true
}

func (*NoRoomError) Error() string { return "the destination's limits left no room for the request" }
