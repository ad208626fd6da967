package sandbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"

	"recovery-inbox/internal/trial/sandbox"
)

func TestRefundByPaymentIntentEntersTheLedger(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	charge := f.AddCharge(sandbox.Charge{Amount: 9000, Currency: "JPY"})
	params := refundParams("key", 700)
	params.Charge, params.PaymentIntent = nil, &charge.PaymentIntent
	params.AddMetadata("operation_key", "request-1042:refund")

	refund, err := f.stripe.V1Refunds.Create(t.Context(), params)

	require.NoError(t, err)
	require.Equal(t, charge.ID, refund.Charge.ID)
	require.Equal(t, stripe.RefundStatusSucceeded, refund.Status)
	require.Equal(t, f.Writes()[0].ID, refund.LastResponse.RequestID)
	require.Equal(t, []sandbox.Refund{{
		ID: refund.ID, Charge: charge.ID, PaymentIntent: charge.PaymentIntent, Amount: 700, Currency: "jpy",
		Status: sandbox.RefundSucceeded, Metadata: map[string]string{"operation_key": "request-1042:refund"},
		IdempotencyKey: "key", Created: f.now(),
	}}, f.RefundsOf(charge.ID))
}

func TestPaymentsCanBeRead(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.mustRefund("key", 3000)

	charge, err := f.stripe.V1Charges.Retrieve(t.Context(), "ch_1", nil)
	require.NoError(t, err)
	require.EqualValues(t, 3000, charge.AmountRefunded)

	intent, err := f.stripe.V1PaymentIntents.Retrieve(t.Context(), charge.PaymentIntent.ID, nil)
	require.NoError(t, err)
	require.Equal(t, "ch_1", intent.LatestCharge.ID)
	require.Equal(t, stripe.CurrencyEUR, intent.Currency)

	expand := &stripe.PaymentIntentRetrieveParams{Expand: []*string{new("latest_charge")}}
	intent, err = f.stripe.V1PaymentIntents.Retrieve(t.Context(), intent.ID, expand)
	require.NoError(t, err)
	require.EqualValues(t, 10000, intent.LatestCharge.Amount)
}

func TestTheTotalCapsLiveRefunds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.mustRefund("first", 7000)

	_, err := f.refund("too much", 3001)
	require.Equal(t, "amount", requireRefusal(t, err, http.StatusBadRequest, "").Param)

	require.Contains(t, f.post("/v1/refunds", "the rest", "charge=ch_1").body, `"amount":3000`)
	_, err = f.refund("one more", 1)
	requireRefusal(t, err, http.StatusBadRequest, stripe.ErrorCodeChargeAlreadyRefunded)

	require.NoError(t, f.FailRefund(first.ID, "expired_or_canceled_card"))
	failed, err := f.stripe.V1Refunds.Retrieve(t.Context(), first.ID, nil)
	require.NoError(t, err)
	require.Equal(t, stripe.RefundFailureReasonExpiredOrCanceledCard, failed.FailureReason)
	f.mustRefund("replacement", 7000)
}

func TestADisputedChargeRefusesRefunds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	disputed := f.AddCharge(sandbox.Charge{Disputed: true})

	_, err := f.RefundByHand(disputed.ID, 3000)

	require.ErrorContains(t, err, "charged back")
	require.Empty(t, f.Refunds())
}

func TestBadParametersAreRefusedAndNotStored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, form := range []string{
		"amount=1", "charge=ch_1&amount=0", "charge=ch_1&amount=", "charge=ch_1&amount=700.5",
		"charge=ch_1&reason=because", "charge=ch_1&colour=red", "charge=ch_1&payment_intent=pi_other",
		"charge=ch_1&metadata[a][b]=c", "charge=ch_1&metadata[a]=" + strings.Repeat("x", 501),
		"charge=ch_1&metadata[" + strings.Repeat("x", 41) + "]=a", "charge=%zz",
	} {
		require.Equal(t, http.StatusBadRequest, f.post("/v1/refunds", "key", form).status, form)
	}
	require.Empty(t, f.Refunds())
	f.mustRefund("key", 3000)
}

func TestOnlyARefundThatRequiresActionCanBeCancelled(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.FailNext(sandbox.StayPending())
	refund := f.mustRefund("key", 3000)

	_, err := f.stripe.V1Refunds.Cancel(t.Context(), refund.ID, nil)
	requireRefusal(t, err, http.StatusBadRequest, "")

	require.NoError(t, f.SetRefundStatus(refund.ID, sandbox.RefundRequiresAction))
	refund, err = f.stripe.V1Refunds.Cancel(t.Context(), refund.ID, nil)
	require.NoError(t, err)
	require.Equal(t, stripe.RefundStatusCanceled, refund.Status)
}

func TestAccountsSeeOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.AddCharge(sandbox.Charge{ID: "ch_2", Account: "acct_2"})
	own := f.mustRefund("key", 3000)
	params := refundParams("key", 3000)
	params.Charge = new("ch_2")

	_, err := f.stripe.V1Refunds.Create(t.Context(), params)
	requireRefusal(t, err, http.StatusNotFound, stripe.ErrorCodeResourceMissing)

	params.SetStripeAccount("acct_2")
	connected, err := f.stripe.V1Refunds.Create(t.Context(), params)
	require.NoError(t, err, "the same key is new in another account")
	require.Equal(t, "acct_2", f.Writes()[2].Account)
	require.Equal(t, http.StatusNotFound, f.get("/v1/refunds/"+connected.ID).status)
	require.Equal(t, []string{own.ID}, f.mustListRefundIDs(&stripe.RefundListParams{}))
}

func TestAPIKeysCanBeRevokedRotatedAndRestored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.RevokeAPIKey(sandbox.APIKey)
	_, err := f.refund("key", 3000)
	requireRefusal(t, err, http.StatusUnauthorized, "")

	f.AcceptAPIKey("sk_test_rotated")
	refund, err := f.stripeClient("sk_test_rotated").V1Refunds.Create(t.Context(), refundParams("key", 3000))
	require.NoError(t, err)

	f.AcceptAPIKey(sandbox.APIKey)
	require.Equal(t, refund.ID, f.mustRefund("key", 3000).ID)
}

func TestLedgerActionsNeedAKnownSubject(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	_, err := f.RefundByHand("ch_unknown", 1)

	require.ErrorIs(t, err, sandbox.ErrNotFound)
	require.ErrorIs(t, f.FailRefund("re_unknown", ""), sandbox.ErrNotFound)
	require.ErrorIs(t, f.SetRecordState("job_unknown", sandbox.RecordDone), sandbox.ErrNotFound)
}
