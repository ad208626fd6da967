package inbox

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/models"
)

// Receipt says what became of a genuine event.
type Receipt string

const (
	eventStored   Receipt = "stored"
	eventRepeated Receipt = "repeated"
	eventIgnored  Receipt = "ignored"
)

// ReceiveEvent verifies a provider's event, and stores it together with the job that takes it to
// its operation. It calls no provider and waits for no operation. A delivery that is not genuine is
// a *FieldError, and a destination that takes no events is models.ErrNotFound.
func (i *Inbox) ReceiveEvent(ctx context.Context, name string, header http.Header, body []byte) (Receipt, error) {
	// Other settings may hold another secret. A provider delivers again what it was not thanked for.
	if i.StandsAsideFor(name) {
		return "", ErrAside
	}
	reader, now := decide.EventReaderOf(i.config.Destinations[name]), i.Now()
	if reader == nil {
		return "", models.ErrNotFound
	}
	opened, err := reader.OpenEvent(header, body, now)
	if errors.Is(err, destination.ErrIrrelevantEvent) {
		return eventIgnored, nil
	} else if err != nil {
		return "", err
	}
	event := models.ProviderEvent{
		ID: models.NewID(), Destination: name, EventID: opened.ID, Type: opened.Type, Account: opened.Account,
		ProviderID: opened.ProviderID, Reference: opened.Reference, Payments: opened.Payments, ReceivedAt: now, Bytes: opened.Raw,
	}
	receipt := eventRepeated
	err = i.store.Transact(ctx, func(t Tables) error {
		if isNew, err := t.KeepEvent(event); !isNew || err != nil {
			return err
		}
		receipt = eventStored
		// Not in the destination's lane, where it would wait behind slow calls.
		return t.Write(decide.Writes{Jobs: []jobs.Planned{{Args: jobs.RouteEvent{Event: event.ID}, Lane: jobs.DefaultLane, At: now}}})
	})
	return receipt, err
}

// PruneEvents deletes the providers' events that no operation matched in time.
func (i *Inbox) PruneEvents(ctx context.Context) error {
	return models.PruneUnmatchedEvents(i.db.WithContext(ctx), i.Now().Add(-i.config.KeepUnmatchedEvents))
}

// RouteEvent finds the operations that exist by now. One that appears later finds the event itself.
func (i *Inbox) RouteEvent(ctx context.Context, job jobs.RouteEvent) error {
	t := i.store.Outside(ctx)
	event, err := t.WaitingEvent(job.Event)
	if err != nil {
		return unlessGone(err)
	}
	hearers := i.HearersOf(event.Destination)
	if len(hearers) == 0 {
		return nil
	}
	for _, name := range hearers {
		if err := t.AwaitMatchers(name, event); err != nil {
			return err
		}
	}
	named, err := i.operationsNamedBy(t, event)
	if err != nil {
		return err
	}
	if err := i.editEach(ctx, named, func(*change) error { return nil }); err != nil {
		return err
	}
	if _, err := t.WaitingEvent(event.ID); err != nil {
		return unlessGone(err)
	}
	onPayment, err := t.Identified(models.ByPayment, event.Payments, "")
	if err != nil {
		return err
	}
	neighbours, unsure, err := i.wantingHint(ctx, event, slices.DeleteFunc(onPayment, func(o models.Operation) bool { return o.ClosedAt != nil }))
	if err == nil && unsure {
		err = i.plan(ctx, job, jobs.DefaultLane, event.ReceivedAt.Add(decide.ReadsEndWithin))
	}
	if err != nil {
		return err
	}
	return i.editEach(ctx, append(named, heardBy(hearers, neighbours)...), func(c *change) error {
		_, err := c.tables.WaitingEvent(event.ID)
		if err == nil {
			c.HintAt(event, slices.Contains(named, c.ID))
		}
		return unlessGone(err)
	})
}

// wantingHint returns those that must be told of an event on their payment now. Unsure is set if another may have to be later.
func (i *Inbox) wantingHint(ctx context.Context, event models.ProviderEvent, open []models.Operation) (wanting []models.Operation, unsure bool, err error) {
	if len(open) == 0 {
		return nil, false, nil
	}
	records, err := i.store.Outside(ctx).Records(open)
	for _, record := range records {
		hint := i.Open(record).Wants(event, i.Now())
		if unsure = unsure || hint == decide.HintLater; hint == decide.HintNow {
			wanting = append(wanting, record.Operation)
		}
	}
	return wanting, unsure, err
}

// operationsNamedBy returns the owner of the event's effect, or else those that have its reference.
func (i *Inbox) operationsNamedBy(t Tables, event models.ProviderEvent) ([]uuid.UUID, error) {
	hearers := i.HearersOf(event.Destination)
	ties, err := t.Effects(hearers, []string{event.ProviderID})
	if owner, owned := i.OwnerOfEffectIn(event, ties); owned {
		return []uuid.UUID{owner}, nil
	}
	if err != nil || event.Reference == "" {
		return nil, err
	}
	if decide.EventReaderOf(i.config.Destinations[event.Destination]).MarksWithKey() {
		operations, err := t.OperationsByKeys([]string{event.Reference})
		return heardBy(hearers, operations), err
	}
	namesakes, err := t.Namesakes([]string{event.Reference})
	operations := make([]models.Operation, len(namesakes))
	for index, namesake := range namesakes {
		operations[index] = namesake.Operation
	}
	return heardBy(hearers, operations), err
}

// heardBy leaves out compensations that a part of the destination carries out, which get no events.
func heardBy(hearers []string, operations []models.Operation) (ids []uuid.UUID) {
	for _, operation := range operations {
		if slices.Contains(hearers, operation.Destination) && operation.Compensator == "" {
			ids = append(ids, operation.ID)
		}
	}
	return ids
}
