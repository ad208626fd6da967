package inbox_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// busiestSecond is the most requests that the provider saw within any second, both ends included.
func busiestSecond(requests []sandbox.Request) int {
	slices.SortFunc(requests, func(a, b sandbox.Request) int { return a.Time.Compare(b.Time) })
	var most, first int
	for last, request := range requests {
		for request.Time.Sub(requests[first].Time) > time.Second {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func TestEveryPageOfALookupCountsAgainstTheRate(t *testing.T) {
	d := open(t, apptest.Stripe("limits: {rate: 1}"))
	refund := d.refund(sandbox.DropReply())
	for range 250 {
		d.refundByHand(1)
	}
	before := len(d.Provider.Lookups())

	require.Equal(t, rules.Applied, d.check(refund).Outcome)
	require.Len(t, d.Provider.Lookups(), before+3+1, "three pages, and what was paid")
	require.Equal(t, 1, busiestSecond(d.Provider.Requests()))
}

func TestABacklogWaitsForItsTurnWithoutAnotherJob(t *testing.T) {
	const backlog = 60
	d := open(t, apptest.Jobs("limits: {rate: 4}"))
	d.queueJobs(backlog)
	d.Advance(time.Minute)

	require.Equal(t, backlog, d.countIn(rules.Resolved))
	require.Len(t, d.Provider.Writes(), backlog)
	require.Equal(t, 4, busiestSecond(d.Provider.Requests()))
	require.Equal(t, backlog, d.count("SELECT last_value FROM river_job_id_seq"))
}

func TestTwoReplicasShareTheRate(t *testing.T) {
	d := open(t, apptest.Jobs("limits: {rate: 6}"))
	d.queueJobs(30)
	first := d.App.App
	d.Restart()
	// They take turns, since one that waits moves the clock under the other's request.
	for turn := range 30 {
		_, err := []*jobs.Queue{first.Queue, d.Queue}[turn%2].RunNext(t.Context())
		require.NoError(t, err)
	}
	d.Advance(time.Minute)

	require.Len(t, d.Provider.Jobs(), 30)
	require.Equal(t, 6, busiestSecond(d.Provider.Requests()))
}

func TestASlowAnswerTakesNoMoreOfTheRateThanAQuickOne(t *testing.T) {
	d := open(t, apptest.Jobs("limits: {rate: 1}, lookup: false"))

	d.must(meanwhile(d.Provider.HangNextReply(), func() (*inbox.Case, error) { return d.send(apptest.Job("slow")) }, func() {
		d.Send(apptest.Job("next")).Is(rules.Resolved, rules.Applied)
	}))

	requests := d.Provider.Requests()
	require.WithinRange(t, requests[1].Time, requests[0].Time.Add(1001*time.Millisecond), requests[0].Time.Add(1050*time.Millisecond))
}

func TestLimitsCostAStatementForEachRequestAndOneMore(t *testing.T) {
	d := open(t, apptest.Jobs("limits: {rate: 100, concurrency: 10}"))
	require.NoError(t, d.DB.Exec(`CREATE SEQUENCE rounds;
		CREATE FUNCTION count_round() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('rounds'); RETURN NULL; END $$;
		CREATE TRIGGER count_round AFTER INSERT ON usages EXECUTE FUNCTION count_round()`).Error)

	d.Send(apptest.Job("job")).Is(rules.Resolved, rules.Applied)

	require.Len(t, d.Provider.Requests(), 2)
	require.Equal(t, 3, d.count("SELECT last_value FROM rounds"))
	require.Zero(t, d.count("SELECT count(*) FROM gates"))
}

func TestADeadReplicasPlaceComesFreeOnceItsCallMustHaveEnded(t *testing.T) {
	d := open(t, apptest.Jobs("limits: {concurrency: 1}, timeout: 5m"))
	dead := d.Inbox
	d.Restart()

	d.must(meanwhile(d.Provider.HangNextReply(), func() (*inbox.Case, error) {
		return dead.Send(t.Context(), d.Token.Token, apptest.Job("first"), false)
	}, func() {
		d.Skip(5 * time.Minute)
		d.Send(apptest.Job("too early")).Is(rules.Queued, rules.NotSent)
		d.Skip(15 * time.Second)
		d.Send(apptest.Job("in time")).Is(rules.Resolved, rules.Applied)
	}))
}

func TestAReplicaRemembersItsShareWhenTheDatabaseForgets(t *testing.T) {
	d := open(t, apptest.Jobs("limits: {concurrency: 1}"))

	d.must(meanwhile(d.Provider.HangNextReply(), func() (*inbox.Case, error) { return d.send(apptest.Job("first")) }, func() {
		require.NoError(t, d.DB.Exec("DELETE FROM usages").Error)
		d.Send(apptest.Job("second")).Is(rules.Queued, rules.NotSent)
		d.Restart()
		d.Send(apptest.Job("third")).Is(rules.Queued, rules.NotSent)
	}))
}

func TestASuccessAfterAFailureStopsNoOtherSend(t *testing.T) {
	d := open(t, automaticJobs)
	d.Provider.FailNext(sandbox.Unavailable())
	d.Send(apptest.Job("fails"))
	require.Equal(t, 1, d.gate().FailedSends)
	sending := d.DB.Begin()
	defer sending.Rollback()
	require.NoError(t, models.Tables{DB: sending}.Lock(nil, true))

	sent := make(chan error, 1)
	go func() {
		_, err := d.send(apptest.Job("works"))
		sent <- err
	}()

	d.until(func() bool { return len(sent) > 0 })
	require.NoError(t, <-sent)
	require.Zero(t, d.gate().FailedSends)
}

func TestTwoReplicasShareTheConcurrency(t *testing.T) {
	d := open(t, apptest.Jobs("limits: {concurrency: 1}"))
	first := d.Inbox
	d.Restart()
	var second apptest.Operation

	d.must(meanwhile(d.Provider.HangNextReply(), func() (*inbox.Case, error) {
		return first.Send(t.Context(), d.Token.Token, apptest.Job("first"), false)
	}, func() {
		second = d.Send(apptest.Job("second"))
		d.Work()
		refused := d.refusal(d.retry(second))
		require.Equal(t, rules.Throttled, refused.Obstacle)
		require.True(t, refused.From.After(d.Now()))
		require.Len(t, d.Provider.Requests(), 2, "the first job's check and call")
		require.Zero(t, second.Row().AttemptCount)
	}))
	d.Advance(time.Minute)

	second.Is(rules.Resolved, rules.Applied)
}

func TestASlowDestinationStarvesNoOther(t *testing.T) {
	d := open(t, apptest.Jobs("timeout: 10m"))
	// River itself runs these jobs, by the real clock.
	d.Skip(time.Since(d.Now()) - time.Minute)
	const moreThanALane = 20
	hang, refunded := sandbox.NewHang(), make(chan struct{})
	d.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.Path == "/v1/jobs" {
			return sandbox.HangBeforeApplying(hang)
		}
		return sandbox.Fault{}
	})
	d.Provider.OnApplied(func(request sandbox.Request, _ string) {
		if request.Path == "/v1/refunds" {
			close(refunded)
		}
	})
	d.queueJobs(moreThanALane)
	require.NoError(t, d.Queue.Start(t.Context()))
	defer func() { require.NoError(t, d.Queue.Stop(t.Context())) }()
	defer hang.Release()
	<-hang.Arrived()

	d.must(d.Inbox.Send(t.Context(), d.Token.Token, apptest.Refund("refund", 3000), true))

	<-refunded
	require.Empty(t, d.Provider.Jobs())
}

func TestRetryAfterHoldsTheWholeDestination(t *testing.T) {
	for header, wait := range map[string]time.Duration{
		"600": 10 * time.Minute, "Tue, 01 Dec 2026 10:20:00 GMT": 20 * time.Minute, "4000000000": time.Hour,
	} {
		t.Run(header, func(t *testing.T) {
			d := open(t, apptest.Stripe("lookup: {automatic: true}"))
			until := d.Now().Add(wait)
			d.Provider.DropNextReply()
			lost := d.refundOfNewCharge("lost")
			limited := d.refund(sandbox.RateLimited(0).WithHeader("Retry-After", header))
			before := len(d.Provider.Requests())
			arriving := d.SendRefund("arriving", 200)
			require.Equal(t, until, d.refusal(d.Inbox.Check(t.Context(), lost.By(d.Support))).From)
			d.Send(apptest.Job("elsewhere")).Is(rules.Resolved, rules.Applied)

			d.Advance(wait - time.Second)
			require.Len(t, d.Provider.Requests(), before+2, "the job's check and call")
			d.Advance(time.Minute)

			lost.Is(rules.Resolved, rules.Applied)
			arriving.Is(rules.Resolved, rules.Applied)
			limited.Is(rules.ReadyToRetry, rules.NotApplied)
		})
	}
}

func TestRetryAfterOnALookupHoldsSendsToo(t *testing.T) {
	d := open(t)
	lost := d.refund(sandbox.DropReply())
	d.Provider.FailNextLookups(sandbox.RateLimited(time.Minute))
	d.check(lost)

	d.refundOfNewCharge("next").Is(rules.Queued, rules.NotSent)
	require.Len(t, d.Provider.Writes(), 1)
}

func TestStripesBackgroundWorkIsPacedAndItsCallersAreNot(t *testing.T) {
	const refunds = 30
	d := open(t, apptest.Stripe("limits: null"))
	for n := range refunds {
		d.Send(d.refundAt("", fmt.Sprint("awaited", n))).Is(rules.Resolved, rules.Applied)
	}
	awaited := len(d.Provider.Requests())
	require.Equal(t, awaited, busiestSecond(d.Provider.Requests()))
	require.Zero(t, d.count("SELECT count(*) FROM usages"))

	for n := range refunds {
		d.must(d.Inbox.Send(t.Context(), d.Token.Token, d.refundAt("", fmt.Sprint("queued", n)), true))
	}
	d.Advance(time.Minute)

	require.Len(t, d.Provider.Refunds(), 2*refunds)
	require.Equal(t, 20, busiestSecond(d.Provider.Requests()[awaited:]))
}
