package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// unanswered sends a refund of EUR 30.00 that meets the fault.
func unanswered(app *apptest.App, fault sandbox.Fault) apptest.Operation {
	app.Provider.FailNext(fault)
	return app.SendRefund("request-1042:refund", 3000)
}

func because(reason string) url.Values { return url.Values{"reason": {reason}} }

func TestCheckResolvesARefundWhoseReplyWasLost(t *testing.T) {
	t.Parallel()
	pgtest.MainJob(t)
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropReply()), app.As(app.Support)
	before := support.Open(refund)
	require.Equal(t, "The customer may already have been refunded", before.Headline())
	require.Equal(t, "Check provider", before.Text("#next-step .button-primary"))
	require.Contains(t, before.Text("#for-customer"), "confirming whether")

	page := support.Do(refund, rules.ActionCheck, nil)

	require.Len(t, app.Provider.Refunds(), 1)
	require.Contains(t, page.Headline(), "confirms the refund")
	require.Contains(t, page.Flash(), app.Provider.Refunds()[0].ID)
	require.Contains(t, page.Text("#evidence"), "€30.00 · Succeeded")
	require.Contains(t, page.Text("#history"), "Sample support")
}

func TestRetryNamesTheActAndRepeatsTheSameRequest(t *testing.T) {
	t.Parallel()
	pgtest.MainJob(t)
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropRequest()), app.As(app.Support)
	confirmation := support.Get(refund.Path() + "/retry")
	require.Equal(t, "Send the €30.00 refund again", confirmation.Text("#confirm"))
	require.Contains(t, confirmation.Text("main"), apptest.Charge)
	require.Len(t, app.Provider.Writes(), 1)

	page := support.Post(refund.Path()+"/retry", url.Values{"version": {confirmation.Version()}})

	writes := app.Provider.Writes()
	require.Len(t, app.Provider.Refunds(), 1)
	require.Equal(t, writes[0].IdempotencyKey, writes[1].IdempotencyKey)
	require.Equal(t, writes[0].Body, writes[1].Body)
	require.Contains(t, page.Flash(), "confirms the refund")
	require.Equal(t, "You", page.Text("#owner"))
}

func TestARetryWhoseCheckFindsTheRefundSaysThatNothingWasSent(t *testing.T) {
	t.Parallel()
	pgtest.MainJob(t)
	app := apptest.New(t)
	refund := unanswered(app, sandbox.DropReply())

	page := app.As(app.Support).Do(refund, rules.ActionRetry, nil)

	require.Len(t, app.Provider.Writes(), 1)
	require.Contains(t, page.Flash(), "Nothing was sent")
	require.Contains(t, page.Headline(), "confirms the refund")
}

func TestOneFormPostedManyTimesMakesOneCall(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropRequest()), app.As(app.Support)
	form := url.Values{"version": {support.Open(refund).Version()}}

	pages := make([]apptest.Page, 20)
	var posts sync.WaitGroup
	for i := range pages {
		posts.Go(func() { pages[i] = support.Post(refund.Path()+"/retry", form) })
	}
	posts.Wait()
	pages = append(pages, support.Post(refund.Path()+"/retry", form))

	require.Len(t, app.Provider.Refunds(), 1)
	require.Len(t, app.Provider.Writes(), 2)
	var winners int
	for _, page := range pages {
		if page.Status == http.StatusOK {
			winners++
			continue
		}
		require.Equal(t, http.StatusConflict, page.Status)
		require.Contains(t, page.Text("#refusal"), "What happened meanwhile")
	}
	require.Equal(t, 1, winners)
	require.Contains(t, pages[20].Headline(), "confirms the refund")
}

