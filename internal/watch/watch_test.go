package watch_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

const (
	interval = 6 * time.Hour
	day      = 24 * time.Hour

	emptyList = `{"object": "list", "data": [], "has_more": false}`
)

// watching has Stripe's own default, and has had its first round, which found nothing to do.
func watching(t *testing.T, options ...apptest.Option) *apptest.App {
	t.Helper()
	app := apptest.New(t, append([]apptest.Option{apptest.Stripe("watch: null")}, options...)...)
	app.Work()
	return app
}

// rounds lets that many pass, and returns what they asked the provider.
func rounds(app *apptest.App, count int) []sandbox.Request {
	before := len(app.Provider.Requests())
	for range count {
		app.Advance(interval)
	}
	return app.Provider.Requests()[before:]
}

// refund is resolved, on a payment of its own.
func refund(app *apptest.App, name, account string) apptest.Operation {
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_" + name, Account: account})
	submission := apptest.Refund(name, 3000)
	submission.Payload, submission.Account = fmt.Appendf(nil, `{"charge": "ch_%s", "amount": 3000}`, name), account
	operation := app.Send(submission)
	operation.Is(rules.Resolved, rules.Applied)
	return operation
}

func fail(t *testing.T, app *apptest.App, operation apptest.Operation) {
	t.Helper()
	require.NoError(t, app.Provider.FailRefund(operation.Row().ProviderID, "expired_or_canceled_card"))
}

func listsAPeriod(request sandbox.Request) bool { return strings.Contains(request.RawQuery, "created") }

func faultWhen(app *apptest.App, meets func(sandbox.Request) bool, fault sandbox.Fault) {
	app.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if meets(request) {
			return fault
		}
		return sandbox.Fault{}
	})
}

// loseRefunds has Stripe know of none.
func loseRefunds(app *apptest.App) {
	app.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if strings.HasPrefix(request.Path, "/v1/refunds/") {
			return sandbox.RawReply(http.StatusNotFound, `{"error": {"type": "invalid_request_error", "code": "resource_missing", "message": "No such refund"}}`)
		}
		return sandbox.RawReply(http.StatusOK, emptyList)
	})
}

func standing(app *apptest.App) string {
	return app.As(app.Support).Get("/destinations/stripe").Text("main")
}

func TestARefundThatFailsLaterReopensWithNoWebhook(t *testing.T) {
	t.Parallel()
	app := watching(t)
	failing, slowed, sound := refund(app, "a", ""), refund(app, "b", ""), refund(app, "c", "")
	history := sound.Row().Seq
	rounds(app, 3)
	require.Regexp(t, "every 6 h, for 30 d.*Watching 3 closed operations. The watch last worked", standing(app))

	fail(t, app, failing)
	require.NoError(t, app.Provider.SetRefundStatus(slowed.Row().ProviderID, sandbox.RefundPending))
	rounds(app, 1)

	failing.Is(rules.InReview, rules.NotApplied)
	require.Equal(t, rules.Pending, slowed.Row().Outcome)
	require.Nil(t, slowed.Row().ClosedAt)
	require.Equal(t, history, sound.Row().Seq)
	require.Len(t, app.Provider.Writes(), 3)
	var notices int64
	require.NoError(t, app.DB.Model(&models.Notice{}).Where("operation_id = ?", failing.ID).Count(&notices).Error)
	require.Positive(t, notices)
}

func TestARefundThatIsGoneReopensOnceADirectReadSaysSo(t *testing.T) {
	t.Parallel()
	app := watching(t)
	gone := refund(app, "a", "")
	loseRefunds(app)

	rounds(app, 1)

	gone.Is(rules.InReview, rules.NotApplied)
	require.Len(t, app.Provider.Writes(), 1)
}

func TestARoundCostsItsPagesAndNothingWhenThereIsNothingToWatch(t *testing.T) {
	t.Parallel()
	app := watching(t)
	require.Empty(t, rounds(app, 2))
	for i := range 205 {
		refund(app, fmt.Sprint(i), "")
	}
	oldest := app.Operation("0")

	require.Len(t, rounds(app, 1), 3)
	fail(t, app, oldest)
	require.Len(t, rounds(app, 1), 4)
	oldest.Is(rules.InReview, rules.NotApplied)

	app.Skip(30 * day)
	require.Empty(t, rounds(app, 1))
	require.Contains(t, standing(app), "Nothing needed watching")
}

func TestReplicasAndRestartsShareOneRound(t *testing.T) {
	t.Parallel()
	app := watching(t)
	refund(app, "a", "")
	before := len(app.Provider.Requests())
	app.Skip(interval)

	var replicas sync.WaitGroup
	for range 3 {
		app.Restart()
		queue := app.Queue
		replicas.Go(func() { assert.NoError(t, queue.RunPeriodic(t.Context())) })
	}
	replicas.Wait()
	app.Work()
	app.Restart()
	app.Advance(interval - time.Minute)

	require.Len(t, app.Provider.Requests(), before+1)
}

