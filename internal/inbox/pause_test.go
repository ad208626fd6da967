package inbox_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var (
	stripeTarget = models.Target{Scope: models.ScopeDestination, Name: "stripe"}
	jobsTarget   = models.Target{Scope: models.ScopeDestination, Name: "jobs"}
)

func (d desk) pause(target models.Target) {
	d.t.Helper()
	require.NoError(d.t, d.Inbox.Pause(d.t.Context(), d.Support.Actor(), target, reason))
}

func (d desk) resume(target models.Target) {
	d.t.Helper()
	require.NoError(d.t, d.Inbox.Resume(d.t.Context(), d.Manager.Actor(), target, ""))
}

// queueJobs hands over jobs for the worker to send.
func (d desk) queueJobs(count int) {
	d.t.Helper()
	for n := range count {
		d.must(d.Inbox.Send(d.t.Context(), d.Token.Token, apptest.Job(fmt.Sprint("job-", n)), true))
	}
}

func refundOf(key, charge string) inbox.Submission {
	return withPayload(apptest.Refund(key, 100), fmt.Sprintf(`{"charge": %q, "amount": 100}`, charge))
}

// refundOfNewCharge does not wait for an unknown refund of the usual charge.
func (d desk) refundOfNewCharge(key string) apptest.Operation {
	d.t.Helper()
	return d.Send(refundOf(key, d.Provider.AddCharge(sandbox.Charge{ID: "ch_" + key}).ID))
}

func (d desk) countIn(state rules.State) int {
	d.t.Helper()
	var count int64
	require.NoError(d.t, d.DB.Model(&models.Operation{}).Where("state = ?", state).Count(&count).Error)
	return int(count)
}

func TestARefundMadeByHandDuringAPauseStopsTheQueuedOne(t *testing.T) {
	d := open(t, automatic)
	d.pause(stripeTarget)
	refund := d.refund()
	refund.Is(rules.Queued, rules.NotSent)
	_, err := d.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)

	d.resume(stripeTarget)
	d.Advance(time.Hour)

	refund.Is(rules.InReview, rules.NotSent)
	require.Empty(t, d.Provider.Writes())
}

func TestAPauseThatBeginsDuringTheCheckStopsTheSend(t *testing.T) {
	d := open(t)
	refund, hang := d.refund(sandbox.RateLimited(0)), sandbox.NewHang()
	d.Provider.FailNextLookups(sandbox.HangAfterApplying(hang))

	refused := d.refusal(meanwhile(hang, func() (*inbox.Case, error) { return d.retry(refund) }, func() { d.pause(stripeTarget) }))

	require.Equal(t, rules.IsPaused, refused.Obstacle)
	require.Len(t, d.Provider.Writes(), 1)
}

func TestAPausedWorkflowIsStillCheckedAndStopsNoOther(t *testing.T) {
	d := open(t, automatic)
	inWorkflow := func(key, charge string) inbox.Submission {
		submission := refundOf(key, charge)
		submission.Workflow.Name = "renewals"
		return submission
	}
	d.Provider.DropNextReply()
	lost := d.Send(inWorkflow("lost", apptest.Charge))
	d.pause(models.Target{Scope: models.ScopeWorkflow, Name: "renewals"})
	waiting, other := d.Send(inWorkflow("waiting", d.Provider.AddCharge(sandbox.Charge{ID: "ch_2"}).ID)), d.refundOfNewCharge("other")
	d.Advance(time.Hour)

	lost.Is(rules.Resolved, rules.Applied)
	other.Is(rules.Resolved, rules.Applied)
	waiting.Is(rules.Queued, rules.NotSent)
	require.Len(t, d.Provider.Writes(), 2)
}

func TestAPauseUsesNoneOfTheRetryWindow(t *testing.T) {
	d := open(t, automatic, apptest.Stripe("retry: {window: 1h, max_attempts: 100}"))
	refund := d.refund(sandbox.RateLimited(0))
	d.pause(stripeTarget)
	d.Advance(week)
	refund.Is(rules.Queued, rules.NotApplied)

	d.resume(stripeTarget)
	d.Advance(time.Minute)

	refund.Is(rules.Resolved, rules.Applied)
	d.paid(3000)
}

func TestAKeyThatExpiresDuringAPauseIsNotTrustedAfterIt(t *testing.T) {
	d := open(t, noLookup, apptest.Stripe("retry: {automatic: true}"))
	refund := d.refund(sandbox.DropReply())
	d.pause(stripeTarget)
	d.Advance(keyExpired)
	d.resume(stripeTarget)
	d.Advance(time.Hour)

	refund.Is(rules.InReview, rules.Unknown)
	d.paid(3000)
}

func TestResumingRampsUpWithoutAConfiguredRate(t *testing.T) {
	const backlog = 210
	d := open(t, apptest.Jobs("lookup: false"))
	d.pause(jobsTarget)
	d.queueJobs(backlog)
	d.Advance(time.Minute)

	d.resume(jobsTarget)
	firstStepEnds := d.Now().Add(1900 * time.Millisecond)
	d.Advance(12 * time.Second)

	require.Equal(t, 10, busiestSecond(slices.DeleteFunc(d.Provider.Requests(), func(r sandbox.Request) bool { return r.Time.After(firstStepEnds) })))
	require.Greater(t, busiestSecond(d.Provider.Requests()), 40)
	require.Equal(t, backlog, d.countIn(rules.Resolved))
	require.Len(t, d.Provider.Jobs(), backlog)
}

func TestDestinationsThatShareATitleAreToldApart(t *testing.T) {
	d := open(t, apptest.Jobs("title: Stripe"))

	statuses, err := d.Inbox.Statuses(t.Context())

	require.NoError(t, err)
	require.Equal(t, "Stripe (jobs)", statuses[0].Title)
	require.Equal(t, "Stripe (stripe)", statuses[1].Title)
}
