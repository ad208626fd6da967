package inbox_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestARetryRepeatsTheKeyAndTheBytes(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())

	d.must(d.retry(refund))

	refund.Is(rules.Resolved, rules.Applied)
	d.paid(3000)
	writes := d.Provider.Writes()
	require.Len(t, writes, 2)
	require.Equal(t, writes[0].IdempotencyKey, writes[1].IdempotencyKey)
	require.Equal(t, writes[0].Body, writes[1].Body)
}

func TestAfterARestartARetryFindsTheRefundAndSendsNothing(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropReply())
	d.Restart()

	require.Equal(t, rules.HasEffect, d.refusal(d.retry(refund)).Obstacle)

	refund.Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Writes(), 1)
	require.Equal(t, d.Provider.Refunds()[0].ID, refund.Row().ProviderID)
}

func TestWithoutALookupTheSavedKeyBringsBackTheLostReply(t *testing.T) {
	d := open(t, noLookup)
	refund := d.refund(sandbox.DropReply())
	d.Restart()

	d.must(d.retry(refund))

	refund.Is(rules.Resolved, rules.Applied)
	d.paid(3000)
	require.Equal(t, d.Provider.Refunds()[0].ID, refund.Row().ProviderID)
}

func TestOnceTheKeyHasExpiredOnlyALookupAllowsARetry(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	d.Advance(keyExpired)

	d.Provider.FailNextLookups(sandbox.Unavailable())
	require.Equal(t, rules.Unsettled, d.refusal(d.retry(refund)).Obstacle)
	require.Len(t, d.Provider.Writes(), 1)
	require.Contains(t, d.history(refund), "The check at Stripe failed")

	d.must(d.retry(refund))
	d.paid(3000)
}

func TestARefusalAfterATimeoutSettlesNothing(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest(), sandbox.Unauthorized())

	d.must(d.retry(refund))

	require.Len(t, d.Provider.Writes(), 2)
	require.Equal(t, rules.Unknown, refund.Row().Outcome)
}

func TestARequestThatLandsAfterItsRetryPaysOnce(t *testing.T) {
	d := open(t)
	late := d.Provider.DelayNextRequest()
	refund := d.refund()

	d.must(d.retry(refund))

	require.Equal(t, 1, late.Land())
	d.paid(3000)
}

func TestTwentyRetriesAtOnceMakeOneCall(t *testing.T) {
	d := open(t)
	d.Provider.IgnoreIdempotencyKeys()
	refund := d.refund(sandbox.DropRequest())
	command := refund.By(d.Support)

	sent := d.race(20, func(int) (*inbox.Case, error) { return d.Inbox.Retry(t.Context(), command, decide.RetryForm{}) })

	require.Equal(t, 1, sent)
	require.Len(t, d.Provider.Writes(), 2)
	d.paid(3000)
}

func TestAStaleFormSaysWhatHappenedMeanwhile(t *testing.T) {
	d := open(t)
	refund := d.refund(sandbox.DropRequest())
	oldTab := refund.By(d.Support)
	d.must(d.retry(refund))

	_, err := d.Inbox.Retry(t.Context(), oldTab, decide.RetryForm{})

	stale, ok := errors.AsType[*inbox.StaleError](err)
	require.True(t, ok, err)
	require.Contains(t, stale.Meanwhile[0].Text(), d.Provider.Refunds()[0].ID)
	require.Len(t, d.Provider.Writes(), 2)
	d.must(d.Inbox.Note(t.Context(), oldTab, "A note is never stale"))
	d.must(d.Inbox.Check(t.Context(), oldTab))
}

