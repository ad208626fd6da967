package destination

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
)

func TestOnlyOneLongLookupOfADestinationGoesOnAtATime(t *testing.T) {
	t.Parallel()
	holding := func(wire *Wire, bytes int) *Tally {
		tally := wire.Tally()
		require.NoError(t, tally.Count(Listing{Own: make([]rules.Effect, 1)}, bytes))
		return tally
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	wire := NewWire(time.Minute, Secrets{})
	first := holding(wire, usuallyHeld+1)
	require.NoError(t, first.GoOn(t.Context()))

	require.Error(t, holding(wire, usuallyHeld+1).GoOn(over))
	require.NoError(t, holding(wire, usuallyHeld).GoOn(over))
	require.NoError(t, holding(NewWire(time.Minute, Secrets{}), usuallyHeld+1).GoOn(t.Context()))

	first.End()
	require.NoError(t, holding(wire, usuallyHeld+1).GoOn(t.Context()))
}
