package outage_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/triage/outage"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var reportedTimeout = inbox.ReportedAttempt{ID: "1", Error: "timeout"}

func failJobs(app *apptest.App, count int, fault sandbox.Fault) []apptest.Operation {
	failed := make([]apptest.Operation, count)
	for i := range failed {
		app.Provider.FailNext(fault)
		failed[i] = app.Send(apptest.Job(uuid.NewString()))
	}
	return failed
}

// grouped runs the jobs, and returns the outages as the page lists them.
func grouped(t *testing.T, app *apptest.App) []string {
	t.Helper()
	app.Work()
	outages, _, err := outage.List(app.DB, 0, 100)
	require.NoError(t, err)
	var lines []string
	var open int64
	for _, o := range outages {
		lines = append(lines, fmt.Sprintf("%s %s %d/%d", o.Destination, o.Cause, o.Open.Count, o.All.Count))
		open += min(o.Open.Count, 1)
	}
	counted, err := models.CountOpenOutages(app.DB)
	require.NoError(t, err)
	require.Equal(t, open, counted, "the header's count")
	return lines
}

func TestTheThirdFailureBeginsAnOutageThatHoldsTheFirstTwo(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	first := app.Now()
	for range 2 {
		failJobs(app, 1, sandbox.Unavailable())
		app.Skip(outage.Gap - time.Second)
		require.Empty(t, grouped(t, app))
	}
	failJobs(app, 1, sandbox.Unavailable())

	require.Equal(t, []string{"jobs server_error 3/3"}, grouped(t, app))
	report, err := outage.Read(app.DB, 1)
	require.NoError(t, err)
	require.WithinDuration(t, first, report.FirstAt, 0)
	require.WithinDuration(t, app.Now(), report.LastAt, 0)
}

func TestDestinationCauseAndPeriodEachPartOutages(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	failJobs(app, 3, sandbox.Unavailable())
	failJobs(app, 4, sandbox.DropRequest())
	for i := range 3 {
		app.Report(apptest.Refund(fmt.Sprint("refund-", i), 100), reportedTimeout)
	}
	app.Skip(outage.Gap)
	failJobs(app, 5, sandbox.DropRequest())

	require.ElementsMatch(t,
		[]string{"jobs server_error 3/3", "jobs no_answer 4/4", "stripe no_answer 3/3", "jobs no_answer 5/5"}, grouped(t, app))
}

func TestFailuresFarApartAreForgotten(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for range 3 {
		failJobs(app, 2, sandbox.Unavailable())
		app.Skip(time.Hour)
		require.Empty(t, grouped(t, app))
	}
	var kept int64
	require.NoError(t, app.DB.Table("ungrouped_failures").Count(&kept).Error)
	require.Zero(t, kept)
}

func TestAnOperationCountsOnceHoweverOftenItFails(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job := failJobs(app, 1, sandbox.DropRequest())[0]
	failAgain := func(fault sandbox.Fault) {
		app.Provider.FailNext(fault)
		_, err := app.Inbox.Retry(t.Context(), job.By(app.Support), decide.RetryForm{})
		require.NoError(t, err)
	}
	failAgain(sandbox.DropRequest())
	failAgain(sandbox.DropRequest())
	require.Empty(t, grouped(t, app))

	failJobs(app, 2, sandbox.DropRequest())
	require.Equal(t, []string{"jobs no_answer 3/3"}, grouped(t, app))
	failAgain(sandbox.DropRequest())
	failAgain(sandbox.Unavailable())
	require.Equal(t, []string{"jobs no_answer 3/3"}, grouped(t, app))
}