func TestARoundWhoseJobWasLostGoesOn(t *testing.T) {
	t.Parallel()
	app := watching(t)
	failing := refund(app, "a", "")
	fail(t, app, failing)
	app.Provider.FailNextLookups(sandbox.Unavailable())
	rounds(app, 1)
	require.EqualValues(t, 1, app.DB.Exec("DELETE FROM river_job WHERE kind = 'watch_round'").RowsAffected)

	app.Advance(30 * time.Minute)

	failing.Is(rules.InReview, rules.NotApplied)
}

func TestWhatWasResolvedBeforeAnythingWatchedIsCovered(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	failing := refund(app, "a", "")
	fail(t, app, failing)
	require.Empty(t, rounds(app, 4))
	require.Contains(t, standing(app), "It is not watched")

	app.Restart(apptest.Stripe("watch: null"))
	app.Work()

	failing.Is(rules.InReview, rules.NotApplied)
}

func TestARefundMadeLongBeforeItsOperationIsListedWithoutAllThatCameBetween(t *testing.T) {
	t.Parallel()
	app := watching(t)
	old, err := app.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)
	require.NoError(t, app.Provider.SetRefundMetadata(old.ID, map[string]string{"operation_key": "found"}))
	app.Skip(50 * day)
	for range 300 {
		_, err := app.Provider.RefundByHand(app.Provider.AddCharge(sandbox.Charge{}).ID, 100)
		require.NoError(t, err)
	}
	app.Skip(50 * day)
	found := app.SendRefund("found", 3000)
	found.Is(rules.Resolved, rules.Applied)
	refund(app, "new", "")
	app.Work()

	require.Len(t, rounds(app, 1), 2)
	fail(t, app, found)
	rounds(app, 1)

	found.Is(rules.InReview, rules.NotApplied)
}

func TestAListThatIsWrongCostsEverFewerChecksAndWritesNothing(t *testing.T) {
	t.Parallel()
	app := watching(t)
	sound := refund(app, "a", "")
	history := sound.Row().Seq
	faultWhen(app, listsAPeriod, sandbox.RawReply(http.StatusOK, emptyList))

	require.Len(t, slices.DeleteFunc(rounds(app, 16), listsAPeriod), 3)
	require.Equal(t, history, sound.Row().Seq)

	fail(t, app, sound)
	app.Provider.ChooseFaults(nil)
	rounds(app, 1)
	sound.Is(rules.InReview, rules.NotApplied)
}

func TestAnAccountThatCannotBeReadIsShownAndStopsNoOther(t *testing.T) {
	t.Parallel()
	app := watching(t, apptest.Stripe("retry: {automatic: true}"))
	cutOff, other := refund(app, "a", "acct_a"), refund(app, "b", "acct_b")
	fail(t, app, cutOff)
	fail(t, app, other)
	faultWhen(app, func(request sandbox.Request) bool { return request.Account == "acct_a" }, sandbox.Unauthorized())

	rounds(app, 1)
	app.Advance(5 * time.Minute)

	cutOff.Is(rules.Resolved, rules.Applied)
	other.Is(rules.InReview, rules.NotApplied)
	require.Regexp(t, "Watch failing.*A late failure may go unseen. The watch could not read the list of acct_a", standing(app))
	refund(app, "new", "")

	app.Provider.ChooseFaults(nil)
	rounds(app, 1)
	cutOff.Is(rules.InReview, rules.NotApplied)
	require.NotContains(t, standing(app), "Watch failing")
}

func TestTheWatchWaitsOutRetryAfterAndLeavesMostOfTheRate(t *testing.T) {
	t.Parallel()
	app := watching(t)
	for _, name := range []string{"a", "b", "c"} {
		refund(app, name, "acct_"+name)
	}
	app.Restart(apptest.Stripe("limits: {rate: 1}"))
	before := len(app.Provider.Requests())
	app.Provider.FailNextLookups(sandbox.RateLimited(10 * time.Minute))

	app.Advance(interval)
	app.Advance(time.Hour)

	asked := app.Provider.Requests()[before:]
	require.Len(t, asked, 4)
	require.GreaterOrEqual(t, asked[1].Time.Sub(asked[0].Time), 10*time.Minute)
	require.GreaterOrEqual(t, asked[2].Time.Sub(asked[1].Time), 3*time.Second)
	require.NotContains(t, standing(app), "Watch failing")
}

func TestTheWatchGoesBehindWorkThatWaitsInLine(t *testing.T) {
	t.Parallel()
	app := watching(t)
	refund(app, "a", "")
	app.Restart(apptest.Stripe("limits: {rate: 1}"))
	require.NoError(t, app.DB.Transaction(func(tx *gorm.DB) error {
		return app.Queue.Add(tx, jobs.Probe{Destination: "stripe"}, jobs.To("stripe"), app.Now())
	}))
	// The lock keeps the job waiting, as a lane full of others would.
	waiting := app.DB.Begin()
	defer waiting.Rollback()
	require.NoError(t, waiting.Exec("SELECT FROM river_job WHERE kind = 'probe' FOR UPDATE").Error)
	app.Skip(interval)

	app.Work()
	require.False(t, slices.ContainsFunc(app.Provider.Requests(), listsAPeriod))
	require.NoError(t, waiting.Commit().Error)
	app.Advance(time.Minute)

	require.True(t, slices.ContainsFunc(app.Provider.Requests(), listsAPeriod))
}

