// Package destinationtest holds the contract test that every kind of destination passes.
// A kind's own package calls Run, which judges it by the sandbox's ledger.
package destinationtest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

// Kind is what the contract test must be told about a kind of destination: what its provider documents, never what its code does.
type Kind struct {
	// API is the one that the sandbox speaks. The default is Stripe's, which comes with the record API.
	API sandbox.API
	// AnswersPending is set where even a healthy send is answered before its effect has finished.
	AnswersPending bool
	// ReadsAs holds, by a fault's name, how its reply is read where that is not the usual way.
	ReadsAs map[string]string
	// IgnoresParameters is set where a key's first answer may be replayed for another payload.
	IgnoresParameters bool
	// HidesDisputes is set where a payment does not say that it is disputed.
	HidesDisputes bool
	// UsesTokens is set where calls need an OAuth token.
	UsesTokens bool
	// Crowd is how many effects on one payment fill more than a page, or else the most that one takes. The default is 105.
	Crowd int
	// BrokenPages are bodies in the shape of the provider's lookup that must not pass for an empty list.
	// In them PAYMENT and ORDER stand for the payment's two ids.
	BrokenPages []string
	// Decimals holds those of some currencies.
	Decimals map[string]int

	// The rest is for a kind whose effects are not refunds.

	// Open returns a destination that calls the provider.
	Open func(*testing.T, *sandbox.Provider) destination.Configured
	// Payload asks for one effect of that many minor units.
	Payload func(key string, amount int) string
	// Ledger returns the ids of the effects ever made, oldest first.
	Ledger func(*sandbox.Provider) []string
	// Undone reports whether the first effect is gone. It is asked only of a kind with the compensation "cancel".
	Undone func(*sandbox.Provider) bool
}

// Configure serves the provider and reads one destination's settings, a YAML mapping without
// its braces. In them ${URL} is the provider's address, and ${TOKEN} the key of sandbox.New.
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
	opened := Start(t, kind).Configured
	contract, refunds := opened.Contract(), kind.Ledger == nil
	keys, lookup, events := contract.Retention > 0, contract.Lookup.Available, contract.Events || contract.Hints
	lists := is[destination.EffectLister](opened)
	_, cancels := opened.Compensator("cancel")
	for _, clause := range []struct {
		name    string
		applies bool
		test    func(*testing.T, Trial)
	}{
		{"faults", true, eachFaultIsOneRequestAndIsReadForWhatItShows},
		{"a server error", true, aServerErrorMayFinishLateOnlyIfTheContractSaysSo},
		{"a bad payload", true, aPayloadWithAProblemIsNotSent},
		{"a credential in a reply", true, aSendKeepsNoEchoedCredential},
		{"the wire", true, everyCallTakesTheWire},
		{"the layout", true, theLayoutNamesTheAmountThatIsDescribed},
		{"decimals", refunds, anAmountArrivesAsItWasMeant},
		{"a connection test", true, aConnectionTestWritesNothing},
		{"a resend", keys, aResendAfterALostReplyHasTheSameBytesAndOneEffect},
		{"a running key", keys, aResendDuringTheFirstCallStaysOpen},
		{"a reused key", keys, anotherPayloadUnderTheSameKeyIsNeverTakenAsDone},
		{"a lost effect", lookup, aLookupFindsALostEffectOnAnyPageAndOnlyItsOwn},
		{"a duplicate", lookup, aLookupShowsADuplicate},
		{"a refund by hand", lookup && refunds, aLookupShowsARefundMadeByHand},
		{"an unknown payment", lookup && refunds, anUnknownPaymentIsNoEmptyList},
		{"an unreadable page", lookup, anUnreadablePageIsNeverAnEmptyList},
		{"a credential in a page", lookup, aLookupKeepsNoEchoedCredential},
		{"no lookup", !lookup, aLookupThatIsNotPromisedFails},
		{"cancel", cancels, cancelRemovesTheEffectEvenWhenItsReplyIsLost},
		{"a written payload", is[destination.PayloadWriter](opened), aWrittenPayloadAsksForThatPaymentAndAmount},
		{"a payment", is[destination.PaymentReader](opened), aPaymentIsReadWithoutAWrite},
		{"a payment's money", is[destination.PaymentReader](opened), aPaymentShowsWhatWasCapturedAndWhatIsLeft},
		{"a pasted payment", refunds, aPastedPaymentCanBeRefunded},
		{"a period", lists, aPeriodListsItsEffectsWithTheirKeys},
		{"a long period", lists, aPeriodIsListedToItsLastPage},
		{"a recent period", lists, aListThatLagsIsNeverTakenForWhole},
		{"signed events", events, signedEventsShowTheEffectOrPointAtItsPayment},
		{"forged events", events, aChangedEventIsRefused},
		{"unsigned events", events, anUnsignedEventIsAtMostAReasonToLook},
		{"events in an outage", events, aGenuineEventIsNotRefusedWhileTheProviderIsDown},
		{"a late failure", lookup || events, aLateFailureShowsInEveryWayThatIsPromised},
		{"an expired token", kind.UsesTokens, anExpiredTokenIsRenewedUnseen},
		{"a revoked client", kind.UsesTokens, aRevokedClientMakesNoEffect},
		{"an issuer that is down", kind.UsesTokens, withoutATokenNothingIsSent},
		{"a token in a reply", kind.UsesTokens, noEvidenceHoldsAToken},
	} {
		if !clause.applies {
			continue
		}
		t.Run(clause.name, func(t *testing.T) {
			t.Parallel()
			clause.test(t, Start(t, kind))
		})
	}
}

