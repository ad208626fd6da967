package inbox_test

import (
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var automaticJobs = apptest.Jobs("lookup: {automatic: true}, retry: {automatic: true}")

// sendIntoOutage sends jobs that pass their check and then fail, of which every third is applied with its reply lost. It leaves the provider down.
func (d desk) sendIntoOutage(count int) {
	d.t.Helper()
	faults := []sandbox.Fault{
		sandbox.DropReply(), sandbox.Unavailable(), sandbox.DropRequest(),
		sandbox.BadGateway().AfterApplying(), sandbox.RateLimited(0), sandbox.BadGateway(),
	}
	defer d.Provider.StartOutage(sandbox.Unavailable())
	for n := range count {
		d.Provider.FailNext(faults[n%len(faults)])
		d.Send(apptest.Job(fmt.Sprint("job-", n)))
	}
	require.Len(d.t, d.Provider.Writes(), count)
	require.Len(d.t, d.Provider.Jobs(), (count+2)/3)
}

func (d desk) gate() models.Gate {
	d.t.Helper()
	gate, err := models.LockGate(d.DB, "jobs", "")
	require.NoError(d.t, err)
	return gate
}

func (d desk) eachJobOnce(count int) {
	d.t.Helper()
	references := map[string]bool{}
	for _, job := range d.Provider.Jobs() {
		references[job.Reference] = true
	}
	require.Len(d.t, d.Provider.Jobs(), count)
	require.Len(d.t, references, count)
}

var outageSize = flag.Int("outage", 120, "how many operations an outage leaves behind; make test-outage asks for 2,000")

func TestAnOutageClearsByItself(t *testing.T) {
	operations, rate := *outageSize, *outageSize/40
	d := open(t, apptest.Jobs(fmt.Sprintf("lookup: {automatic: true}, retry: {automatic: true, first_delay: 2m}, limits: {rate: %d}", rate)))
	d.sendIntoOutage(operations)
	d.Advance(20 * time.Second)
	require.True(t, d.gate().Suspended())

	d.Provider.EndOutage()
	// Advance would run the periodic jobs at each operation's own time.
	for second := 0; second < 300 && d.countIn(rules.Resolved) < operations; second++ {
		d.Skip(time.Second)
		d.Work()
	}

	require.Equal(t, operations, d.countIn(rules.Resolved))
	d.eachJobOnce(operations)
	require.Equal(t, rate, busiestSecond(d.Provider.Requests()))
}

func TestWithNeitherKeyNorLookupNoOpenAttemptIsSentAgain(t *testing.T) {
	const operations, refusedOutright = 30, 5
	d := open(t, apptest.Jobs("lookup: false, idempotency: false, retry: {automatic: true}"))
	d.sendIntoOutage(operations)
	d.Provider.EndOutage()
	d.Advance(week)

	require.Equal(t, refusedOutright, d.countIn(rules.Resolved))
	require.Equal(t, operations-refusedOutright, d.countIn(rules.InReview))
	require.Len(t, d.Provider.Writes(), operations+refusedOutright)
	d.eachJobOnce(operations/3 + refusedOutright)
}

func TestALongOutageUsesUpNobodysAttempts(t *testing.T) {
	const operations = 30
	for name, test := range map[string]struct {
		lookup    string
		readsWork bool
		mostSends int
	}{
		"a read probes":          {"{automatic: true}", false, 0},
		"a send probes":          {"false", false, 20},
		"reads work, sends fail": {"{automatic: true}", true, 20},
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, apptest.Jobs("retry: {automatic: true, max_attempts: 3}, lookup: "+test.lookup))
			var firstCallsMade atomic.Bool
			d.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
				if !request.IsWrite() && (test.readsWork || !firstCallsMade.Load()) {
					return sandbox.Fault{}
				}
				return sandbox.RateLimited(0)
			})
			for n := range operations {
				d.Send(apptest.Job(fmt.Sprint("job-", n)))
			}
			firstCallsMade.Store(true)
			require.Len(t, d.Provider.Writes(), operations)
			d.Advance(time.Hour)
			require.LessOrEqual(t, len(d.Provider.Writes()), operations+test.mostSends)
			require.Contains(t, d.As(d.Support).Open(d.Operation("job-0")).Text("#plan"), "Automatic sends are suspended")

			d.Provider.ChooseFaults(nil)
			d.Advance(6 * time.Minute)

			require.Equal(t, operations, d.countIn(rules.Resolved))
			d.eachJobOnce(operations)
		})
	}
}

func TestARevokedCredentialHoldsNewWorkAndItsRefusalsAreNotRetried(t *testing.T) {
	d := open(t, automaticJobs, apptest.Jobs("lookup: {before_first_send: false}"))
	d.Provider.RevokeAPIKey(sandbox.APIKey)
	for n := range 8 {
		d.Send(apptest.Job(fmt.Sprint("job-", n)))
	}
	d.Advance(time.Hour)
	require.Equal(t, rules.CauseAccess, d.gate().SuspendedFor)
	require.Len(t, d.Provider.Writes(), 3)

	d.Provider.AcceptAPIKey(sandbox.APIKey)
	d.Advance(time.Hour)

	require.Equal(t, 3, d.countIn(rules.AwaitingRepair))
	d.eachJobOnce(5)
}

