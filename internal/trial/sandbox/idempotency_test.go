package sandbox_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"

	"recovery-inbox/internal/trial/sandbox"
)

func TestARepeatGetsTheOldReply(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.post("/v1/refunds", "key", "charge=ch_1&amount=3000")
	require.NoError(t, f.SetRefundStatus(f.Refunds()[0].ID, sandbox.RefundFailed))

	repeat := f.post("/v1/refunds", "key", "amount=3000&charge=ch_1")

	require.Equal(t, first.body, repeat.body)
	require.Empty(t, first.header.Get("Idempotent-Replayed"))
	require.Equal(t, "true", repeat.header.Get("Idempotent-Replayed"))
	require.Len(t, f.Refunds(), 1)
}

func TestAKeyWithOtherParametersIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.mustRefund("key", 3000)

	_, err := f.refund("key", 3001)

	require.Equal(t, stripe.ErrorTypeIdempotency, requireRefusal(t, err, http.StatusBadRequest, "").Type)
}

func TestABusinessRefusalIsStored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	full := f.mustRefundByHand("ch_1", 0)
	_, err := f.refund("key", 3000)
	requireRefusal(t, err, http.StatusBadRequest, stripe.ErrorCodeChargeAlreadyRefunded)
	require.NoError(t, f.FailRefund(full.ID, ""))

	_, err = f.refund("key", 3000)

	requireRefusal(t, err, http.StatusBadRequest, stripe.ErrorCodeChargeAlreadyRefunded)
}

func TestAKeyIsForgottenADayAfterItsFirstUse(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.mustRefund("key", 3000)

	f.advance(24*time.Hour - time.Second)
	require.Equal(t, first.ID, f.mustRefund("key", 3000).ID)

	f.advance(time.Second)
	require.NotEqual(t, first.ID, f.mustRefund("key", 3000).ID)
}

func TestKeysCanBeIgnored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.mustRefund("key", 3000)

	f.IgnoreIdempotencyKeys()
	f.mustRefund("key", 3000)

	require.Len(t, f.Refunds(), 2)
}

func TestConcurrentRepeatsMakeOneRefund(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	var senders sync.WaitGroup
	for range 20 {
		senders.Go(func() { f.post("/v1/refunds", "key", "charge=ch_1&amount=1") })
	}
	senders.Wait()

	require.Len(t, f.Writes(), 20)
	require.Len(t, f.Refunds(), 1)
}
