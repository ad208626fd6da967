package sandbox_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"

	"recovery-inbox/internal/trial/sandbox"
)

func TestRefundsArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.AddCharge(sandbox.Charge{ID: "ch_other"})
	var ids []string
	for range 25 {
		ids = append(ids, f.mustRefundByHand("ch_1", 1).ID)
		f.mustRefundByHand("ch_other", 1)
	}
	newestFirst := slices.Clone(ids)
	slices.Reverse(newestFirst)

	require.Equal(t, newestFirst, f.mustListRefundIDs(&stripe.RefundListParams{Charge: new("ch_1")}))
	require.Len(t, f.Lookups(), 3)
	require.Equal(t, newestFirst, f.mustListRefundIDs(&stripe.RefundListParams{PaymentIntent: new("pi_1")}))

	backwards := &stripe.RefundListParams{Charge: new("ch_1")}
	backwards.EndingBefore = &ids[0]
	require.Equal(t, ids[1:], f.mustListRefundIDs(backwards))
}

func TestRefundsAreFilteredByCreation(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var ids []string
	for range 3 {
		ids = append(ids, f.mustRefundByHand("ch_1", 1).ID)
		f.advance(time.Second)
	}
	middle := f.Refunds()[1].Created.Unix()

	for _, period := range []stripe.RangeQueryParams{
		{GreaterThanOrEqual: middle, LesserThan: middle + 1},
		{GreaterThan: middle - 1, LesserThanOrEqual: middle},
	} {
		require.Equal(t, ids[1:2], f.mustListRefundIDs(&stripe.RefundListParams{CreatedRange: &period}))
	}
	require.Equal(t, ids[1:2], f.mustListRefundIDs(&stripe.RefundListParams{Created: &middle}))
}

func TestAListThatCannotBeAnsweredIsAnErrorNotEmpty(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	_, err := f.listRefundIDs(&stripe.RefundListParams{Charge: new("ch_unknown")})

	requireRefusal(t, err, http.StatusNotFound, stripe.ErrorCodeResourceMissing)
	require.Equal(t, http.StatusBadRequest, f.get("/v1/refunds?metadata[operation_key]=a").status)
	require.Equal(t, http.StatusNotFound, f.get("/v1/refunds?starting_after=re_unknown").status)
}

func TestALookupCanFailOnItsSecondPage(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.FailNextLookups(sandbox.Fault{}, sandbox.Unavailable())
	for range 11 {
		require.Equal(t, http.StatusOK, f.post("/v1/refunds", "", "charge=ch_1&amount=1").status)
	}

	ids, err := f.listRefundIDs(&stripe.RefundListParams{})

	require.Len(t, ids, 10)
	requireRefusal(t, err, http.StatusServiceUnavailable, "")
}

func TestLaggingListsCatchUpWithTheClock(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.LagLookups(time.Minute)
	refund := f.mustRefund("key", 3000)
	f.post("/v1/jobs", "key", job)

	require.Empty(t, f.mustListRefundIDs(&stripe.RefundListParams{}))
	require.NotContains(t, f.get("/v1/jobs").body, "order-7")
	require.Equal(t, http.StatusOK, f.get("/v1/refunds/"+refund.ID).status)

	f.advance(time.Minute)
	require.Len(t, f.mustListRefundIDs(&stripe.RefundListParams{}), 1)
	require.Contains(t, f.get("/v1/jobs").body, "order-7")
}
