package batch_test

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestABatchWaitsOutRetryAfter(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := append(strand(app, "stuck", 4, sandbox.DropRequest()), strand(app, "busy", 1, sandbox.RateLimited(time.Minute))...)

	retry := preview(t, app, app.Support, "action=retry").finish()
	require.Equal(t, "Running: 0 of 5", retry.standing())
	require.Contains(t, retry.page().Text("#batch-progress"), "has asked not to be called")
	require.Empty(t, app.Provider.Refunds())

	app.Advance(2 * time.Minute)
	require.Equal(t, "Finished: 5 done", retry.standing())
	requireOneRefundEach(t, app, operations)
}

func TestApprovedSendsThatMustWaitStillGoOut(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "stuck", 4, sandbox.DropRequest())
	app.Restart(apptest.Stripe(`approval_above: {EUR: "10.00"}`))
	proposing := preview(t, app, app.Support, "action=retry").finish()
	app.Provider.FailNext(sandbox.RateLimited(time.Minute))
	app.SendRefund("small", 100)

	approver := app.As(app.Approver)
	signing := approver.Post(proposing.path+"/approve", url.Values{"seen": {"4"}})
	app.Work()
	require.Empty(t, app.Provider.Refunds())

	app.Advance(2 * time.Minute)
	require.Equal(t, "Finished: 4 done", approver.Get(signing.Path).Text("#batch-standing"))
	requireOneRefundEach(t, app, operations)
}

func TestAPauseStopsTheBatchAndCostsNoAttempt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "stuck", 6, sandbox.DropRequest())
	retry := preview(t, app, app.Support, "action=retry").start()
	retry.oneRound()
	stripe := models.Target{Scope: models.ScopeDestination, Name: "stripe"}

	require.NoError(t, app.Inbox.Pause(t.Context(), app.Support.Actor(), stripe, "The amounts look wrong."))
	app.Advance(time.Minute)
	require.Equal(t, "Stopped after 3 of 6", retry.standing())
	require.Contains(t, retry.page().Text("main"), "The amounts look wrong.")

	require.NoError(t, app.Inbox.Resume(t.Context(), app.Manager.Actor(), stripe, ""))
	app.Advance(time.Minute)
	require.Len(t, app.Provider.Refunds(), 3, "only its author starts it again")

	retry.post("resume", nil)
	app.Advance(time.Minute)
	require.Equal(t, "Finished: 6 done", retry.standing())
	require.Len(t, app.Provider.Writes(), 6+6)
	requireOneRefundEach(t, app, operations)
}

func TestABatchKeepsToTheRate(t *testing.T) {
	t.Parallel()
	const rate = 2
	app := apptest.New(t)
	operations := strand(app, "stuck", 12, sandbox.DropRequest())
	app.Restart(apptest.Stripe(fmt.Sprintf("limits: {rate: %d}", rate)))
	before := len(app.Provider.Requests())

	retry := preview(t, app, app.Support, "action=retry").start()
	app.Advance(time.Minute)

	require.Equal(t, "Finished: 12 done", retry.standing())
	requireOneRefundEach(t, app, operations)
	// Sends that wait side by side each move the shared clock, so only the whole run's pace is exact.
	requests := app.Provider.Requests()[before:]
	took := requests[len(requests)-1].Time.Sub(requests[0].Time)
	require.GreaterOrEqual(t, took, time.Duration(len(requests)/rate-1)*time.Second)
}

func TestABatchOverAnOutageLeavesOtherFailuresAlone(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "lost", 4, sandbox.DropRequest())
	strand(app, "other", 2, sandbox.RateLimited(0))
	app.Work()
	outages, _, err := outage.List(app.DB, 0, 10)
	require.NoError(t, err)
	require.Len(t, outages, 1)

	retry := preview(t, app, app.Support, fmt.Sprint("action=retry&list=outage%3D", outages[0].ID)).finish()

	require.Equal(t, "Finished: 4 done", retry.standing())
	requireOneRefundEach(t, app, operations)
	require.Len(t, app.Provider.Refunds(), 4)
}

func TestABatchOfChecksIsAsWideAsTheLimits(t *testing.T) {
	t.Parallel()
	const places = 25
	app := apptest.New(t)
	operations := strand(app, "stuck", places+2, sandbox.DropRequest())
	app.Restart(apptest.Stripe(fmt.Sprintf("limits: {concurrency: %d}", places)))
	app.Queue.SleepBySkipping(nil)
	check := preview(t, app, app.Support, "action=check")
	// The provider answers none until it has them all.
	hang, calls := sandbox.NewHang(), 0
	app.Provider.ChooseFaults(func(sandbox.Request) sandbox.Fault {
		if calls++; calls == places {
			hang.Release()
		}
		return sandbox.HangBeforeApplying(hang)
	})

	check.finish()

	require.GreaterOrEqual(t, calls, len(operations))
	for _, operation := range operations {
		require.False(t, operation.SeenBy(app.Support).LastCheckFailed())
	}
}
