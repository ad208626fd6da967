package stripe_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/destinationtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	connected = `kind: stripe, url: "${URL}", api_key: "${TOKEN}"`
	partial   = `{"charge":"ch_1","amount":3000}`
)

// fixture is a Stripe destination in front of a sandbox that holds ch_1, of EUR 100.00.
type fixture struct {
	destination.Destination
	t        *testing.T
	provider *sandbox.Provider
}

func newFixture(t *testing.T, settings string) fixture {
	t.Helper()
	provider := sandbox.New(time.Now)
	provider.AddCharge(sandbox.Charge{ID: "ch_1", PaymentIntent: "pi_1", Amount: 10000, Currency: "eur"})
	return fixture{destinationtest.Configure(t, provider, connected+", "+settings), t, provider}
}

func toSend(key, payload string) destination.Request {
	return destination.Request{OperationKey: key, IdempotencyKey: key, Payload: []byte(payload)}
}

func reported(key, payload string) destination.Request {
	request := toSend(key, payload)
	request.Reported = true
	return request
}

func (f fixture) send(request destination.Request, faults ...sandbox.Fault) rules.Reply {
	f.provider.FailNext(faults...)
	return f.Read(request, f.Send(f.t.Context(), request), time.Now())
}

func (f fixture) describe(request destination.Request) destination.Asked {
	f.t.Helper()
	description, err := f.Describe(request)
	require.NoError(f.t, err)
	return description
}

func (f fixture) lookup(request destination.Request, known ...string) destination.Listing {
	f.t.Helper()
	listing, err := f.Lookup(f.t.Context(), request, known)
	require.NoError(f.t, err)
	return listing
}

func ids(effects []rules.Effect) (found []string) {
	for _, effect := range effects {
		found = append(found, effect.ID)
	}
	return found
}