func TestWorkWhoseFirstChecksFailGoesOutByItself(t *testing.T) {
	for name, test := range map[string]struct {
		fault     sandbox.Fault
		automatic bool
		cause     rules.Cause
	}{
		"down":                   {sandbox.Unavailable(), false, rules.CauseServerError},
		"down, and suspended":    {sandbox.DropRequest(), true, rules.CauseNoAnswer},
		"revoked":                {sandbox.Unauthorized(), false, rules.CauseAccess},
		"revoked, and suspended": {sandbox.Unauthorized(), true, rules.CauseAccess},
	} {
		t.Run(name, func(t *testing.T) {
			const operations = 12
			d := open(t, apptest.Jobs(fmt.Sprintf("retry: {automatic: %t}", test.automatic)))
			d.Provider.StartOutage(test.fault)
			for n := range operations {
				job := d.Send(apptest.Job(fmt.Sprint("job-", n)))
				job.Is(rules.Queued, rules.NotSent)
				require.Equal(t, test.cause, job.Row().Cause)
			}
			d.Advance(time.Minute)
			require.Equal(t, test.automatic, d.gate().Suspended())
			require.Empty(t, d.Provider.Writes())

			d.Provider.EndOutage()
			d.Advance(10 * time.Minute)

			require.Equal(t, operations, d.countIn(rules.Resolved))
			require.Len(t, d.Provider.Writes(), operations)
			d.eachJobOnce(operations)
		})
	}
}

func TestWithoutAutomaticRetriesNothingIsSuspended(t *testing.T) {
	d := open(t)
	d.sendIntoOutage(30)
	require.False(t, d.gate().Suspended())
}

func TestAtALimitTheOperationGoesToItsOwnerWithTheReason(t *testing.T) {
	for retry, want := range map[string]struct {
		sends  int
		reason string
	}{
		"max_attempts: 3":             {3, "limit of 3 attempts"},
		"window: 2m, first_delay: 1m": {2, "time for automatic retries is over"},
	} {
		t.Run(retry, func(t *testing.T) {
			d := open(t, automaticJobs, apptest.Jobs("retry: {"+retry+"}"))
			d.Provider.FailNext(sandbox.RateLimited(0), sandbox.RateLimited(0), sandbox.RateLimited(0))
			submission := apptest.Job("job")
			submission.Owner = d.Support.Email
			job := d.Send(submission)
			d.Advance(week)

			job.Is(rules.InReview, rules.NotApplied)
			require.Equal(t, d.Support.ID, *job.Row().OwnerID)
			require.Contains(t, job.SeenBy(d.Support).Explanation().Question, want.reason)
			require.Len(t, d.Provider.Writes(), want.sends)
		})
	}
}

func TestAPersonAndTheWorkerRacingSendOnce(t *testing.T) {
	d := open(t, automatic)
	refund, hang := d.refund(sandbox.RateLimited(0)), sandbox.NewHang()
	d.Skip(time.Minute)
	d.Provider.FailNextLookups(sandbox.HangAfterApplying(hang))

	_, err := meanwhile(hang, func() (*inbox.Case, error) { return d.retry(refund) }, d.Work)

	require.ErrorAs(t, err, new(*inbox.StaleError))
	require.Len(t, d.Provider.Writes(), 2)
	d.paid(3000)
}

func TestAJobThatRunsAgainRepeatsNoSend(t *testing.T) {
	d := open(t, apptest.Jobs("lookup: false, idempotency: false, retry: {automatic: true}"))
	d.queueJobs(1)
	row := d.Operation("job-0").Row()
	runAgain := func() {
		require.NoError(t, d.DB.Transaction(func(tx *gorm.DB) error {
			return d.Queue.Add(tx, jobs.Advance{Operation: row.ID, Wake: *row.WakeAt}, jobs.To("jobs"), d.Now())
		}))
		d.Work()
	}
	hang := sandbox.NewHang()
	d.Provider.FailNext(sandbox.HangAfterApplying(hang).And(sandbox.DropReply()))

	_, err := meanwhile(hang, func() (*inbox.Case, error) {
		_, err := d.Queue.RunNext(t.Context())
		return nil, err
	}, runAgain)
	require.NoError(t, err)
	d.Skip(time.Hour)
	runAgain()

	require.Len(t, d.Provider.Writes(), 1)
}

func TestAManualCheckThatProvesAbsenceIsFollowedLikeAScheduledOne(t *testing.T) {
	d := open(t, apptest.Jobs("idempotency: false, retry: {automatic: true}"))
	d.Provider.DropNextRequest()
	job := d.Send(apptest.Job("job"))
	d.Advance(settled)
	require.Empty(t, d.Provider.Jobs())

	d.check(job)
	d.Advance(time.Minute)

	job.Is(rules.Resolved, rules.Applied)
	d.eachJobOnce(1)
}
