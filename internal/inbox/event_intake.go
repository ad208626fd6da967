package inbox

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/destination"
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
	if i.standsAsideFor(name) {
		return "", ErrAside
	}
	reader, now := eventReaderOf(i.config.Destinations[name]), i.now()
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
		ProviderID: opened.ProviderID, Reference: opened.Reference, Payments: opened.Payments, ReceivedAt: now,
	}
	receipt := eventRepeated
	err = i.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if isNew, err := models.KeepProviderEvent(tx, event, opened.Raw); !isNew || err != nil {
			return err
		}
		receipt = eventStored
		// Not in the destination's lane, where it would wait behind slow calls.
		return i.queue.Add(tx, jobs.RouteEvent{Event: event.ID}, jobs.DefaultLane, now)
	})
	return receipt, err
}

// PruneEvents deletes the providers' events that no operation matched in time.
func (i *Inbox) PruneEvents(ctx context.Context) error {
	return models.PruneUnmatchedEvents(i.db.WithContext(ctx), i.now().Add(-i.config.KeepUnmatchedEvents))
}

// routeEvent finds the operations that exist by now. One that appears later finds the event itself.
func (i *Inbox) routeEvent(ctx context.Context, job jobs.RouteEvent) error {
	db := i.db.WithContext(ctx)
	event, err := models.UnmatchedEvent(db, job.Event)
	if err != nil {
		return unlessGone(err)
	}
	reader := eventReaderOf(i.config.Destinations[event.Destination])
	if reader == nil {
		return nil
	}
	hearers := i.hearersOf(event.Destination)
	for _, name := range hearers {
		if err := models.AwaitMatchers(db, name, event); err != nil {
			return err
		}
	}
	named, err := i.operationsNamedBy(db, reader, event)
	if err != nil {
		return err
	}
	for _, id := range named {
		if _, err := i.refresh(ctx, id, agent{}); err != nil {
			return err
		}
	}
	if _, err := models.UnmatchedEvent(db, event.ID); err != nil {
		return unlessGone(err)
	}
	var neighbours []uuid.UUID
	err = atDestination(models.Relatives(db, uuid.Nil, models.ByPayment, event.Payments), hearers...).
		Where("closed_at IS NULL").Pluck("id", &neighbours).Error
	return cmp.Or(err,
		i.hintAt(ctx, named, event, "that may or may not be this operation's."),
		i.hintAt(ctx, neighbours, event, "on the same payment, which is not known to be this operation's."))
}

// operationsNamedBy returns the owner of the event's effect, or else those that have its reference.
func (i *Inbox) operationsNamedBy(db *gorm.DB, reader destination.EventReader, event models.ProviderEvent) (ids []uuid.UUID, err error) {
	owner, owned, err := i.ownerOfEffectIn(db, event)
	if owned {
		return []uuid.UUID{owner}, nil
	}
	if err != nil || event.Reference == "" {
		return nil, err
	}
	query := models.WithReference(db, event.Reference)
	if reader.MarksWithKey() {
		query = db.Model(&models.Operation{}).Where("key = ?", event.Reference)
	}
	err = atDestination(query, i.hearersOf(event.Destination)...).Pluck("id", &ids).Error
	return ids, err
}

// hintAt tells operations of an event that none could take for its own, so that a check shows what it means for each.
func (i *Inbox) hintAt(ctx context.Context, operations []uuid.UUID, event models.ProviderEvent, relation string) error {
	for _, id := range operations {
		_, err := i.edit(ctx, id, agent{}, func(c *change) error {
			if c.surroundings.Route.Account != event.Account {
				return nil
			}
			raw, err := models.ProviderEventBytes(c.tx, event.ID)
			if err == nil {
				c.hint(event, raw, c.Noun()+" "+cmp.Or(event.ProviderID, event.Reference)+" "+relation)
			}
			return unlessGone(err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// atDestination leaves out compensations that a part of the destination carries out, which get no events.
func atDestination(operations *gorm.DB, names ...string) *gorm.DB {
	return operations.Where("destination IN ? AND compensator = ''", names)
}

// unlessGone takes an event that was matched or pruned meanwhile for work done.
func unlessGone(err error) error {
	if errors.Is(err, models.ErrNotFound) {
		return nil
	}
	return err
}