func is[Ability any](configured destination.Configured) bool {
	_, able := configured.(Ability)
	return able
}

// Trial is a destination in front of a sandbox of its own, which holds one large payment.
type Trial struct {
	destination.Configured
	Provider *sandbox.Provider
	Charge   sandbox.Charge

	kind    Kind
	t       *testing.T
	skipped *atomic.Int64
}

// Start begins a trial. A kind's tests use it for what only their provider does.
func Start(t *testing.T, kind Kind) Trial {
	t.Helper()
	tr := Trial{kind: kind, t: t, skipped: new(atomic.Int64)}
	tr.Provider = sandbox.NewSpeaking(cmp.Or(kind.API, sandbox.Stripe), tr.now)
	tr.Charge = tr.Provider.AddCharge(sandbox.Charge{Amount: 1_000_000})
	if kind.Open != nil {
		tr.Configured = kind.Open(t, tr.Provider)
	} else {
		tr.Configured = Configure(t, tr.Provider, tr.Provider.Settings("${URL}"))
	}
	return tr
}

func (tr Trial) now() time.Time { return time.Now().Add(time.Duration(tr.skipped.Load())) }

func (tr Trial) skip(d time.Duration) { tr.skipped.Add(int64(d)) }

// Request is the first call of an operation for that many minor units. Its key has characters that not every provider takes.
func (tr Trial) Request(name string, amount int) destination.Request {
	key := "order/7:" + name
	payload := tr.Provider.Payload(tr.Charge, int64(amount))
	if tr.kind.Payload != nil {
		payload = []byte(tr.kind.Payload(key, amount))
	}
	return destination.Request{OperationKey: key, IdempotencyKey: uuid.NewSHA1(uuid.Nil, []byte(key)).String(), Payload: payload, FirstCall: true}
}

func (tr Trial) request(name string) destination.Request { return tr.Request(name, 30) }

// Try sends the request into the fault, if one is given, and reads the reply.
func (tr Trial) Try(request destination.Request, faults ...sandbox.Fault) rules.Reply {
	return tr.sendTo(tr.Configured, request, faults...)
}

func (tr Trial) sendTo(to destination.Destination, request destination.Request, faults ...sandbox.Fault) rules.Reply {
	tr.Provider.FailNext(faults...)
	return to.Read(request, to.Send(tr.t.Context(), request), tr.now())
}

// Look makes a lookup that must work.
func (tr Trial) Look(request destination.Request, known ...string) destination.Listing {
	tr.t.Helper()
	listing, err := tr.Lookup(tr.t.Context(), request, known)
	require.NoError(tr.t, err)
	return listing
}

func (tr Trial) effects() (ids []string) {
	if tr.kind.Ledger != nil {
		return tr.kind.Ledger(tr.Provider)
	}
	for _, refund := range tr.Provider.Refunds() {
		ids = append(ids, refund.ID)
	}
	return ids
}

func (tr Trial) undone() bool {
	if tr.kind.Undone != nil {
		return tr.kind.Undone(tr.Provider)
	}
	return tr.Provider.Refunds()[0].Status == sandbox.RefundCanceled
}

func (tr Trial) fail(id string) {
	if tr.kind.Ledger != nil {
		require.NoError(tr.t, tr.Provider.SetRecordState(id, sandbox.RecordRejected))
	} else {
		require.NoError(tr.t, tr.Provider.FailRefund(id, "declined"))
	}
}
