package inbox

import (
	"context"
	"time"
)

// lastEventGrain is how far the saved time may lag, so that a flood of events costs one write a minute.
const lastEventGrain = time.Minute

// NoteDelivery saves that a destination's provider has been heard from. Anyone can send an unsigned
// delivery, so that counts only if it named one of the inbox's payments.
func (i *Inbox) NoteDelivery(ctx context.Context, name string, receipt Receipt) error {
	if receipt == eventIgnored && !i.config.Destinations[name].Contract().Events {
		return nil
	}
	now := i.Now()
	return i.db.WithContext(ctx).Exec(`
		INSERT INTO last_events SELECT @name, @now WHERE NOT EXISTS (SELECT FROM last_events WHERE destination = @name AND at > @recent)
		ON CONFLICT (destination) DO UPDATE SET at = excluded.at`,
		map[string]any{"name": name, "now": now, "recent": now.Add(-lastEventGrain)}).Error
}

type lastEvent struct {
	Destination string
	At          time.Time
}
