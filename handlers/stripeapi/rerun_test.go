package stripeapi_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestRerunsUnderInventedKeysAreHeldAndExcludedTogether(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	requireTheRefund(t, app, refund(app, "first"))
	for _, key := range []string{"second", "third"} {
		requireUnfinished(t, app, refund(app, key), key, "inbox_held")
		require.Equal(t, rules.HeldByTwin, app.Operation(key).SeenBy(app.Support).Verdict.Holds[0].Kind)
	}
	require.Equal(t, "inbox_held", app.Token.Refund(thirty).Field("error.code"), "without any key")
	app.Token.Refund("charge=ch_1&amount=500", "Idempotency-Key: another amount")
	app.Token.Refund(thirty+"&metadata[request_id]=8", "Idempotency-Key: another request")
	require.Equal(t, 3, app.As(app.Support).Open(app.Operation("first")).Find("#reruns li").Length())

	excludeTogether(t, app, "third", "Exclude them as duplicates", "")

	for key, excluded := range map[string]bool{"second": true, "third": true, "first": false, "another amount": false, "another request": false} {
		require.Equal(t, excluded, app.Operation(key).Row().Duplicate, key)
	}
	require.Zero(t, app.As(app.Support).Open(app.Operation("first")).Find("#reruns").Length())
	require.Len(t, app.Provider.Writes(), 1)
}

func TestRerunsAreNoDuplicatesOfOneThatOnlyAwaitsApproval(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("approval_above: {EUR: 20}"))
	refund(app, "first")
	requireUnfinished(t, app, refund(app, "second"), "second", "inbox_held")

	offers := app.As(app.Support).Open(app.Operation("second")).Text("#reruns .button")

	require.Contains(t, offers, "Keep this one")
	require.NotContains(t, offers, "as duplicates")
}

func TestABatchSaysThatAnAppsCustomerMayHaveBeenPaid(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.RateLimited(0))
	refund(app, "k")
	support := app.As(app.Support)

	preview := support.Post("/batches", url.Values{"action": {"retry"}})
	app.Work()

	require.Contains(t, support.Get(preview.Path).Text("main"), "may have been paid another way")
}

func TestKeysThatTheAppChoseTellEqualRefundsApart(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for _, key := range []string{"item-1", "item-2", "item-2"} {
		require.Equal(t, http.StatusOK, app.Token.Refund(thirty+"&metadata[operation_key]="+key).Status)
	}
	require.Len(t, app.Provider.Refunds(), 2)
}

// previewTogether follows a link among an operation's reruns, and returns the function that confirms the batch.
func previewTogether(t *testing.T, app *apptest.App, user models.User, key, label string, category rules.Category) (confirm func() apptest.Page) {
	t.Helper()
	browser := app.As(user)
	link, offered := browser.Open(app.Operation(key)).Find(`#reruns a:contains("` + label + `")`).Attr("href")
	require.True(t, offered)
	form := url.Values{"reason": {"The job ran again"}, "category": {string(category)}}
	for _, field := range browser.Get(link).Find(`form[action="/batches"] input[type=hidden]`).EachIter() {
		form.Add(field.AttrOr("name", ""), field.AttrOr("value", ""))
	}
	preview := browser.Post("/batches", form)
	app.Work()
	return func() apptest.Page {
		require.Equal(t, http.StatusOK, browser.Post(preview.Path+"/confirm", nil).Status)
		app.Work()
		return browser.Get(preview.Path)
	}
}

func excludeTogether(t *testing.T, app *apptest.App, key, label string, category rules.Category) apptest.Page {
	t.Helper()
	return previewTogether(t, app, app.Support, key, label, category)()
}

// allFailed has an app ask under each key while sending is paused.
func allFailed(t *testing.T, keys ...string) *apptest.App {
	t.Helper()
	app := apptest.New(t)
	require.NoError(t, app.Inbox.Pause(t.Context(), app.Approver.Actor(), atStripe, "Looking into it"))
	for _, key := range keys {
		refund(app, key)
	}
	require.NoError(t, app.Inbox.Resume(t.Context(), app.Approver.Actor(), atStripe, "Done"))
	app.Work()
	return app
}

