package alert_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func count(t *testing.T, app *apptest.App, from string) (rows int) {
	t.Helper()
	require.NoError(t, app.DB.Raw("SELECT count(*) FROM "+from).Scan(&rows).Error)
	return rows
}

func TestOnlyWhatStillNeedsSomebodyElseIsTold(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t)
	app.Send(owned(apptest.Refund("works", 700)))
	require.Zero(t, count(t, app, "notices"))

	refund := lose(app, "lost")
	_, err := app.Inbox.HandOver(t.Context(), refund.By(app.Support2), app.Support2.ID, "")
	require.NoError(t, err)
	settle(app)
	require.Empty(t, mail.headlines(), "it is no longer the first owner's, and the second took it")

	_, err = app.Inbox.HandOver(t.Context(), refund.By(app.Support2), app.Support.ID, "")
	require.NoError(t, err)
	settle(app)
	require.Equal(t, []string{"support: Assigned to you: " + refund.Row().Name()}, mail.headlines())
}

func TestWatchersHearOfWhatIsOnlyForPeopleWhoAreAway(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t, apptest.Config("workflows: {support-refunds: {resolve_within: 10h, escalate_to: approver@example.com}}"))
	refund := app.Send(owned(apptest.Refund("done", 700)))
	for _, user := range []models.User{app.Support, app.Approver} {
		require.NoError(t, app.Auth.SetAway(t.Context(), user.Actor(), user.ID, app.Now().Add(48*time.Hour)))
	}
	name := refund.Row().Name()

	_, err := app.Inbox.Reopen(t.Context(), refund.By(app.Approver2), "The customer disputes it")
	require.NoError(t, err)
	settle(app)
	require.ElementsMatch(t, []string{"support: Reopened: " + name, "manager: Reopened: " + name}, mail.headlines())

	app.Advance(9 * time.Hour)
	settle(app)
	require.ElementsMatch(t, []string{"approver: Escalated: " + name, "manager: Escalated: " + name}, mail.headlines())
}

func TestAnExclusionThatTurnsOutAppliedIsTold(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t)
	refund := lose(app, "lost")
	_, err := app.Inbox.Exclude(t.Context(), refund.By(app.Support), rules.Other, "Given up")
	require.NoError(t, err)
	app.As(app.Approver).Approve(refund.Proposal())
	refund.Is(rules.Excluded, rules.Unknown)
	settle(app)

	_, err = app.Inbox.Check(t.Context(), refund.By(app.Support2))
	require.NoError(t, err)
	settle(app)

	require.Equal(t, rules.Applied, refund.Row().Outcome)
	require.Len(t, app.Provider.Refunds(), 1)
	require.Equal(t, []string{"support: Reopened by new evidence: " + refund.Row().Name()}, mail.headlines())
}

func TestReopeningAndTheLimitAreTold(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t, apptest.Stripe("retry: {automatic: true, max_attempts: 2}"))
	done := app.Send(owned(apptest.Refund("done", 700)))
	_, err := app.Inbox.Reopen(t.Context(), done.By(app.Approver), "The customer disputes it")
	require.NoError(t, err)
	app.Provider.FailNext(sandbox.RateLimited(0), sandbox.RateLimited(0))
	stuck := app.Send(owned(apptest.Refund("stuck", 100)))
	app.Advance(10 * time.Minute)
	require.ElementsMatch(t, []string{"support: Reopened: " + done.Row().Name(), "support: Retry limit reached: " + stuck.Row().Name()}, mail.headlines())
}

func TestApproversAreAskedAndRemindedUntilItLapses(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t)
	submission := apptest.Refund("refund", 100)
	submission.Owner = app.Approver.Email
	refund := app.Send(submission)
	_, err := app.Inbox.Compensate(t.Context(), refund.By(app.Approver), "apologise", "", "It was late")
	require.NoError(t, err)
	name := refund.Row().Name()
	settle(app)
	require.Equal(t, []string{"approver2: Approval needed: " + name}, mail.headlines())
	for _, days := range []time.Duration{1, 5} {
		app.Advance(days * 24 * time.Hour)
		require.Equal(t, []string{"approver2: Approval still needed: " + name}, mail.headlines())
	}
	app.Advance(24 * time.Hour)
	require.Equal(t, []string{"approver: Proposal lapsed: " + name}, mail.headlines())
}

func TestDeadlinesAndPausesAreTold(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t, apptest.Config("workflows: {support-refunds: {resolve_within: 4h, escalate_to: approver@example.com}}"))
	name := lose(app, "lost").Row().Name()
	target := models.Target{Scope: models.ScopeDestination, Name: "stripe"}
	require.NoError(t, app.Inbox.Pause(t.Context(), app.Support.Actor(), target, "Looking into it"))
	settle(app)
	letters := mail.take()
	require.Len(t, letters, 2)
	for _, letter := range letters {
		require.Contains(t, letter.body, "Processing is paused.")
		require.Contains(t, letter.body, "support-refunds")
	}
	require.Equal(t, "Paused: destination stripe", letters[1].subject)
	scraped := metrics(app)
	for _, line := range []string{`paused{name="stripe",scope="destination"} 1`, "unknown_outcomes 1", "oldest_open_age_seconds 60", `open_operations{state="in_review"} 1`} {
		require.Contains(t, scraped, "recovery_inbox_"+line+"\n")
	}
	require.Equal(t, http.StatusUnauthorized, app.As(app.Admin).Get("/metrics").Status)

	app.Advance(5 * time.Hour)
	settle(app)
	require.Subset(t, mail.headlines(), []string{"approver: Escalated: " + name, "support: Overdue: " + name})
}