func TestAfterTheKeyExpiresOnlyASignedFindingSendsIt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("lookup: false"))
	refund := unanswered(app, sandbox.DropRequest())
	app.Advance(25 * time.Hour)
	support := app.As(app.Support)
	require.Contains(t, support.Open(refund).Text("#blocked"), "An earlier attempt may have gone through")
	for _, form := range []url.Values{nil, {"version": {support.Open(refund).Version()}}} {
		refused := support.Post(refund.Path()+"/retry", form)
		require.Equal(t, http.StatusConflict, refused.Status)
		require.Contains(t, refused.Text("#refusal"), "An earlier attempt may have gone through")
		require.Contains(t, refused.Text("#refusal"), "no provider was called")
	}
	undecided := support.Do(refund, rules.ActionFinding, because("Looked at the payment"))
	require.Equal(t, http.StatusUnprocessableEntity, undecided.Status)
	require.Equal(t, "Looked at the payment", undecided.Text("textarea[name=reason]"))

	asked := support.Do(refund, rules.ActionFinding, url.Values{"present": {"no"}, "send": {"yes"}, "reason": {"Looked at the payment"}})
	require.Contains(t, asked.Flash(), "An approver has been asked")
	require.Equal(t, refund.Proposal().Path(), asked.Find("#proposals a").AttrOr("href", ""))
	require.Len(t, app.Provider.Writes(), 1)
	approved := app.As(app.Approver).Approve(refund.Proposal())

	require.Len(t, app.Provider.Refunds(), 1)
	require.Contains(t, approved.Text("#result"), "confirms the refund")
}

func TestAHandMadeRefundStopsTheRetryAndCanBeLinked(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.DropRequest()), app.As(app.Support)
	byHand, err := app.Provider.RefundByHand(apptest.Charge, 3000)
	require.NoError(t, err)

	refused := support.Do(refund, rules.ActionRetry, nil)
	require.Equal(t, http.StatusConflict, refused.Status)
	require.Contains(t, refused.Text("#refusal"), "only read")
	require.Contains(t, support.Open(refund).Text("#hold .is-holding"), byHand.ID)
	offered := support.Get(refund.Path()+"/link").Find("input[name=provider_id]").AttrOr("value", "")
	page := support.Do(refund, rules.ActionLink, url.Values{"provider_id": {offered}})

	require.Contains(t, page.Headline(), "confirms the refund")
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestExcludingNeedsAReasonAndCanBeUndone(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := unanswered(app, sandbox.Unauthorized()), app.As(app.Support)

	refused := support.Do(refund, rules.ActionExclude, url.Values{"category": {"withdrawn"}, "reason": {" "}})
	require.Equal(t, http.StatusUnprocessableEntity, refused.Status)
	require.Contains(t, refused.Text(".error-summary"), "The reason must not be empty.")
	require.Equal(t, "withdrawn", refused.Find("input[checked]").AttrOr("value", ""))
	require.Nil(t, refund.Row().OwnerID)

	require.Equal(t, "Excluded", support.Do(refund, rules.ActionExclude, excludeAs(rules.Withdrawn)).Text("#state"))
	require.Equal(t, "Awaiting repair", support.Do(refund, rules.ActionReopen, because("Wanted after all")).Text("#state"))
	require.Empty(t, app.Provider.Refunds())
}

func TestOnlyTheOwnerRetriesAndTakingOverIsLogged(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, second := unanswered(app, sandbox.DropRequest()), app.As(app.Support2)
	app.As(app.Manager).Do(refund, rules.ActionHandOver, url.Values{"owner": {fmt.Sprint(app.Support.ID)}, "note": {"Yours today"}})

	require.Equal(t, http.StatusForbidden, second.Do(refund, rules.ActionRetry, nil).Status)
	take := url.Values{"owner": {second.Open(refund).Find("#operation-header [name=owner]").AttrOr("value", "")}}
	page := second.Do(refund, rules.ActionHandOver, take)
	require.Equal(t, "It is yours now.", page.Flash())
	require.Zero(t, page.Find("#operation-header [name=owner]").Length())
	require.Equal(t, http.StatusConflict, second.Do(refund, rules.ActionHandOver, take).Status)

	require.Len(t, app.Provider.Writes(), 1)
	require.Contains(t, page.Text("#history"), "Took it over from Sample support.")
	require.Contains(t, page.Text("#history"), "Yours today")
}

