package sandbox_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"

	"recovery-inbox/internal/trial/sandbox"
)

func TestAHangingRequestHoldsItsKey(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	hang := f.HangNextRequest()
	done := f.refundInBackground(t.Context(), "key")
	<-hang.Arrived()

	_, err := f.refund("key", 3000)
	requireRefusal(t, err, http.StatusConflict, stripe.ErrorCodeIdempotencyKeyInUse)
	require.Empty(t, f.Refunds())

	hang.Release()
	require.NoError(t, <-done)
	require.Equal(t, f.Refunds()[0].ID, f.mustRefund("key", 3000).ID)
}

func TestAClientThatLeavesAHangingRequestChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	hang := f.HangNextRequest()
	ctx, leave := context.WithCancel(t.Context())
	done := f.refundInBackground(ctx, "key")
	<-hang.Arrived()

	leave()
	<-hang.Ended()

	require.Error(t, <-done)
	require.Empty(t, f.Refunds())
	f.mustRefund("key", 3000)
}

func TestAHangingReplyHidesARefund(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	hang := f.HangNextReply()
	done := f.refundInBackground(t.Context(), "key")
	<-hang.Arrived()

	require.Len(t, f.Refunds(), 1)
	require.Empty(t, done)

	hang.Release()
	require.NoError(t, <-done)
}

func TestALateRequestDuplicatesOnlyUnderAnotherKey(t *testing.T) {
	t.Parallel()
	for retryKey, refunds := range map[string]int{"key": 1, "fresh key": 2} {
		f := newFixture(t)
		late := f.DelayNextRequest()
		_, err := f.refund("key", 3000)
		require.Error(t, err)
		require.Empty(t, f.Refunds())
		f.mustRefund(retryKey, 3000)

		require.Equal(t, 1, late.Land())

		require.Len(t, f.Refunds(), refunds)
		require.Zero(t, late.Land())
	}
}

func TestAStoredErrorCanFinishLate(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	late := sandbox.NewLate()
	f.FailNext(sandbox.StoredErrorFinishingLate(late))
	require.Equal(t, "false", f.post("/v1/refunds", "key", refundForm).header.Get("Stripe-Should-Retry"))
	require.Empty(t, f.Refunds())

	late.Land()

	require.Equal(t, http.StatusInternalServerError, f.post("/v1/refunds", "key", refundForm).status)
	require.Len(t, f.Refunds(), 1)
	require.Contains(t, string(f.Events()[0].Body), `"idempotency_key":"key"`)
}

func TestTheObserverRunsBetweenTheEffectAndTheReply(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	seen := make(chan string)
	resume := make(chan struct{})
	f.OnApplied(func(request sandbox.Request, id string) {
		seen <- request.IdempotencyKey + " " + id
		<-resume
	})
	done := f.refundInBackground(t.Context(), "key")

	observed := <-seen
	require.Equal(t, "key "+f.Refunds()[0].ID, observed)
	require.Empty(t, done)
	close(resume)
	require.NoError(t, <-done)

	// This would block if a replay were observed.
	f.mustRefund("key", 3000)
}