func TestSilenceIsToldOnceUntilTheWorkflowComesBack(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t, apptest.Config("workflows: {support-refunds: {expect_work_every: 1h}}"))
	silent := []string{"manager: Silent workflow: support-refunds"}
	app.Advance(61 * time.Minute)
	require.Equal(t, silent, mail.headlines(), "it has never sent anything")
	app.Advance(5 * time.Hour)
	require.Empty(t, mail.headlines())
	require.Contains(t, metrics(app), `workflow_silent{workflow="support-refunds"} 1`)

	require.Equal(t, http.StatusNotFound, app.Token.Post("/api/v1/workflows/misspelt/heartbeat", "").Status)
	require.Equal(t, http.StatusNoContent, app.Token.Post("/api/v1/workflows/support-refunds/heartbeat", "").Status)
	for range 3 {
		app.Advance(50 * time.Minute)
		app.Send(owned(apptest.Refund("sent once, then replayed", 100)))
	}
	app.Advance(50 * time.Minute)
	require.Empty(t, mail.headlines())
	require.Contains(t, metrics(app), `workflow_silent{workflow="support-refunds"} 0`)

	backlog := &inbox.ImportedRun{Submission: owned(apptest.Refund("imported", 100))}
	require.NoError(t, app.Inbox.Import(t.Context(), inbox.Import{}, []*inbox.ImportedRun{backlog}))
	require.True(t, backlog.Added, backlog.Problem)
	app.Advance(11 * time.Minute)
	require.Contains(t, mail.headlines(), silent[0], "an import is no sign of life")
}

func TestNothingPilesUpWithoutARoute(t *testing.T) {
	t.Parallel()
	app, mail := apptest.New(t), newMailServer(t, "none")
	lose(app, "lost")
	settle(app)
	app.Restart(routes(mail.route()))
	settle(app)
	require.Empty(t, mail.headlines())
	app.Advance(8 * 24 * time.Hour)
	require.Zero(t, count(t, app, "notices WHERE kind = 'needs_person'"))
}

func TestAFailingWatchIsToldOnceUntilItWorksAgain(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t, apptest.Stripe("watch: {every: 6h, for: 30d}"))
	app.Send(apptest.Refund("watched", 100))
	threeRounds := func() {
		for range 3 {
			app.Advance(6 * time.Hour)
		}
	}
	refuse := func(sandbox.Request) sandbox.Fault { return sandbox.Unauthorized() }

	for range 2 {
		app.Provider.ChooseFaults(refuse)
		threeRounds()
		require.Equal(t, []string{"manager: Watch failing: stripe"}, mail.headlines())

		app.Provider.ChooseFaults(nil)
		threeRounds()
		require.Empty(t, mail.headlines())
	}
}

func TestTheOwnerHearsOnceOfWhatIsStillOwed(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t, apptest.Stripe("compensations: {charge-again: {approvals: 1}}"))
	app.Provider.FailNext(sandbox.WrongAmount(200))
	refund := app.Send(apptest.Refund("wrong", 100))
	app.As(app.Support).Do(refund, rules.ActionCompensate, url.Values{"compensation": {"charge-again"}, "reason": {"Twice the amount"}})
	app.As(app.Approver).Approve(refund.Proposal())
	settle(app)
	mail.headlines()

	_, err := app.Inbox.Complete(t.Context(), app.Operation(refund.Proposal().Followup.Key).By(app.Support), "Invoice 77")
	require.NoError(t, err)
	app.Advance(time.Hour)
	settle(app)

	require.Equal(t, []string{"support: Still owed: " + refund.Row().Name()}, mail.headlines())
}

func TestAMentionGoesToThatColleagueAloneAndWithoutTheNote(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t)
	app := apptest.New(t, routes(hook.webhook()))
	refund := app.SendRefund("closed", 700)
	require.NoError(t, app.Auth.SetAway(t.Context(), app.Approver.Actor(), app.Approver.ID, app.Now().Add(48*time.Hour)))

	app.As(app.Support).Do(refund, rules.ActionNote, url.Values{"note": {"@Sample approver @Sample support2 @Sample support she is furious"}})
	app.As(app.Support2).Open(refund)
	settle(app)

	posts := hook.take()
	require.Len(t, posts, 1, "one has read it, and one wrote it")
	require.Contains(t, posts[0].body, `"kind":"mentioned"`)
	require.Contains(t, posts[0].body, `"to":["approver@example.com"]`)
	require.Contains(t, posts[0].body, refund.Path())
	require.NotContains(t, posts[0].body, "furious")
}