func TestPeoplesAndProvidersTextStaysText(t *testing.T) {
	t.Parallel()
	app, markup := apptest.New(t), `<script>alert(1)</script>`
	submission := apptest.Job("job")
	submission.Title, submission.Payload = markup, []byte(`{"reference": "job", "site_id": "a\u0000`+markup+`"}`)
	app.Provider.FailNext(sandbox.RawReply(http.StatusBadGateway, "\x00\xff"+markup))
	job, support := app.Send(submission), app.As(app.Support)

	page := support.Post(job.Path()+"/note", url.Values{"note": {markup}})

	require.Equal(t, http.StatusOK, page.Status)
	require.Contains(t, page.Text("#payload"), `a\u0000`+markup)
	require.Contains(t, page.Text("#history"), "\uFFFD"+markup)
	for _, shown := range []apptest.Page{page, support.Get("/"), support.Get("/?q=" + url.QueryEscape(markup))} {
		require.Contains(t, shown.Text("main"), markup)
		require.Zero(t, shown.Find("body script").Length())
	}
}

func TestALargePayloadIsALabelledPreviewWithTheWholeAtHand(t *testing.T) {
	t.Parallel()
	app, submission := apptest.New(t), apptest.Job("job")
	submission.Payload = fmt.Appendf(nil, `{"reference":"job","site_id":"1","notes":%q}`, strings.Repeat("é", 400_000))
	support := app.As(app.Support)

	page := support.Open(app.Report(submission))
	whole := support.Get(page.Find("#saved-payload a").AttrOr("href", ""))

	require.Contains(t, page.Text("#saved-payload"), "Preview: the first")
	require.Less(t, len(page.Body), 50_000)
	require.Equal(t, string(submission.Payload), whole.Body)
	require.Contains(t, whole.Header.Get("Content-Type"), "text/plain")
}

func TestSensitiveFieldsShowOnlyAfterALoggedReveal(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job, support := app.Send(apptest.Job("job")), app.As(app.Support)
	require.NotContains(t, support.Open(job).Body, "contact@example.com")

	require.Contains(t, support.Do(job, rules.ActionReveal, nil).Text("#payload"), "contact@example.com")

	after := support.Get(job.Path() + "/reveal")
	require.NotContains(t, after.Body, "contact@example.com")
	require.Contains(t, after.Text("#history"), "Revealed the masked fields.")
}

func TestThePageSaysWhatTheInboxWillDoAndRefreshesMeanwhile(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("lookup: {automatic: true}"))
	refund := unanswered(app, sandbox.DropReply())

	waiting := app.As(app.Support).Open(refund)
	app.Advance(10 * time.Minute)
	done := app.As(app.Support).Open(refund)

	require.Contains(t, waiting.Text("#plan"), "The inbox checks Stripe by itself")
	require.Contains(t, []string{"2", "10"}, waiting.Find("#operation-header").AttrOr("data-live", ""))
	require.Contains(t, done.Headline(), "confirms the refund")
	require.Equal(t, "30", done.Find("#operation-header").AttrOr("data-live", ""))
}

func TestLongHistoriesArePaged(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	job, support := app.Report(apptest.Job("job"), inbox.ReportedAttempt{Error: "timeout"}), app.As(app.Support)
	for range 50 {
		_, err := app.Inbox.Note(t.Context(), inbox.Command{Operation: job.ID, Actor: app.Support.Actor()}, "Chased")
		require.NoError(t, err)
	}

	newest := support.Open(job)
	earlier := support.Get(newest.Find("#history > a").AttrOr("href", ""))

	require.NotContains(t, newest.Text("#history"), "Reported by the workflow")
	require.Contains(t, earlier.Text("#history"), "Reported by the workflow")
}

func TestAnActionsMessageShowsOnlyOnItsOwnOperation(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, other, support := unanswered(app, sandbox.DropReply()), app.Report(apptest.Job("job")), app.As(app.Support)
	// A live refresh leaves the message waiting, as a tab that was closed would.
	support.Header.Set("X-Live-Refresh", "1")
	support.Do(refund, rules.ActionCheck, nil)
	support.Header.Del("X-Live-Refresh")

	require.Empty(t, support.Open(other).Flash())
	require.Contains(t, support.Open(refund).Flash(), "found refund")
}