func TestAnErasedOperationStillReopens(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*apptest.App, apptest.Operation){
		"failed": func(app *apptest.App, operation apptest.Operation) { fail(t, app, operation) },
		"gone":   func(app *apptest.App, _ apptest.Operation) { loseRefunds(app) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := watching(t, apptest.Config("erase_after: 1h"))
			erased := refund(app, "a", "")
			require.NoError(t, app.Provider.SetRefundMetadata(erased.Row().ProviderID, map[string]string{"customer": "Anna Berg"}))
			rounds(app, 2)
			require.True(t, erased.Row().Erased())

			lose(app, erased)
			rounds(app, 1)

			erased.Is(rules.InReview, rules.NotApplied)
			require.NotContains(t, app.Decrypted()["contents"], "Anna Berg")
		})
	}
}

func TestAnAPIIsWatchedByItsLookupOnlyIfToldTo(t *testing.T) {
	t.Parallel()
	app := watching(t)
	rejected, sound := app.Send(apptest.Job("job-1")), app.Send(apptest.Job("job-2"))
	history := sound.Row().Seq
	require.NoError(t, app.Provider.SetRecordState(rejected.Row().ProviderID, sandbox.RecordRejected))
	require.Empty(t, rounds(app, 2))

	app.Restart(apptest.Jobs("watch: {every: 1s, for: 2d}"))
	app.Work()
	before := len(app.Provider.Requests())
	for range 3 {
		app.Advance(time.Second)
	}

	require.Nil(t, rejected.Row().ClosedAt)
	require.Equal(t, rules.NotApplied, rejected.Row().Outcome)
	require.Len(t, app.Provider.Requests(), before+3)
	require.Equal(t, history, sound.Row().Seq)
}

func TestALookupThatKeepsFailingEndsTheRoundAndWritesNothing(t *testing.T) {
	t.Parallel()
	app := watching(t, apptest.Jobs("watch: true"))
	var last apptest.Operation
	for i := range 8 {
		last = app.Send(apptest.Job(fmt.Sprint("job-", i)))
	}
	history, before := last.Row().Seq, len(app.Provider.Requests())
	app.Provider.StartOutage(sandbox.Unavailable())

	app.Advance(interval)
	app.Advance(time.Hour)

	require.Len(t, app.Provider.Requests(), before+5*3)
	require.Equal(t, history, last.Row().Seq)
	require.Contains(t, app.As(app.Support).Get("/destinations/jobs").Text("main"), "Watch failing")
}

func TestAListThatNeverEndsShowsNothingMissing(t *testing.T) {
	t.Parallel()
	app := watching(t)
	kept := refund(app, "a", "")
	rounds(app, 1)
	app.Provider.ChooseFaults(func(sandbox.Request) sandbox.Fault { return sandbox.EndlessList("ch_a", 1) })
	period := models.WatchedPeriod{From: app.Now().Add(-day), To: app.Now()}
	nearlyGivenUp := models.WatchRound{Bookmark: &models.WatchBookmark{Enrolled: true, Periods: []models.WatchedPeriod{period}, Pages: 99_999}}
	require.NoError(t, app.DB.Where("destination = 'stripe'").Select("bookmark").Updates(&nearlyGivenUp).Error)
	before := len(app.Provider.Requests())

	app.Advance(time.Hour)

	require.Len(t, app.Provider.Requests(), before+1+3, "the last page is tried three times, and no refund is looked for")
	round, err := models.One[models.WatchRound](app.DB.Where("destination = 'stripe'"))
	require.NoError(t, err)
	require.Contains(t, round.Failure, "it does not end")
	kept.Is(rules.Resolved, rules.Applied)
}

func TestABankReferenceThatComesDaysLaterIsReadOnce(t *testing.T) {
	t.Parallel()
	const reference = "74240015001234567890123"
	app := watching(t)
	traced := refund(app, "a", "")
	rounds(app, 8)

	require.NoError(t, app.Provider.SetRefundDetails(traced.Row().ProviderID, sandbox.RefundDetails{BankReference: reference}))
	require.Len(t, rounds(app, 8), 8+1)

	traced.Is(rules.Resolved, rules.Applied)
	page := app.As(app.Support).Open(traced)
	require.Contains(t, page.Text("#for-customer"), "your bank can trace it by the reference "+reference)
	require.Regexp(t, "Bank reference ?"+reference, page.Text("#facts"))
	require.Equal(t, reference, app.Token.Get("/api/v1/operations/"+traced.ID.String()).Field("bank_reference"))
}