func TestWorkThatAFailingLookupKeepsFromBeingSentIsAnOutage(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	sent := failJobs(app, 3, sandbox.Unavailable())
	app.Provider.StartOutage(sandbox.Unavailable())
	for i, job := range sent {
		_, err := app.Inbox.Send(t.Context(), app.Token.Token, apptest.Refund(fmt.Sprint("refund-", i), 100), true)
		require.NoError(t, err)
		_, err = app.Inbox.Check(t.Context(), job.By(app.Support))
		require.NoError(t, err)
	}

	app.Advance(time.Minute)

	require.ElementsMatch(t, []string{"jobs server_error 3/3", "stripe server_error 3/3"}, grouped(t, app))
	require.Len(t, app.Provider.Writes(), len(sent), "no refund went out")
}

func TestFirstChecksAreGroupedAsTheirCallsWouldBe(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	failChecks := func(count int, fault sandbox.Fault) {
		for range count {
			app.Provider.FailNextLookups(fault)
			app.Send(apptest.Job(uuid.NewString())).Is(rules.Queued, rules.NotSent)
		}
	}
	failJobs(app, 1, sandbox.Unavailable())
	failChecks(2, sandbox.Unavailable())
	failChecks(3, sandbox.RawReply(200, "<html>"))
	failChecks(1, sandbox.Unauthorized())
	for i := range 9 {
		refund := apptest.Refund(fmt.Sprint("refund-", i), 0)
		refund.Payload = fmt.Appendf(nil, `{"charge": "ch_mistyped_%d", "amount": 100}`, i)
		app.Send(refund).Is(rules.AwaitingRepair, rules.NotSent)
	}
	require.ElementsMatch(t, []string{"jobs server_error 3/3", "jobs unchecked 3/3", "jobs access 1/1"}, grouped(t, app))

	app.Advance(time.Minute)

	require.ElementsMatch(t, []string{"jobs server_error 1/3", "jobs unchecked 0/3", "jobs access 0/1"}, grouped(t, app))
	require.Len(t, app.Provider.Jobs(), 6)
}

func TestInvalidInputIsAnOutageOnlyWhenManyShareIt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	failJobs(app, 9, sandbox.Invalid("no such site"))
	require.Empty(t, grouped(t, app))
	failJobs(app, 1, sandbox.Invalid("no such site"))
	require.Equal(t, []string{"jobs invalid 10/10"}, grouped(t, app))
}

func TestExcludingAWholeOutageHidesNothingThatFailsAfterwards(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	exclude := func(operations ...apptest.Operation) {
		for _, operation := range operations {
			_, err := app.Inbox.Exclude(t.Context(), operation.By(app.Approver), rules.Accepted, "Booked by phone.")
			require.NoError(t, err)
		}
	}
	exclude(failJobs(app, 3, sandbox.Unavailable())...)
	require.Equal(t, []string{"jobs server_error 0/3"}, grouped(t, app))

	next := failJobs(app, 1, sandbox.Unavailable())[0]
	require.Equal(t, []string{"jobs server_error 1/4"}, grouped(t, app))
	require.Nil(t, next.Row().ClosedAt)
	exclude(next)

	app.Skip(time.Hour)
	failJobs(app, 3, sandbox.Unavailable())
	require.Equal(t, []string{"jobs server_error 3/3", "jobs server_error 0/4"}, grouped(t, app))

	app.As(app.Approver).Do(next, rules.ActionReopen, map[string][]string{"reason": {"The call was never made."}})
	require.Equal(t, []string{"jobs server_error 3/3", "jobs server_error 1/4"}, grouped(t, app))
}

func TestReplicasThatGroupWhileCallsFailMakeOneOutage(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	var replicas sync.WaitGroup
	for replica := range 4 {
		replicas.Go(func() {
			for i := range 8 {
				_, _, err := app.Inbox.Report(t.Context(), app.Token.Token, inbox.Report{
					Submission: apptest.Job(fmt.Sprint(replica, "-", i)), Attempts: []inbox.ReportedAttempt{reportedTimeout},
				})
				assert.NoError(t, err)
				assert.NoError(t, app.Outages.Group(t.Context()))
			}
		})
	}
	replicas.Wait()
	require.Equal(t, []string{"jobs no_answer 32/32"}, grouped(t, app))
}
