package stripeapi_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestARepeatGetsTheRefundAsItNowStands(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.StayPending())
	requireTheRefund(t, app, refund(app, "k"))
	id := app.Provider.Refunds()[0].ID

	require.NoError(t, app.Provider.SetRefundStatus(id, sandbox.RefundSucceeded))
	requireTheRefund(t, app, app.Token.Refund("amount=3000&metadata=&charge=ch_1", "Idempotency-Key: k"))

	app.Provider.StartOutage(sandbox.Unavailable())
	requireTheRefund(t, app, refund(app, "k"))
	app.Provider.EndOutage()

	require.NoError(t, app.Provider.FailRefund(id, "expired_or_canceled_card"))
	requireUnfinished(t, app, refund(app, "k"), "k", "inbox_not_applied")
	require.Len(t, app.Provider.Writes(), 1)
}

func TestARepeatAfterAnErasureStillGetsItsRefund(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	first := refund(app, "k")
	require.NoError(t, app.Inbox.Erase(t.Context(), app.Operation("k").ID, app.Admin.Actor(), "The customer asked"))

	again := refund(app, "k")

	for _, field := range []string{"id", "object", "amount", "currency", "status"} {
		require.Equal(t, first.Field(field), again.Field(field), again.Body)
	}
	require.Len(t, app.Provider.Writes(), 1)
}

func TestAKeyWithOtherParametersIsAnIdempotencyError(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund(app, "k")

	requireError(t, app.Token.Refund("charge=ch_1&amount=3001", "Idempotency-Key: k"), http.StatusBadRequest, "idempotency_error")
	requireError(t, app.Token.Refund(thirty, "Idempotency-Key: k", "Stripe-Account: acct_1"), http.StatusBadRequest, "idempotency_error")
	require.Len(t, app.Provider.Writes(), 1)
}

func TestARefusalIsStripesOwnEachTime(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for range 2 {
		tooMuch := app.Token.Refund("charge=ch_1&amount=10001", "Idempotency-Key: much")
		requireError(t, tooMuch, http.StatusBadRequest, "invalid_request_error")
		require.Equal(t, "Refund amount (10001) is greater than unrefunded amount on charge (10000)", tooMuch.Field("error.message"))
		require.Equal(t, "amount", tooMuch.Field("error.param"))

		unknown := app.Token.Refund("charge=ch_9&amount=1", "Idempotency-Key: unknown")
		requireError(t, unknown, http.StatusNotFound, "invalid_request_error")
		require.Equal(t, "No such charge: 'ch_9'", unknown.Field("error.message"))
	}
	require.Len(t, app.Provider.Writes(), 1)

	app.Provider.FailNext(sandbox.RateLimited(time.Minute))
	for range 2 {
		require.Equal(t, "rate_limit", refund(app, "k").Field("error.code"))
	}
	require.Len(t, app.Provider.Writes(), 2)
	app.Skip(time.Minute)
	requireTheRefund(t, app, refund(app, "k"))
}

func TestTheAppGetsTheRefundWhoseReplyWasLost(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fault sandbox.Fault
		lag   time.Duration
	}{
		"dropped":             {fault: sandbox.DropReply()},
		"listed late":         {fault: sandbox.DropReply(), lag: 3 * time.Second},
		"a gateway's page":    {fault: sandbox.BadGateway().AfterApplying()},
		"Stripe's stored 500": {fault: sandbox.StoredError().AfterApplying()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			app.Provider.FailNext(test.fault)
			app.Provider.LagLookups(test.lag)

			requireTheRefund(t, app, refund(app, "k"))
			require.Len(t, app.Provider.Writes(), 1)
		})
	}
}

func TestAnythingElseIsAnErrorThatLinksTheOperation(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fault sandbox.Fault
		code  string
	}{
		"a lost request":      {sandbox.DropRequest(), "inbox_unknown"},
		"Stripe's 500":        {sandbox.StoredError(), "inbox_unknown"},
		"a refund that fails": {sandbox.FailedEffect("declined"), "inbox_not_applied"},
		"another amount":      {sandbox.WrongAmount(1), "inbox_mismatch"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			app.Provider.FailNext(test.fault)

			requireUnfinished(t, app, refund(app, "k"), "k", test.code)
			require.Len(t, app.Provider.Writes(), 1)
		})
	}
}

func TestAWrongRefundIsAnErrorThatSaysWhatWasPaid(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.WrongAmount(100))

	require.Contains(t, refund(app, "k").Field("error.message"), "A refund of €1.00 was made: "+app.Provider.Refunds()[0].ID)
}

func TestARepairedRefundIsNeitherSentByNorGivenToACallThatAsksForAnother(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		form string
		same bool
	}{
		"another amount":  {form: "charge=ch_1&amount=200000"},
		"another payment": {form: "charge=ch_9&amount=700"},
		"no amount":       {form: "charge=ch_1"},
		"another reason":  {form: "charge=ch_1&amount=700&reason=whim", same: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			if test.same {
				app.Provider.FailNext(sandbox.Invalid("Invalid reason."))
			}
			call := func() apptest.Reply { return app.Token.Refund(test.form, "Idempotency-Key: k") }
			call()
			operation, support := app.Operation("k"), app.As(app.Support)
			support.Do(operation, rules.ActionRevise, url.Values{"payload": {`{"charge": "ch_1", "amount": 700}`}, "reason": {"Mistyped."}, "send": {"yes"}})
			require.NoError(t, app.Inbox.Pause(t.Context(), app.Approver.Actor(), atStripe, "Looking into it"))
			app.As(app.Approver).Approve(operation.Proposal())
			require.NoError(t, app.Inbox.Resume(t.Context(), app.Approver.Actor(), atStripe, "Done"))
			require.Equal(t, http.StatusFailedDependency, call().Status)
			require.Empty(t, app.Provider.Refunds())

			support.Do(operation, rules.ActionRetry, nil)
			reply := call()
			if test.same {
				requireTheRefund(t, app, reply)
				return
			}
			requireUnfinished(t, app, reply, "k", "inbox_repaired")
			require.Contains(t, reply.Field("error.message"), "A refund of €7.00 on ch_1 was made: "+app.Provider.Refunds()[0].ID)
			requireTheRefund(t, app, app.Token.Refund("charge=ch_1&amount=700", "Idempotency-Key: k"))
		})
	}
}

func TestARefusalSaysNothingOfAnEarlierCallThatWasLost(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.LagLookups(time.Minute)
	// The charge lags too, or its sum would stop the second call.
	app.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.ReadsPayment() {
			return sandbox.RawReply(http.StatusOK, `{"id": "ch_1", "currency": "eur", "amount": 10000, "amount_captured": 10000, "amount_refunded": 0}`)
		}
		return sandbox.Fault{}
	})
	app.Provider.FailNext(sandbox.DropReply(), sandbox.Invalid("Charge ch_1 has already been refunded."))

	for range 2 {
		requireUnfinished(t, app, refund(app, "k"), "k", "inbox_unknown")
	}
	require.Len(t, app.Provider.Writes(), 2)
	app.Skip(time.Minute)
	requireTheRefund(t, app, refund(app, "k"))
	app.Operation("k").Is(rules.Resolved, rules.Applied)
}
