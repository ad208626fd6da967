package sandbox_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"

	"recovery-inbox/internal/trial/sandbox"
)

const refundForm = "charge=ch_1&amount=3000"

func TestWhatEachFaultAnswersAppliesAndStores(t *testing.T) {
	t.Parallel()
	const noAnswer, ok, failure = 0, http.StatusOK, http.StatusInternalServerError
	for _, test := range []struct {
		fault                       sandbox.Fault
		status, refunds             int
		repeatStatus, refundsAtLast int
	}{
		{sandbox.DropReply(), noAnswer, 1, ok, 1},
		{sandbox.DropRequest(), noAnswer, 0, ok, 1},
		{sandbox.RateLimited(0), http.StatusTooManyRequests, 0, ok, 1},
		{sandbox.StoredError(), failure, 0, failure, 0},
		{sandbox.StoredError().AfterApplying(), failure, 1, failure, 1},
		{sandbox.StoredError().And(sandbox.DropReply()), noAnswer, 0, failure, 0},
		{sandbox.Unavailable(), http.StatusServiceUnavailable, 0, ok, 1},
		{sandbox.BadGateway(), http.StatusBadGateway, 0, ok, 1},
		{sandbox.BadGateway().AfterApplying(), http.StatusBadGateway, 1, ok, 1},
		{sandbox.Unauthorized(), http.StatusUnauthorized, 0, ok, 1},
		{sandbox.Invalid("no"), http.StatusBadRequest, 0, ok, 1},
		{sandbox.RawReply(ok, "{"), ok, 0, ok, 1},
	} {
		t.Run(test.fault.String(), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.FailNext(test.fault)

			require.Equal(t, test.status, f.post("/v1/refunds", "key", refundForm).status)
			require.Len(t, f.Refunds(), test.refunds)
			require.Equal(t, test.repeatStatus, f.post("/v1/refunds", "key", refundForm).status)
			require.Len(t, f.Refunds(), test.refundsAtLast)
			require.Equal(t, test.fault.String(), f.Writes()[0].Fault)
			require.Equal(t, refundForm, string(f.Writes()[0].Body))
		})
	}
}

func TestFaultyRepliesSayWhatWasChosen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.FailNext(sandbox.RateLimited(30*time.Second), sandbox.BadGateway(),
		sandbox.RawReply(http.StatusTeapot, "a\x00b").WithHeader("Retry-After", "soon"))

	limited := f.post("/v1/refunds", "key", refundForm)
	proxied := f.post("/v1/refunds", "key", refundForm)
	raw := f.post("/v1/refunds", "key", refundForm)

	require.Equal(t, "30", limited.header.Get("Retry-After"))
	require.NotEmpty(t, limited.header.Get("Request-Id"))
	require.Contains(t, proxied.header.Get("Content-Type"), "text/html")
	require.Empty(t, proxied.header.Get("Request-Id"))
	require.Equal(t, "a\x00b", raw.body)
	require.Equal(t, "soon", raw.header.Get("Retry-After"))
}

func TestASuccessCanHoldAnotherRefundThanAsked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.FailNext(sandbox.StayPending(), sandbox.RequireAction(), sandbox.FailedEffect("declined"), sandbox.WrongAmount(99))

	require.Equal(t, stripe.RefundStatusPending, f.mustRefund("a", 100).Status)
	require.Equal(t, stripe.RefundStatusRequiresAction, f.mustRefund("b", 100).Status)
	require.Equal(t, stripe.RefundStatusFailed, f.mustRefund("c", 100).Status)
	require.EqualValues(t, 99, f.mustRefund("d", 100).Amount)
	require.Equal(t, "declined", f.Refunds()[2].FailureReason)
}

func TestAnOutageYieldsToMoreSpecificFaults(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.StartOutage(sandbox.Unavailable())
	f.FailNext(sandbox.Unauthorized())
	f.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.Form().Get("amount") == "3000" {
			return sandbox.BadGateway()
		}
		return sandbox.Fault{}
	})

	require.True(t, f.InOutage())
	require.Equal(t, http.StatusUnauthorized, f.post("/v1/refunds", "key", refundForm).status)
	require.Equal(t, http.StatusBadGateway, f.post("/v1/refunds", "key", refundForm).status)
	require.Equal(t, http.StatusServiceUnavailable, f.post("/v1/jobs", "key", job).status)
	require.Equal(t, http.StatusServiceUnavailable, f.get("/v1/refunds").status)

	f.EndOutage()
	require.False(t, f.InOutage())
	require.Equal(t, http.StatusOK, f.get("/v1/refunds").status)
}