func TestWhatChangesDuringARetrysCheckStopsItsSend(t *testing.T) {
	t.Parallel()
	for obstacle, change := range map[rules.Obstacle]func(desk, apptest.Operation){
		rules.NotOwner: func(d desk, refund apptest.Operation) {
			d.must(d.Inbox.HandOver(d.t.Context(), refund.By(d.Support2), d.Support2.ID, ""))
		},
		rules.IsClosed: func(d desk, refund apptest.Operation) { d.must(d.exclude(refund)) },
	} {
		t.Run(string(obstacle), func(t *testing.T) {
			d := open(t)
			refund, hang := d.refund(sandbox.RateLimited(0)), sandbox.NewHang()
			d.Provider.FailNextLookups(sandbox.HangBeforeApplying(hang))

			refusal := d.refusal(meanwhile(hang, func() (*inbox.Case, error) { return d.retry(refund) }, func() { change(d, refund) }))

			require.Equal(t, obstacle, refusal.Obstacle)
			require.Contains(t, d.history(refund), "Checked Stripe")
			d.paid()
		})
	}
}

func TestAnAttemptWithNoResultByItsDeadlineIsUnknown(t *testing.T) {
	d := open(t)
	hang := d.Provider.HangNextReply()

	d.must(meanwhile(hang, func() (*inbox.Case, error) { return d.send(apptest.Refund("stalled", 3000)) }, func() {
		refund := d.Operation("stalled")
		refund.Is(rules.InFlight, rules.Unknown)
		require.Equal(t, rules.AttemptOut, d.refusal(d.retry(refund)).Obstacle)
		d.Advance(time.Minute)
		refund.Is(rules.InReview, rules.Unknown)
	}))

	d.Operation("stalled").Is(rules.Resolved, rules.Applied)
	d.paid(3000)
}

func TestTheInboxRecoversByItselfWhereItMay(t *testing.T) {
	d := open(t, automatic)
	faults := []sandbox.Fault{sandbox.DropReply(), sandbox.DropRequest(), sandbox.RateLimited(time.Minute), sandbox.BadGateway().AfterApplying()}
	var refunds []apptest.Operation
	for index, fault := range faults {
		d.Provider.FailNext(fault)
		charge := d.Provider.AddCharge(sandbox.Charge{})
		refunds = append(refunds, d.Send(withPayload(apptest.Refund(fault.String(), 0), fmt.Sprintf(`{"charge":%q,"amount":%d}`, charge.ID, 100+index))))
	}

	d.Advance(time.Hour)

	for _, refund := range refunds {
		refund.Is(rules.Resolved, rules.Applied)
		require.Nil(t, refund.Row().WakeAt)
	}
	require.Len(t, d.Provider.Refunds(), len(faults))
}

func TestAutomaticRetriesStopAtTheirLimit(t *testing.T) {
	d := open(t, automatic, apptest.Stripe("retry: {max_attempts: 2}"))
	refund := d.refund(sandbox.RateLimited(0), sandbox.RateLimited(0))

	d.Advance(keyExpired)

	refund.Is(rules.InReview, rules.NotApplied)
	require.Len(t, d.Provider.Writes(), 2)
	d.must(d.retry(refund))
	d.paid(3000)
}

func TestAnOutageThatOutlastsTheWindowEndsInReview(t *testing.T) {
	d := open(t, automatic, apptest.Stripe("retry: {window: 10m}"))
	d.Provider.StartOutage(sandbox.DropRequest())
	unsent := d.refundOfNewCharge("unsent")
	d.Provider.EndOutage()
	refund := d.refund(sandbox.DropRequest())
	d.Provider.StartOutage(sandbox.DropRequest())

	d.Advance(keyExpired)
	d.Provider.EndOutage()
	d.Advance(time.Hour)

	refund.Is(rules.InReview, rules.Unknown)
	unsent.Is(rules.InReview, rules.NotSent)
	require.Len(t, d.Provider.Writes(), 1)
}

func TestTheSweepReplacesALostJob(t *testing.T) {
	d := open(t, automatic)
	refund := d.refund(sandbox.DropRequest())
	require.NoError(t, d.DB.Exec("DELETE FROM river_job").Error)

	d.Advance(10 * time.Minute)

	refund.Is(rules.Resolved, rules.Applied)
	d.paid(3000)
}
