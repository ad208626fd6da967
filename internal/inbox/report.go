package inbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Report takes in an operation with its attempts, or adds those that are new to the one that has its key.
func (i *Inbox) Report(ctx context.Context, token models.Token, report Report) (result *Case, created bool, err error) {
	arrived, err := i.arriveWith(token, report, models.OriginReport)
	if err != nil {
		return nil, false, err
	}
	if err := i.followDescription(ctx, arrived); err != nil {
		return nil, false, err
	}
	made, err := i.admit(ctx, arrived)
	if made != nil {
		result = made.Case
	}
	if arrived.created {
		result, err = i.linkEarlierFailures(ctx, token, result)
	}
	return result, arrived.created, err
}

// followDescription keeps a report a replay after its operation has been given another destination.
func (i *Inbox) followDescription(ctx context.Context, arrived *arrival) error {
	if _, configured := i.config.Destinations[arrived.Destination]; configured {
		return nil
	}
	known, err := models.OperationByKey(i.db.WithContext(ctx), arrived.Key)
	if errors.Is(err, models.ErrNotFound) || err == nil && known.Destination == arrived.Destination {
		return nil
	} else if err != nil {
		return err
	}
	seen, err := i.View(ctx, known.ID, rules.Actor{})
	if err == nil && slices.ContainsFunc(seen.History().Decisions, func(d rules.Decision) bool {
		return d.Kind == rules.DecidedDescribed && d.ArrivedFor == arrived.Destination
	}) {
		arrived.Destination = known.Destination
	}
	return err
}

// NoteUnreadable tells the operation with this key, if the token sees one, that a report of it is in the quarantine.
func (i *Inbox) NoteUnreadable(ctx context.Context, token models.Token, key string, report uuid.UUID) error {
	known, err := i.FindWith(ctx, token, key)
	if _, noKey := errors.AsType[*FieldError](err); noKey || errors.Is(err, models.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = i.edit(ctx, known.ID, agent{Token: token.Name}, always(func(c *change) { c.NoteUnreadable(report) }))
	// The next send or claim finds the report for itself.
	if errors.Is(err, ErrAside) {
		return nil
	}
	return err
}

// NoteResubmitted records that a report passed through a person's hands.
func (i *Inbox) NoteResubmitted(ctx context.Context, id uuid.UUID, by rules.Actor, arrived time.Time) error {
	_, err := i.edit(ctx, id, person(by), always(func(c *change) { c.NoteResubmitted(arrived) }))
	return err
}

// Heartbeat notes that a workflow runs, although it has no work. It returns models.ErrNotFound for
// one that is not configured, so that a misspelt name does not pass for a sign of life.
func (i *Inbox) Heartbeat(ctx context.Context, workflow string) error {
	switch configured, ok := i.config.Workflows[workflow]; {
	case !ok:
		return models.ErrNotFound
	case configured.ExpectWorkEvery == 0:
		return nil
	}
	return i.db.WithContext(ctx).Create(&models.SignOfLife{Workflow: workflow, At: i.Now()}).Error
}

func (i *Inbox) arriveWith(token models.Token, report Report, origin models.Origin) (*arrival, error) {
	checked, news, err := decide.ArriveWith(token, report, origin, i.Now())
	record := func(c *change, conflict decide.Conflict) error { return c.RecordReport(report, checked, conflict) }
	return &arrival{Arrival: checked, news: news, whenNew: func(c *change) error { return record(c, "") }, whenKnown: record}, err
}
