package inbox

import (
	"context"
	"slices"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// erasedDestination is the destination of an operation that has no payload to send, search by or compare with.
type erasedDestination struct {
	destination.Destination
	subject *Case
}

// erasedEventReader still hears events, since a late failure must reopen the operation.
type erasedEventReader struct {
	erasedDestination
	destination.EventReader
}

func (c *Case) withoutPayload(target destination.Destination) destination.Destination {
	if reader := eventReaderOf(target); reader != nil {
		return erasedEventReader{erasedDestination{target, c}, reader}
	}
	return erasedDestination{target, c}
}

func (erasedDestination) Send(context.Context, destination.Request) destination.Exchange {
	return destination.Exchange{Failure: models.ErrErased.Error()}
}

func (erasedDestination) Lookup(context.Context, destination.Request, []string) (destination.Listing, error) {
	return destination.Listing{}, models.ErrErased
}

// Describe keeps a late report from bringing back a reference that was erased.
func (d erasedDestination) Describe(request destination.Request) (destination.Description, error) {
	description, err := d.Destination.Describe(request)
	erased := models.ErasedReference(description.Reference)
	if slices.ContainsFunc(d.subject.Revisions, func(r models.Revision) bool { return r.Reference == erased }) {
		description.Reference = erased
	}
	return description, err
}

// ReadEvent takes the provider's word on a known effect. Nobody can tell whether
// a new one is what was asked for, so it stays pending until a person has looked.
func (r erasedEventReader) ReadEvent(request destination.Request, raw []byte) (rules.Effect, bool) {
	effect, shown := r.EventReader.ReadEvent(request, raw)
	effect.Differs = nil
	compared := slices.ContainsFunc(r.subject.Verdict.Effects, func(known rules.KnownEffect) bool {
		return known.ID == effect.ID && known.Status == rules.EffectApplied
	})
	if effect.Status == rules.EffectApplied && !compared {
		effect.Status, effect.ProviderStatus = rules.EffectPending, "reported as done, but not compared with the erased payload"
	}
	return effect, shown
}