func TestExcludedRerunsShowTheOriginalsOutcomeAndComeBackIfItFails(t *testing.T) {
	t.Parallel()
	for name, exclude := range map[string]func(*testing.T) *apptest.App{
		"from the original's page": func(t *testing.T) *apptest.App {
			app := allFailed(t, "paid", "second", "third")
			refund(app, "paid")
			excludeTogether(t, app, "paid", "as duplicates", "")
			return app
		},
		"from a rerun's page": func(t *testing.T) *apptest.App {
			app := allFailed(t, "second", "paid", "third")
			refund(app, "paid")
			excludeTogether(t, app, "third", "as duplicates", "")
			return app
		},
		"keeping one": func(t *testing.T) *apptest.App {
			app := allFailed(t, "second", "paid", "third")
			excludeTogether(t, app, "paid", "Keep this one", "")
			require.Contains(t, refund(app, "second").Field("error.message"), "has not gone through yet")
			app.As(app.Support).Do(app.Operation("paid"), rules.ActionRetry, nil)
			return app
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, reruns := exclude(t), []string{"second", "third"}
			support := app.As(app.Support)
			for _, key := range reruns {
				page, reply := support.Open(app.Operation(key)), refund(app, key)
				require.Contains(t, page.Text("main"), "According to our records, your refund of €30.00 was issued")
				require.Contains(t, page.Text("main"), "The job ran again")
				requireUnfinished(t, app, reply, key, "inbox_duplicate")
				require.Contains(t, reply.Field("error.message"), "which went through")
			}
			require.Len(t, app.Provider.Refunds(), 1)

			require.NoError(t, app.Provider.FailRefund(app.Provider.Refunds()[0].ID, "declined"))
			support.Do(app.Operation("paid"), rules.ActionCheck, nil)
			app.Advance(time.Minute)
			for _, key := range reruns {
				require.False(t, app.Operation(key).Row().State.Closed(), key)
				refund(app, key)
			}
			require.Len(t, app.Provider.Writes(), 1)
			require.NotContains(t, support.Open(app.Operation("paid")).Text("#reruns"), "Keep this one")

			for _, key := range reruns {
				support.Do(app.Operation(key), rules.ActionRetry, nil)
			}
			app.Operation("second").Is(rules.Resolved, rules.Applied)
			require.Len(t, app.Provider.Writes(), 2)
		})
	}
}

func TestRerunsComeBackIfTheKeptOneClosesUnpaid(t *testing.T) {
	t.Parallel()
	app := allFailed(t, "kept", "rerun")
	excludeTogether(t, app, "kept", "Keep this one", "")

	app.As(app.Support).Do(app.Operation("kept"), rules.ActionExclude, url.Values{"category": {"withdrawn"}, "reason": {"Withdrawn."}})
	app.Advance(time.Minute)

	require.False(t, app.Operation("rerun").Row().State.Closed())
	require.Empty(t, app.Provider.Writes())
}

func TestTwoPeopleWhoEachKeepTheirOwnLeaveOneToPay(t *testing.T) {
	t.Parallel()
	app := allFailed(t, "first", "second")
	keepFirst := previewTogether(t, app, app.Support, "first", "Keep this one", "")
	keepSecond := previewTogether(t, app, app.Approver, "second", "Keep this one", "")

	keepFirst()
	require.Contains(t, keepSecond().Text("#batch-groups"), "cannot rest on it")

	app.Operation("second").Is(rules.Excluded, rules.NotSent)
	requireTheRefund(t, app, refund(app, "first"))
}

func TestRerunsThatWereSettledAnotherWayAreAllExcluded(t *testing.T) {
	t.Parallel()
	keys := strings.Fields("a b c d e f g h")
	app := allFailed(t, keys...)
	confirm := previewTogether(t, app, app.Support, "b", "Exclude them all", rules.SettledAnotherWay)
	app.As(app.Approver).Do(app.Operation("h"), rules.ActionHandOver, url.Values{"owner": {fmt.Sprint(app.Approver.ID)}})

	require.Contains(t, confirm().Text("#batch-standing"), "7 done, 1 skipped")

	for _, key := range keys {
		require.Equal(t, key != "h", app.Operation(key).Row().PaidOtherwise, key)
	}
	requireUnfinished(t, app, refund(app, "later"), "later", "inbox_held")
	require.Empty(t, app.Provider.Writes())
}

func TestADuplicateOfNoNamedOriginalDoesNotDenyTheRefund(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund(app, "first")
	refund(app, "rerun")

	page := app.As(app.Support).Do(app.Operation("rerun"), rules.ActionExclude, url.Values{"category": {"duplicate_request"}, "reason": {"Again."}})

	require.Contains(t, page.Text("main"), "a repeat of another")
	require.NotContains(t, page.Text("main"), "We did not issue")
	requireUnfinished(t, app, refund(app, "rerun"), "rerun", "inbox_duplicate")
}

func TestARerunOnADisputedPaymentWaitsForAPerson(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, automatic)
	// The provider refuses only once, and would then pay.
	app.Provider.FailNext(sandbox.RawReply(http.StatusBadRequest, `{"error": {"type": "invalid_request_error", "code": "charge_disputed", "message": "Charged back."}}`))
	require.Equal(t, "charge_disputed", refund(app, "first").Field("error.code"))
	support := app.As(app.Support)

	require.Contains(t, refund(app, "rerun").Field("error.message"), "this payment is disputed")
	for _, key := range []string{"rerun", "first"} {
		support.Do(app.Operation(key), rules.ActionExclude, url.Values{"category": {"other"}, "reason": {"Disputed."}})
	}
	requireUnfinished(t, app, refund(app, "later"), "later", "inbox_not_sent")
	app.Advance(time.Minute)
	require.Len(t, app.Provider.Writes(), 1)
	require.Contains(t, support.Open(app.Operation("later")).Text("#doubt"), "could pay twice")

	support.Do(app.Operation("later"), rules.ActionRetry, nil)
	require.Len(t, app.Provider.Refunds(), 1)
}
