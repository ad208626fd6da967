package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// appInAnOutage has outage 1: five refunds whose reply was lost, one of them since resolved.
// A sixth failed in another way.
func appInAnOutage(t *testing.T) *apptest.App {
	app := apptest.New(t)
	for i, currency := range []string{"EUR", "EUR", "EUR", "JPY"} {
		charge := fmt.Sprint("ch_outage", i)
		app.Provider.AddCharge(sandbox.Charge{ID: charge, Amount: 9000, Currency: currency})
		app.Provider.DropNextReply()
		app.Send(inbox.Submission{
			Key: charge, Destination: "stripe", Currency: currency, Payload: fmt.Appendf(nil, `{"charge": %q, "amount": 1500}`, charge),
		})
	}
	app.Report(inbox.Submission{Key: "in-full", Destination: "stripe", Payload: []byte(`{"charge": "ch_other"}`)},
		inbox.ReportedAttempt{ID: "1", Error: "timeout"})
	app.Provider.FailNext(sandbox.Unauthorized())
	app.SendRefund("refused", 100)
	_, err := app.Inbox.Check(t.Context(), app.Operation("ch_outage0").By(app.Support))
	require.NoError(t, err)
	app.Work()
	return app
}

func TestAnOutagesFiguresLeadToExactlyTheirOperations(t *testing.T) {
	t.Parallel()
	app := appInAnOutage(t)
	browser := app.As(app.Support)

	list := browser.Get("/outages")
	require.Equal(t, "Stripe: no answer", list.Text("#open-outages [data-row]"))
	require.Equal(t, "4 of 5 still open", list.Text(".outage-count"))
	for _, money := range []string{"€30.00", "¥1,500", "1 with no amount"} {
		require.Contains(t, list.Text(".outage-money"), money)
	}
	require.Contains(t, list.Text("#outage-rule"), "when 3 operations")

	page := browser.Get("/outages/1")
	for selector, want := range map[string]int{
		"#this-outage p a": 4, "#all": 5, "#unknown .unpriced a": 1, "#whole-provider p a": 5,
		"#done .sum a": 1, "#by-outcome a:contains('Unknown')": 4,
	} {
		link := page.Find(selector)
		require.Contains(t, link.Text(), fmt.Sprint(want), selector)
		require.Equal(t, want, browser.Get(link.AttrOr("href", "")).Find("[data-row]").Length(), selector)
	}
	perCurrency := page.Find("#unknown .sum a")
	require.Greater(t, perCurrency.Length(), 1)
	for _, link := range perCurrency.EachIter() {
		listed := browser.Get(link.AttrOr("href", "")).Find("[data-row]").Length()
		require.Regexp(t, fmt.Sprintf("^%d operations?$", listed), link.Text())
	}
}

func TestAnOutagesPartsAddUp(t *testing.T) {
	t.Parallel()
	app := appInAnOutage(t)
	_, err := app.Inbox.Exclude(t.Context(), app.Operation("ch_outage1").By(app.Approver), rules.Withdrawn, "No longer wanted.")
	require.NoError(t, err)
	_, err = app.Inbox.Check(t.Context(), app.Operation("ch_outage2").By(app.Support))
	require.NoError(t, err)
	_, err = app.Inbox.Reopen(t.Context(), app.Operation("ch_outage2").By(app.Approver), "Was it the right card?")
	require.NoError(t, err)
	browser := app.As(app.Support)

	page := browser.Get("/outages/1")
	require.Equal(t, []string{"Unknown, still open 2", "Refunded or done, still open 1", "Refunded or done 1", "Excluded 1", "All 5"}, textsOf(page, "#by-outcome li"))
	for _, part := range []string{"#still-open", "#done", "#excluded"} {
		require.Contains(t, page.Text(part), "€15.00", part)
	}
	require.Regexp(t, `In all.*€45\.00.*done.*€15\.00.*open.*€15\.00.*Excluded.*€15\.00.*Unknown`, browser.Get("/outages/1/record").Text("#money"))
}

func TestAnOutageOffersEachRoleItsBatches(t *testing.T) {
	t.Parallel()
	app := appInAnOutage(t)
	offered := func(user models.User) []string {
		return app.As(user).Get("/outages/1").Find("#this-outage a.button").Map(func(_ int, link *goquery.Selection) string {
			return strings.TrimPrefix(link.AttrOr("href", ""), "/batches/new?action=")
		})
	}
	const list = "&list=outage%3D1"
	require.Equal(t, []string{"check" + list, "retry" + list, "exclude" + list, "assign" + list}, offered(app.Support))
	require.Equal(t, []string{"assign" + list}, offered(app.Manager))
	require.Empty(t, offered(app.Admin))
}

