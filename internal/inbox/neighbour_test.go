package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func (d desk) refundByIntent(intent string) apptest.Operation {
	d.t.Helper()
	return d.Send(withPayload(apptest.Refund("by-"+intent, 0), `{"payment_intent": "`+intent+`", "amount": 3000}`))
}

func (d desk) loseARefundOnIntent() {
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_same", PaymentIntent: "pi_same"})
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_other", PaymentIntent: "pi_other"})
	d.Provider.DropNextReply()
	d.Send(withPayload(apptest.Refund("by-charge", 0), `{"charge": "ch_same", "amount": 3000}`))
}

func TestAnUnknownRefundHoldsOneThatNamesThePaymentByItsOtherID(t *testing.T) {
	d := open(t)
	d.loseARefundOnIntent()

	d.refundByIntent("pi_same").Is(rules.InReview, rules.NotSent)
	d.refundByIntent("pi_other").Is(rules.Resolved, rules.Applied)

	require.Len(t, d.Provider.RefundsOf("ch_same"), 1)
}

func TestARefundWaitsWhileStripeCannotSayWhetherThePaymentIsTheSame(t *testing.T) {
	for name, options := range map[string][]apptest.Option{"with a lookup": nil, "without": {noLookup}} {
		t.Run(name, func(t *testing.T) {
			d := open(t, options...)
			d.loseARefundOnIntent()
			d.Provider.FailNextLookups(sandbox.Unavailable())

			second := d.refundByIntent("pi_same")
			d.Advance(time.Hour)

			second.Is(rules.InReview, rules.NotSent)
			d.paid(3000)
		})
	}
}

func TestAReferenceThatTwoOperationsSentSettlesNeither(t *testing.T) {
	d := open(t)
	payload := `{"reference": "shared", "site_id": "1"}`
	d.Provider.FailNext(sandbox.DropRequest(), sandbox.DropReply())
	lost, applied := d.Send(withPayload(apptest.Job("lost"), payload)), d.Send(withPayload(apptest.Job("applied"), payload))
	d.Skip(settled)

	require.Len(t, d.check(lost).Verdict.Lookalikes, 1)
	d.check(applied)
	lost.Is(rules.InReview, rules.Unknown)
	d.must(d.Inbox.Link(t.Context(), applied.By(d.Support), d.Provider.Jobs()[0].ID))

	applied.Is(rules.Resolved, rules.Applied)
	require.Equal(t, rules.Unknown, d.check(lost).Outcome)
}

func TestALaterWordThatItIsNotEligibleDeclinesOnce(t *testing.T) {
	d := open(t)
	refund, repeat := d.refund(sandbox.RateLimited(0)), apptest.Refund("request-1042:refund", 3000)
	repeat.Decision.Eligible = new(false)

	d.Send(repeat).Is(rules.Declined, rules.NotApplied)
	require.Equal(t, rules.Ineligible, d.refusal(d.retry(refund)).Obstacle)
	d.must(d.reopen(refund))
	d.must(d.approve(refund))

	d.Send(repeat).Is(rules.ReadyToRetry, rules.NotApplied)
	d.paid()
}

func TestSmallRefundsDoNotGoToApproversBecauseStripeIsDown(t *testing.T) {
	d := open(t, automatic, apptest.Stripe("approval_above: {EUR: '500.00'}"))
	d.Provider.StartOutage(sandbox.Unavailable())
	refund := d.refund()
	d.Advance(10 * time.Minute)
	require.Empty(t, refund.SeenBy(d.Support).Proposals)

	d.Provider.EndOutage()
	d.Advance(time.Hour)

	refund.Is(rules.Resolved, rules.Applied)
	d.paid(3000)
}
