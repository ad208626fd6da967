package batch_test

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/internal/trial/sandbox"
)

func TestRetrySendsWhatIsMissingAndFindsWhatIsThere(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	lost, made := strand(app, "lost", 9, sandbox.DropRequest()), strand(app, "made", 4, sandbox.DropReply())

	retry := preview(t, app, app.Support, "action=retry")
	require.Equal(t, "Retry 13 operations · €390.00", retry.page().Text("#confirm"))
	require.Len(t, app.Provider.Writes(), 13, "a preview sends nothing")

	require.Equal(t, "Finished: 9 done, 4 found", retry.start().finish().standing())
	requireOneRefundEach(t, app, append(lost, made...))
	require.Len(t, app.Provider.Writes(), 13+9)
	require.Equal(t, 4, retry.browser.Get(retry.path+"?result=found").Find("[data-row]").Length())
}

func TestThePreviewFreezesTheSetAndAChangeIsExplained(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	three := strand(app, "early", 3, sandbox.DropRequest())
	retry := preview(t, app, app.Support, "action=retry")
	fourth := strand(app, "late", 1, sandbox.DropRequest())[0]
	_, err := app.Inbox.Exclude(t.Context(), three[1].By(app.Approver), rules.Other, "Paid by transfer.")
	require.NoError(t, err)

	require.Equal(t, "Finished: 2 done, 1 skipped", retry.finish().standing())

	require.Len(t, app.Provider.Refunds(), 2)
	require.Contains(t, retry.page().Text("#batch-items"), "Skipped early-1 €30.00 It was excluded meanwhile.")
	require.Equal(t, 1, fourth.Row().AttemptCount)
}

func TestATrialThatFailsStopsTheBatch(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]sandbox.Fault{"503": sandbox.Unavailable(), "429": sandbox.RateLimited(time.Minute)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.New(t)
			operations := strand(app, "stuck", 20, sandbox.DropRequest())
			failSends(app, fault)

			retry := preview(t, app, app.Support, "action=retry").finish()
			app.Advance(10 * time.Minute)

			require.Equal(t, "Stopped after 3 of 20", retry.standing())
			require.Len(t, app.Provider.Writes(), 20+batch.TrialSize)

			failSends(app, sandbox.Fault{})
			retry.post("resume", nil)
			app.Advance(10 * time.Minute)
			require.Equal(t, "Finished: 3 failed, 17 done", retry.standing())
			requireOneRefundEach(t, app, operations[batch.TrialSize:])
		})
	}
}

func TestFailingChecksStopTheBatchAndUseNoAttempt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	strand(app, "stuck", 6, sandbox.DropRequest())
	app.Provider.StartOutage(sandbox.Unavailable())

	require.Equal(t, "Stopped after 3 of 6", preview(t, app, app.Support, "action=retry").finish().standing())
	require.Len(t, app.Provider.Writes(), 6)
}

func TestFailuresThatRunOnStopItLater(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	strand(app, "stuck", 20, sandbox.DropRequest())
	retry := preview(t, app, app.Support, "action=retry").start()
	retry.oneRound()
	failSends(app, sandbox.Unavailable())
	app.Work()

	require.Equal(t, "Stopped after 13 of 20", retry.standing())
	require.Len(t, app.Provider.Writes(), 20+batch.TrialSize+batch.MostFailuresInARow)
}

func TestRetryingAllOf120ThatFailGivesEachOneAttempt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "stuck", 120, sandbox.DropRequest())
	failSends(app, sandbox.Unavailable())

	retry := preview(t, app, app.Support, "action=retry").finish()
	retry.post("resume", url.Values{"despite_failure": {"yes"}})
	app.Work()

	require.Equal(t, "Finished: 120 failed", retry.standing())
	require.Len(t, app.Provider.Writes(), 2*120)
	for _, operation := range operations {
		require.Equal(t, 2, operation.Row().AttemptCount)
	}
	seen := map[string]bool{}
	for path := retry.path + "?result=failed"; path != ""; {
		page := retry.browser.Get(path)
		for _, row := range page.Find("[data-row]").EachIter() {
			seen[row.Text()] = true
		}
		path = page.Find("[rel=next]").AttrOr("href", "")
	}
	require.Len(t, seen, 120, "the pages show every result")
}

func TestAPersonABatchAndTheWorkerSendOnce(t *testing.T) {
	t.Parallel()
	// With no key, only the inbox stands between a second call and a second job.
	app := apptest.New(t, apptest.Jobs("idempotency: null, lookup: null, retry: {automatic: true, first_delay: 5s}"))
	for _, key := range []string{"a", "b", "c", "d", "e"} {
		app.Provider.FailNext(sandbox.RawReply(http.StatusTooManyRequests, "{}"))
		job := app.Send(apptest.Job(key))
		retry := preview(t, app, app.Support, "action=retry").start()
		app.Skip(time.Minute)
		command := job.By(app.Support)

		var racing sync.WaitGroup
		racing.Go(func() { _, _ = app.Inbox.Retry(t.Context(), command, decide.RetryForm{}) })
		racing.Go(app.Work)
		racing.Go(func() { _, _ = app.Queue.RunNext(t.Context()) })
		racing.Wait()
		app.Work()

		job.Is(rules.Resolved, rules.Applied)
		require.Contains(t, retry.standing(), "Finished")
	}
	require.Len(t, app.Provider.Jobs(), 5)
	require.Len(t, app.Provider.Writes(), 10)
}

func TestARoundKilledAfterItsSendIsNotRepeated(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operations := strand(app, "stuck", 8, sandbox.DropRequest())
	retry := preview(t, app, app.Support, "action=retry").start()
	// Every send of the doomed round fails, so that the rules alone would allow another.
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	app.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if !request.IsWrite() {
			return sandbox.Fault{}
		}
		kill()
		return sandbox.Unavailable()
	})
	_, err := app.Queue.RunNext(ctx)
	require.Error(t, err)
	// The kill can also fall between another attempt's commit and its call.
	failed := 0
	for _, operation := range operations {
		failed += operation.Row().AttemptCount - 1
	}
	require.Positive(t, failed)
	require.Equal(t, "Running: 0 of 8", retry.standing())

	failSends(app, sandbox.Fault{})
	app.Restart()
	// A started queue would find the dead job and run it again.
	require.NoError(t, app.Queue.RunNow(t.Context(), jobs.BatchRound{Batch: retry.row().ID, Round: retry.row().Round}))
	app.Advance(3 * time.Minute)
	retry.post("resume", nil)
	app.Work()

	require.Contains(t, retry.standing(), "Finished")
	require.Len(t, app.Provider.Refunds(), 8-failed)
	require.Equal(t, failed, retry.browser.Get(retry.path+"?result=failed").Find("[data-row]").Length())
	for _, operation := range operations {
		require.Equal(t, 2, operation.Row().AttemptCount)
	}
}

func TestCancelLetsCallsUnderWayFinishAndStartsNoMore(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	strand(app, "stuck", 10, sandbox.DropRequest())
	retry := preview(t, app, app.Support, "action=retry").start()
	hang := app.Provider.HangNextRequest()
	var working sync.WaitGroup
	working.Go(app.Work)
	<-hang.Arrived()

	app.As(app.Manager).Post(retry.path+"/cancel", nil)
	hang.Release()
	working.Wait()
	app.Advance(5 * time.Minute)

	require.Equal(t, "Cancelled after 3 of 10", retry.standing())
	require.Len(t, app.Provider.Writes(), 13)
	require.Equal(t, http.StatusConflict, retry.post("resume", nil).Status)
}
