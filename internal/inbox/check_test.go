package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func (d desk) refundByHand(amount int64) string {
	d.t.Helper()
	refund, err := d.Provider.RefundByHand(apptest.Charge, amount)
	require.NoError(d.t, err)
	return refund.ID
}

func TestACheckResolvesARefundWhoseReplyWasLost(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropReply())
	refund.Is(rules.InReview, rules.Unknown)

	d.check(refund)

	refund.Is(rules.Resolved, rules.Applied)
	require.Equal(t, d.Provider.Refunds()[0].ID, refund.Row().ProviderID)
	d.paid(3000)
}

func TestACheckReadsTheSecondPage(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropReply())
	for range 120 {
		d.refundByHand(1)
	}

	d.check(refund)

	refund.Is(rules.Resolved, rules.Applied)
	require.Equal(t, d.Provider.Refunds()[0].ID, refund.Row().ProviderID)
	lookups := d.Provider.Lookups()
	require.Contains(t, lookups[len(lookups)-2].RawQuery, "starting_after")
	require.True(t, lookups[len(lookups)-1].ReadsPayment())
	require.Len(t, d.Provider.Writes(), 1)
}

func TestAbsenceIsProvedOnlyOnceTheCallCanNoLongerLand(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	require.Equal(t, rules.Unknown, d.check(refund).Outcome)

	d.Skip(settled)
	d.check(refund)

	refund.Is(rules.ReadyToRetry, rules.NotApplied)
}

func TestAProxysErrorPageLeavesTheOutcomeUnknown(t *testing.T) {
	d := open(t)
	d.refund(sandbox.BadGateway()).Is(rules.InReview, rules.Unknown)
}

func TestAReplyWithAnotherAmountIsAMismatch(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.WrongAmount(2999))

	refund.Is(rules.InReview, rules.Mismatch)
	require.Equal(t, d.Provider.Refunds()[0].ID, refund.Row().ProviderID)
	require.Equal(t, rules.HasEffect, d.refusal(d.retry(refund)).Obstacle)
}

func TestAPendingRefundIsWatchedUntilItEnds(t *testing.T) {
	d := open(t, automatic)
	refund := d.refund(sandbox.StayPending())
	d.Advance(time.Minute)
	refund.Is(rules.Checking, rules.Pending)

	require.NoError(t, d.Provider.SetRefundStatus(refund.Row().ProviderID, sandbox.RefundSucceeded))
	d.Advance(time.Hour)

	refund.Is(rules.Resolved, rules.Applied)
}

func TestARefundThatFailsLaterIsReplacedOnlyUnderAnApprovedKey(t *testing.T) {
	d := open(t, automatic)
	refund := d.refund()
	require.NoError(t, d.Provider.FailRefund(refund.Row().ProviderID, "expired_or_canceled_card"))
	d.check(refund)
	d.Advance(time.Hour)
	refund.Is(rules.InReview, rules.NotApplied)
	require.Equal(t, rules.SpentKey, refund.SeenBy(d.Support).Verdict.Send.Obstacle)
	require.Equal(t, "reason", d.badField(d.retry(refund)))

	d.must(d.Inbox.Retry(t.Context(), refund.By(d.Support), decide.RetryForm{Reason: "The customer has a new card"}))
	d.must(d.approve(refund))

	refund.Is(rules.Resolved, rules.Applied)
	require.Equal(t, d.Provider.Refunds()[1].ID, refund.Row().ProviderID)
	d.paid(3000)
}

func TestARefundMadeByHandStopsARetryAndCanBeLinked(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	byHand := d.refundByHand(3000)

	require.Equal(t, rules.HasLookalike, d.refusal(d.retry(refund)).Obstacle)
	require.Equal(t, "provider_id", d.badField(d.Inbox.Link(t.Context(), refund.By(d.Support), "re_other")))
	d.must(d.Inbox.Link(t.Context(), refund.By(d.Support), byHand))

	refund.Is(rules.Resolved, rules.Applied)
	require.Equal(t, byHand, refund.Row().ProviderID)
	d.paid(3000)
}

func TestALookalikeThatIsAgreedToBeUnrelatedLetsTheSendGo(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	d.refundByHand(500)
	d.check(refund)

	d.must(d.Inbox.Retry(t.Context(), refund.By(d.Support), decide.RetryForm{Reason: "That was for shipping", Separate: true, Send: true}))
	d.paid(500)
	d.must(d.approve(refund))

	d.paid(500, 3000)
}

func TestAReportedRefundWithoutMetadataShowsAsALookalike(t *testing.T) {
	d := open(t, automatic)
	made := d.refundByHand(3000)
	refund := d.Report(apptest.Refund("reported", 3000), timedOut)

	d.Advance(keyExpired)

	refund.Is(rules.InReview, rules.Unknown)
	require.Equal(t, made, refund.SeenBy(d.Support).Verdict.Lookalikes[0].ID)
	require.Empty(t, d.Provider.Writes())
}

func TestALookalikeIsLinkedToOneOperationOnly(t *testing.T) {
	d := open(t)
	made := d.refundByHand(3000)
	first, second := d.Report(apptest.Refund("first", 3000), timedOut), d.Report(apptest.Refund("second", 3000), timedOut)
	d.check(first)
	d.check(second)

	d.must(d.Inbox.Link(t.Context(), first.By(d.Support), made))

	require.Equal(t, "provider_id", d.badField(d.Inbox.Link(t.Context(), second.By(d.Support), made)))
	second.Is(rules.InReview, rules.Unknown)
	require.Empty(t, d.check(second).Verdict.Lookalikes)
}

func TestASecondRefundWaitsWhileTheFirstIsUnknown(t *testing.T) {
	d := open(t)
	first := d.refund(sandbox.DropReply())
	second := d.SendRefund("rerun", 3000)
	second.Is(rules.InReview, rules.NotSent)

	d.check(first)
	d.Advance(time.Hour)

	second.Is(rules.InReview, rules.NotSent)
	require.Equal(t, rules.ArrivedStuck, second.SeenBy(d.Support).Verdict.Holds[0].Ground)
	d.paid(3000)
}

func TestAnApproverCanAgreeThatASecondRefundIsSeparate(t *testing.T) {
	d := open(t)
	d.refund(sandbox.DropRequest())
	second := d.SendRefund("shipping", 500)

	require.Equal(t, rules.HasRelative, d.refusal(d.retry(second)).Obstacle)
	d.must(d.Inbox.Retry(t.Context(), second.By(d.Support), decide.RetryForm{Reason: reason, Separate: true, Send: true}))
	second.Is(rules.AwaitingApproval, rules.NotSent)
	d.must(d.approve(second))

	d.paid(500)
}

func TestAConnectedAccountIsUsedForEveryCall(t *testing.T) {
	d := open(t)
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_2", Account: "acct_2"})
	d.Provider.FailNext(sandbox.DropRequest(), sandbox.RequireAction())
	refund := d.Send(inbox.Submission{Key: "k", Destination: "stripe", Account: "acct_2", Payload: []byte(`{"charge":"ch_2","amount":3000}`)})

	d.must(d.retry(refund))
	d.must(d.compensate(refund, "cancel"))
	d.must(d.approve(refund))

	require.Equal(t, sandbox.RefundCanceled, d.Provider.RefundsOf("ch_2")[0].Status)
	for _, request := range d.Provider.Requests() {
		require.Equal(t, "acct_2", request.Account, request.Path)
	}
}
