// Package destinationtest holds the contract test that every kind of destination passes.
// A kind's own package calls Run, which judges it by the sandbox's ledger.
package destinationtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// Kind is what the contract test must be told about a kind of destination.
type Kind struct {
	// Open returns a destination that calls the provider. For an API that the sandbox
	// does not speak, give Configure a handler that translates for it.
	Open func(*testing.T, *sandbox.Provider) destination.Configured
	// Payload asks for one effect of that many minor units. The sandbox holds the charge ch_1.
	Payload func(key string, amount int) string
	// Ledger returns the ids of the effects ever made, oldest first.
	Ledger func(*sandbox.Provider) []string
	// Undone reports whether the first effect is gone. It is asked only of a kind with the compensation "cancel".
	Undone func(*sandbox.Provider) bool
}

// Configure serves the provider and reads one destination's settings, a YAML mapping without
// its braces. In them ${URL} is the provider's address, and ${TOKEN} the sandbox's key.
func Configure(t *testing.T, provider http.Handler, settings string) destination.Configured {
	t.Helper()
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	parsed, err := config.Parse([]byte("destinations: {d: {"+settings+"}}"), func(name string) (string, bool) {
		value, set := map[string]string{"URL": server.URL, "TOKEN": sandbox.APIKey}[name]
		return value, set
	})
	require.NoError(t, err)
	return parsed.Destinations["d"]
}

// Run holds a kind to all that its contract promises, and to nothing that it does not.
func Run(t *testing.T, kind Kind) {
	t.Helper()
	opened := kind.Open(t, sandbox.New(time.Now))
	contract := opened.Contract()
	keys, lookup := contract.Retention > 0, contract.Lookup.Available
	_, cancels := opened.Compensator("cancel")
	for _, clause := range []struct {
		name    string
		applies bool
		test    func(*testing.T, trial)
	}{
		{"faults", true, eachFaultIsOneRequestAndIsReadForWhatItShows},
		{"a server error", true, aServerErrorMayFinishLateOnlyIfTheContractSaysSo},
		{"a bad payload", true, aPayloadWithAProblemIsNotSent},
		{"a credential in a reply", true, aSendKeepsNoEchoedCredential},
		{"the wire", true, everyCallTakesTheWire},
		{"the layout", true, theLayoutNamesTheAmountThatIsDescribed},
		{"a connection test", true, aConnectionTestWritesNothing},
		{"a resend", keys, aResendAfterALostReplyHasTheSameBytesAndOneEffect},
		{"a reused key", keys, anotherPayloadUnderTheSameKeyStaysOpen},
		{"a lost effect", lookup, aLookupFindsALostEffectOnAnyPageAndOnlyItsOwn},
		{"a duplicate", lookup, aLookupShowsADuplicate},
		{"an unreadable page", lookup, anUnreadablePageIsNeverAnEmptyList},
		{"a credential in a page", lookup, aLookupKeepsNoEchoedCredential},
		{"no lookup", !lookup, aLookupThatIsNotPromisedFails},
		{"cancel", cancels, cancelRemovesTheEffectEvenWhenItsReplyIsLost},
		{"a written payload", is[destination.PayloadWriter](opened), aWrittenPayloadAsksForThatPaymentAndAmount},
		{"a payment", is[destination.PaymentReader](opened), aPaymentIsReadWithoutAWrite},
		{"a period", is[destination.EffectLister](opened), aPeriodListsItsEffectsWithTheirKeys},
		{"an unsigned event", contract.Events, anUnsignedEventIsRefused},
	} {
		if !clause.applies {
			continue
		}
		t.Run(clause.name, func(t *testing.T) {
			t.Parallel()
			provider := sandbox.New(time.Now)
			provider.AddCharge(sandbox.Charge{ID: "ch_1"})
			clause.test(t, trial{kind.Open(t, provider), kind, t, provider})
		})
	}
}

func is[Ability any](configured destination.Configured) bool {
	_, able := configured.(Ability)
	return able
}

// trial is a destination in front of a sandbox of its own.
type trial struct {
	destination.Configured
	kind     Kind
	t        *testing.T
	provider *sandbox.Provider
}

func (tr trial) request(key string) destination.Request {
	return destination.Request{OperationKey: key, IdempotencyKey: strings.ToUpper(key), Payload: []byte(tr.kind.Payload(key, 30))}
}

func (tr trial) send(request destination.Request, faults ...sandbox.Fault) rules.Reply {
	return tr.sendTo(tr.Configured, request, faults...)
}

func (tr trial) sendTo(to destination.Destination, request destination.Request, faults ...sandbox.Fault) rules.Reply {
	tr.provider.FailNext(faults...)
	return to.Read(request, to.Send(tr.t.Context(), request), time.Now())
}

func (tr trial) lookup(request destination.Request) destination.Listing {
	tr.t.Helper()
	listing, err := tr.Lookup(tr.t.Context(), request, nil)
	require.NoError(tr.t, err)
	return listing
}

func (tr trial) effects() []string { return tr.kind.Ledger(tr.provider) }
