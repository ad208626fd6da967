package stripe_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

func TestALookupSortsOwnRefundsFromLookalikes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	const small, callersMark = `{"payment_intent":"pi_1","amount":1}`, `{"charge":"ch_1","amount":1,"metadata":{"operation_key":"theirs"}}`
	own := f.send(toSend("op", small)).Effect.ID
	f.send(toSend("another-operation", small))
	f.send(reported("failed", small), sandbox.FailedEffect("declined"))
	byHand := f.send(reported("by-hand", small)).Effect.ID
	marked := f.send(reported("marked", callersMark)).Effect.ID

	listing := f.lookup(toSend("op", small))
	assert.Equal(t, []string{own}, ids(listing.Own))
	assert.Equal(t, []string{byHand}, ids(listing.Unmarked))
	assert.True(t, listing.ListedPayment)
	assert.Equal(t, &destination.Payment{IDs: []string{"ch_1", "pi_1"}, Currency: "EUR"}, listing.Payment)

	listing = f.lookup(reported("marked", callersMark))
	assert.Equal(t, "marked", listing.Reference)
	assert.Empty(t, listing.Own)
	assert.ElementsMatch(t, []string{byHand, marked}, ids(listing.Unmarked))

	listing = f.lookup(reported("by-hand", small), byHand)
	assert.Equal(t, []string{byHand}, ids(listing.Own))
	assert.Empty(t, listing.Unmarked)
}

func TestKnownRefundsThatTheListLacksAreRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	id := f.send(toSend("op", partial)).Effect.ID
	f.provider.LagLookups(time.Hour)
	assert.Equal(t, []string{id}, ids(f.lookup(toSend("op", partial), "re_gone", id, "").Own))

	listing, err := f.Lookup(t.Context(), toSend("op", `{"charge":"ch_unknown","amount":3000}`), []string{id})
	require.Error(t, err)
	assert.False(t, listing.ListedPayment)
	require.Len(t, listing.Own, 1)
	assert.Equal(t, []string{"payment"}, listing.Own[0].Differs)

	f.provider.FailNextLookups(sandbox.Fault{}, sandbox.Unavailable())
	_, err = f.Lookup(t.Context(), toSend("op", partial), []string{id})
	require.Error(t, err)
}

func TestAPaymentReadsTheSameByEitherID(t *testing.T) {
	t.Parallel()
	reader, isReader := newFixture(t, "").Destination.(destination.PaymentReader)
	require.True(t, isReader)
	for _, payload := range []string{partial, `{"payment_intent":"pi_1"}`} {
		payment, err := reader.ReadPayment(t.Context(), toSend("op", payload))
		require.NoError(t, err)
		assert.Equal(t, destination.Payment{IDs: []string{"ch_1", "pi_1"}, Currency: "EUR", Funds: &destination.Funds{Paid: 10000, Left: 10000}}, payment)
	}
	_, err := reader.ReadPayment(t.Context(), toSend("op", `{"charge":"ch_unknown"}`))
	require.Error(t, err)
	assert.Equal(t, "https://dashboard.stripe.com/acct_1/test/payments/ch_1", reader.(destination.PaymentLinker).PaymentURL("acct_1", "ch_1"))
}

func TestACancellationIsFoundByReadingTheRefund(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	id := f.send(toSend("op", partial), sandbox.RequireAction()).Effect.ID
	followup, err := f.Compensate("cancel", destination.Subject{ProviderID: id})
	require.NoError(t, err)
	f.Destination, _ = f.Compensator("cancel")
	request := toSend("undo", string(followup.Payload))
	assert.True(t, f.Contract().Lookup.Reliable)
	assert.Equal(t, id, f.describe(request).Reference)
	assert.Empty(t, f.lookup(request).Own)

	f.send(request, sandbox.DropReply())

	listing := f.lookup(request)
	assert.Equal(t, id, listing.Reference)
	assert.Equal(t, []rules.Effect{{Status: rules.EffectApplied, ProviderStatus: "canceled"}}, listing.Own)
}

func TestAListOfAnotherPaymentsRefundsIsAFailedRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	others := sandbox.RawReply(200, `{"has_more":false,"data":[{"id":"re_2","status":"succeeded","amount":3000,"charge":"ch_2","payment_intent":null}]}`)
	for payment, payload := range map[string]string{"ch_1": partial, "pi_1": `{"payment_intent":"pi_1","amount":3000}`} {
		f.provider.FailNextLookups(others, others)

		listing, err := f.Lookup(t.Context(), toSend("op", payload), nil)
		require.ErrorContains(t, err, "another payment")
		assert.Empty(t, listing.Unmarked)
		assert.Nil(t, listing.Payment, "the two payments must not be taken for one")
		_, _, err = f.Destination.(destination.EffectLister).ListEffects(t.Context(), destination.EffectQuery{Payment: payment})
		require.ErrorContains(t, err, "another payment")
	}
}

func TestTheReleasedRestOfACaptureIsNoLookalikeIfTheBalanceShowsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	byHand := func(category string) string {
		refund, err := f.provider.RefundByHand("ch_1", 3000)
		require.NoError(t, err)
		require.NoError(t, f.provider.SetRefundDetails(refund.ID, sandbox.RefundDetails{BalanceCategory: category}))
		return refund.ID
	}
	released, paid := byHand("partial_capture_reversal"), byHand("refund")
	assert.Equal(t, []string{paid}, ids(f.lookup(toSend("op", partial)).Unmarked))

	f.provider.FailNextLookups(sandbox.Fault{}, sandbox.Unavailable())
	_, err := f.Lookup(t.Context(), toSend("op", partial), nil)
	require.Error(t, err)

	f.provider.FailNextLookups(sandbox.Fault{}, sandbox.LacksPermission("rak_balance_read"))
	assert.Equal(t, []string{paid, released}, ids(f.lookup(toSend("op", partial)).Unmarked))
	before := len(f.provider.Lookups())
	f.lookup(toSend("op", partial))
	assert.Len(t, f.provider.Lookups(), before+1, "a refused read is not made again")

	f.Destination.(destination.Configured).TestConnection(t.Context())
	assert.Equal(t, []string{paid}, ids(f.lookup(toSend("op", partial)).Unmarked))
}

func TestTheConnectionTestNamesEachPermissionThatTheKeyLacks(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	for path, want := range map[string]destination.Reach{
		"/v1/refunds": destination.ReachFailed, "/v1/charges": destination.ReachFailed,
		"/v1/payment_intents": destination.ReachFailed, "/v1/balance_transactions": destination.ReachRead,
	} {
		f.provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
			if request.Path == path {
				return sandbox.LacksPermission("rak_something_read")
			}
			return sandbox.Fault{}
		})

		connection := f.Destination.(destination.Configured).TestConnection(t.Context())

		assert.Equal(t, want, connection.Reach, path)
		assert.Contains(t, connection.Saw, "Having the 'rak_something_read' permission would allow this request to continue.")
	}
}
