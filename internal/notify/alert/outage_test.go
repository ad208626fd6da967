package alert_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func runBatch(t *testing.T, app *apptest.App, by models.User, request batch.Request) models.Batch {
	t.Helper()
	require.NoError(t, app.DB.Model(&models.Operation{}).Pluck("id", &request.Selection.IDs).Error)
	started, err := app.Batches.Preview(t.Context(), by.Actor(), request)
	require.NoError(t, err)
	app.Work()
	require.NoError(t, app.Batches.Confirm(t.Context(), started.ID, by.Actor()))
	app.Work()
	settle(app)
	return started
}

func byRecipient(letters []letter) map[string]int {
	counts := map[string]int{}
	for _, letter := range letters {
		counts[letter.to]++
	}
	return counts
}

// The channel comes first, so the mail server gets only what the channel has heard enough of.
func TestAnOutageIsAtMostThreeMessagesFromFirstFailureToSummary(t *testing.T) {
	t.Parallel()
	mail, slack := newMailServer(t, "none"), newReceiver(t)
	app := apptest.New(t, routes(slack.slack(), mail.route()), apptest.Jobs("retry: {automatic: true, max_attempts: 2, window: 20m}"),
		apptest.Config("workflows: {support-refunds: {resolve_within: 4h, escalate_to: manager@example.com}}"))
	for i := range 6 {
		app.Provider.FailNext(sandbox.BadGateway())
		app.Send(owned(apptest.Job(fmt.Sprint("job-", i))))
	}
	app.Provider.StartOutage(sandbox.BadGateway())
	for _, wait := range []time.Duration{time.Minute, time.Hour, 4 * time.Hour, time.Minute} {
		app.Advance(wait)
	}
	runBatch(t, app, app.Manager, batch.Request{Action: models.BatchAssign, Assignee: app.Support2.ID, TakeOver: true})
	runBatch(t, app, app.Support2, batch.Request{Action: models.BatchExclude, Category: rules.Other, Reason: "Given up"})
	app.Advance(25 * time.Hour)
	var proposals []*models.Proposal
	require.NoError(t, app.DB.Find(&proposals).Error)
	require.Len(t, proposals, 6)
	for _, proposal := range proposals {
		app.As(app.Approver).Approve(proposal)
	}
	settle(app)
	app.Advance(time.Hour)

	posts, counts := slack.take(), byRecipient(mail.take())
	require.Len(t, posts, 3)
	require.Contains(t, posts[0].body, "Outage at jobs: server error, 6 operations")
	require.Contains(t, posts[2].body, "Excluded or declined: 6. Outcome unknown: 6.")
	require.Equal(t, 2, counts["approver@example.com"], "asked once, and reminded once")
	require.Equal(t, 1, counts["support2@example.com"])
	for to, count := range counts {
		require.LessOrEqual(t, count, 2, to)
	}
}

func TestWorkThatFailingChecksKeepQueuedIsToldOfAsAnOutage(t *testing.T) {
	t.Parallel()
	for cause, test := range map[string]struct {
		fault sandbox.Fault
		count int
	}{"server error, 3 operations": {sandbox.BadGateway(), 3}, "access refused, 1 operation": {sandbox.Unauthorized(), 1}} {
		app, mail := withMail(t)
		app.Provider.StartOutage(test.fault)
		for i := range test.count {
			app.Send(owned(apptest.Job(fmt.Sprint("job-", i))))
		}
		settle(app)
		require.ElementsMatch(t, []string{"manager: Outage at jobs: " + cause, "support: Outage at jobs: " + cause}, mail.headlines())
		require.Contains(t, metrics(app), "recovery_inbox_open_outages 1")
		require.Contains(t, metrics(app), fmt.Sprint(`recovery_inbox_open_operations{state="queued"} `, test.count))

		app.Provider.EndOutage()
		app.Advance(time.Hour)

		require.Len(t, app.Provider.Jobs(), test.count)
		require.Contains(t, mail.headlines(), "manager: Outage over at jobs: "+cause)
		require.Contains(t, metrics(app), "recovery_inbox_open_outages 0")
	}
}

func TestABatchIsOneMessage(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t)
	for i := range 7 {
		app.Provider.FailNext(sandbox.Invalid("No such site"))
		app.Send(owned(apptest.Job(fmt.Sprint("job-", i))))
	}
	settle(app)
	runBatch(t, app, app.Manager, batch.Request{Action: models.BatchAssign, Assignee: app.Support2.ID, TakeOver: true})
	require.Equal(t, []string{"support: Needs a person: 7 operations", "support2: Assigned to you: 7 operations"}, mail.headlines())
}

// One failure is real, and the rest are copies of its rows: the inbox would take minutes to make them.
func TestFiveThousandFailuresAreThreeMails(t *testing.T) {
	t.Parallel()
	app, mail := withMail(t)
	lose(app, "first")
	exec := func(statement string, args ...any) { require.NoError(t, app.DB.Exec(statement, args...).Error) }
	exec(`INSERT INTO operations SELECT (jsonb_populate_record(o, jsonb_build_object('id', gen_random_uuid(), 'key', n, 'wake_at', NULL))).*
		FROM operations o, generate_series(2, 5000) n`)
	exec(`INSERT INTO ungrouped_failures SELECT id, destination, cause, created_at FROM operations`)
	exec("ANALYZE")
	gather := func() {
		app.Skip(time.Minute)
		app.Work()
	}
	for _, kind := range []models.NoticeKind{models.NoticeNeedsPerson, models.NoticeLimitReached, models.NoticeEscalated, models.NoticeOverdue} {
		exec(`INSERT INTO notices (at, kind, operation_id, owner_id, scope, name, gathered) SELECT ?, ?, id, owner_id, '', '', false FROM operations`, app.Now(), kind)
		gather()
	}
	exec("UPDATE operations SET state = 'resolved', outcome = 'applied', closed_at = ?, wake_at = NULL", app.Now())
	app.Skip(time.Hour)
	gather()

	letters := mail.take()
	require.Equal(t, map[string]int{"support@example.com": 3, "manager@example.com": 2}, byRecipient(letters))
	require.Equal(t, "Outage at stripe: no answer, 5000 operations", letters[0].subject)
	require.Contains(t, letters[2].body, "Retry limit reached: 5000 operations.")
	require.Contains(t, letters[4].body, "Resolved: 5000.")
}