func TestAnOutageSaysWhetherItsProviderIsPaused(t *testing.T) {
	t.Parallel()
	app := appInAnOutage(t)
	browser := app.As(app.Support)
	require.Contains(t, browser.Get("/outages/1").Text("#sending"), "Nobody has paused Stripe")

	stripe := models.Target{Scope: models.ScopeDestination, Name: "stripe"}
	require.NoError(t, app.Inbox.Pause(t.Context(), app.Manager.Actor(), stripe, "It is down."))
	require.Regexp(t, "Sample manager paused Stripe .*It is down", browser.Get("/outages/1").Text("#sending"))
}

func TestAnOutageKeepsItsOwnersAndNotes(t *testing.T) {
	t.Parallel()
	app := appInAnOutage(t)
	support, manager := app.As(app.Support), app.As(app.Manager)

	support.Post("/outages/1/take", nil)
	support.Post("/outages/1/take", nil)
	support.Post("/outages/1/note", url.Values{"note": {"<b>Asked</b> the provider."}})
	manager.Post("/outages/1/hand-over", url.Values{"owner": {fmt.Sprint(app.Approver.ID)}})

	require.Contains(t, support.Post("/outages/1/hand-over", url.Values{"owner": {""}}).Text(".error-summary"), "Choose a person.")
	for _, owner := range []string{"x", "999", fmt.Sprint(app.Admin.ID)} {
		require.Contains(t, support.Post("/outages/1/hand-over", url.Values{"owner": {owner}}).Text(".error-summary"), "The owner must")
	}
	for _, note := range []string{" ", "a\x00", strings.Repeat("é", 5001)} {
		refused := support.Post("/outages/1/note", url.Values{"note": {note}})
		require.Equal(t, http.StatusUnprocessableEntity, refused.Status)
		require.Len(t, []rune(refused.Find("textarea").Text()), len([]rune(note)), "what was typed is kept")
	}
	require.Equal(t, http.StatusForbidden, app.As(app.Admin).Post("/outages/1/take", nil).Status)
	require.Equal(t, http.StatusNotFound, support.Post("/outages/2/take", nil).Status)
	require.Equal(t, http.StatusNotFound, support.Get("/outages/2").Status)
	require.Equal(t, http.StatusBadRequest, support.Get("/outages?page=0").Status)

	page := support.Get("/outages/1")
	require.Equal(t, "Sample approver", page.Text(".outage-owner"))
	require.Equal(t, 3, page.Find("#notes li").Length())
	require.Regexp(t, "Sample manager.*Handed it from Sample support to Sample approver.*<b>Asked</b>.*Took it", page.Text("#notes"))
	require.ErrorContains(t, app.DB.Exec("DELETE FROM outage_notes").Error, "append-only")
}

// runOnOutage runs a batch on the open operations of outage 1.
func runOnOutage(t *testing.T, app *apptest.App, by models.User, request batch.Request) {
	t.Helper()
	request.Selection.Filter.Outage = 1
	preview, err := app.Batches.Preview(t.Context(), by.Actor(), request)
	require.NoError(t, err)
	require.NoError(t, app.Batches.Confirm(t.Context(), preview.ID, by.Actor()))
	app.Advance(time.Minute)
}

// appWithLostRefunds has outage 1: a refund whose reply was lost, and three whose request was.
func appWithLostRefunds(t *testing.T) *apptest.App {
	app := apptest.New(t)
	for i, fault := range []sandbox.Fault{sandbox.DropReply(), sandbox.DropRequest(), sandbox.DropRequest(), sandbox.DropRequest()} {
		refund := apptest.Refund(fmt.Sprint("ch_lost", i), 1500)
		app.Provider.AddCharge(sandbox.Charge{ID: refund.Key, Amount: 9000, Currency: "EUR"})
		refund.Payload = fmt.Appendf(nil, `{"charge": %q, "amount": 1500}`, refund.Key)
		app.Provider.FailNext(fault)
		app.Send(refund)
	}
	app.Work()
	return app
}

func TestAnOutageIsRecoveredOnlyIfAllOfItWentThrough(t *testing.T) {
	t.Parallel()
	for want, request := range map[string]batch.Request{
		"Recovered 4 of 4 refunded or done":                                         {Action: models.BatchRetry},
		"Closed, not known 0 of 4 refunded or done · 4 set aside without an answer": {Action: models.BatchExclude, Category: rules.Withdrawn, Reason: "No longer wanted."},
	} {
		app := appWithLostRefunds(t)
		runOnOutage(t, app, app.Approver, request)
		support := app.As(app.Support)
		require.Equal(t, want, support.Get("/outages").Text("#past-outages .outage-status"))
		require.Equal(t, want, support.Get("/outages/1").Text("#summary"))
	}
}
