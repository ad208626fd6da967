package destinationtest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/trial/sandbox"
)

func aLookupFindsALostEffectOnAnyPageAndOnlyItsOwn(t *testing.T, tr trial) {
	const count = 105
	for i := range count {
		tr.send(tr.request(fmt.Sprint("op-", i)), sandbox.DropReply())
	}
	for _, i := range []int{0, count - 1} {
		request := tr.request(fmt.Sprint("op-", i))
		description, err := tr.Describe(request)
		require.NoError(t, err)

		listing := tr.lookup(request)

		require.Len(t, listing.Own, 1)
		assert.Equal(t, tr.effects()[i], listing.Own[0].ID)
		assert.Equal(t, description.Reference, listing.Reference)
		assert.Empty(t, listing.Unmarked)
	}
	assert.Empty(t, tr.lookup(tr.request("never-sent")).Own)

	before := len(tr.provider.Lookups())
	tr.lookup(tr.request("op-0"))
	pages := len(tr.provider.Lookups()) - before
	tr.provider.FailNextLookups(append(make([]sandbox.Fault, pages-1), sandbox.Unavailable())...)
	listing, err := tr.Lookup(t.Context(), tr.request("op-0"), nil)
	require.Error(t, err, "the last page failed")
	assert.False(t, listing.ListedPayment)
	assert.NotEmpty(t, listing.Raw)
}

func aLookupShowsADuplicate(t *testing.T, tr trial) {
	tr.provider.IgnoreIdempotencyKeys()
	tr.send(tr.request("op"))
	tr.send(tr.request("op"))
	assert.Len(t, tr.lookup(tr.request("op")).Own, 2)
}

func anUnreadablePageIsNeverAnEmptyList(t *testing.T, tr trial) {
	for _, fault := range []sandbox.Fault{
		sandbox.DropRequest(), sandbox.Unauthorized(), sandbox.BadGateway(), sandbox.RawReply(404, "{}"), sandbox.ProxyPage(404),
		sandbox.ErrorInSuccess("busy"),
		sandbox.RawReply(200, ""), sandbox.RawReply(200, "{}"), sandbox.RawReply(200, `{"data":null,"has_more":false}`),
		sandbox.RawReply(200, `{"has_more":false,"data":[]`), sandbox.RawReply(200, `{"data":[],"has_more":true}`),
		sandbox.RawReply(200, `{"data":[7],"has_more":false}`), sandbox.RawReply(200, `{"data":[{}],"has_more":false}`),
	} {
		tr.provider.FailNextLookups(fault)
		listing, err := tr.Lookup(t.Context(), tr.request("op"), nil)
		assert.True(t, err != nil || listing.Inconclusive, fault.String())
	}
}

func aLookupKeepsNoEchoedCredential(t *testing.T, tr trial) {
	tr.provider.FailNextLookups(echoOfTheKey())

	listing, err := tr.Lookup(t.Context(), tr.request("op"), nil)

	require.ErrorContains(t, err, "bad key")
	assert.NotContains(t, fmt.Sprint(string(listing.Raw), err), sandbox.APIKey)
}

func aLookupThatIsNotPromisedFails(t *testing.T, tr trial) {
	_, err := tr.Lookup(t.Context(), tr.request("op"), nil)

	require.ErrorIs(t, err, destination.ErrNoLookup)
	assert.Empty(t, tr.provider.Requests())
}
