package backup_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

// forgetARetry leaves a suspected database in which a refund looks refused, although a retry has since made it.
func forgetARetry(t *testing.T) (*apptest.App, apptest.Operation) {
	t.Parallel()
	server := newCluster(t)
	app := apptest.NewOn(t, pgtest.Open(t, address("inbox", "inbox", server.daemon)),
		apptest.Config("workflows: {told: {callback: {url: 'http://127.0.0.1:1/', secret: whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0}}}"))
	app.Join()
	submission := apptest.Refund("refund", 3000)
	submission.Workflow.Name = "told"
	_, _, err := app.Inbox.Report(t.Context(), app.Token.Token, inbox.Report{Submission: submission, Complete: true, Attempts: []inbox.ReportedAttempt{
		{Status: 429, Body: []byte(`{"error": {"type": "rate_limit_error", "code": "rate_limit"}}`)},
	}})
	require.NoError(t, err)
	refund := app.Operation("refund")
	refund.Is(rules.ReadyToRetry, rules.NotApplied)
	server.reload("stale")
	app.As(app.Support).Do(refund, rules.ActionRetry, nil)
	app.Leave()
	app.StartOn(pgtest.Open(t, address("inbox", "stale", server.daemon)))
	require.Len(t, app.Provider.Refunds(), 1)
	return app, refund
}

func TestNobodyIsToldThatNothingWasMadeWhileARestoreIsSuspected(t *testing.T) {
	app, refund := forgetARetry(t)
	support := app.As(app.Support)

	told := app.Token.Post("/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_operation", "arguments": {"key": "refund"}}}`,
		"Accept: application/json, text/event-stream")
	require.Equal(t, "unconfirmed", told.Field("result.structuredContent.status"), told.Body)
	require.Equal(t, "unknown", told.Field("result.structuredContent.operation.outcome"))
	record := support.Get(refund.Path() + "/record").Text("main")
	require.Contains(t, record, "outcome unknown")
	require.Contains(t, record, "may already have happened")
	require.NotContains(t, support.Get(refund.Path()+"/exclude").Text("main"), "The outcome is known")

	seen := refund.SeenBy(app.Support)
	require.Equal(t, "An admin must first say whether data was lost.", seen.Answer(seen.Verdict.Actions[rules.ActionRetry]).Unblock)
}

func TestWorkThatIsExcludedWhileARestoreIsSuspectedStaysUnknown(t *testing.T) {
	app, refund := forgetARetry(t)

	app.As(app.Support).Do(refund, rules.ActionExclude, url.Values{"category": {"other"}, "reason": {"Withdrawn"}})
	require.Equal(t, rules.AwaitingApproval, refund.Row().State)
	app.As(app.Approver).Approve(refund.Proposal())
	answer(app, "lost")

	refund.Is(rules.Excluded, rules.Unknown)
	require.Contains(t, refund.SeenBy(app.Support).ForCustomer().String(), "could not confirm")
	callbacks, err := dossier.New(app.DB, nil, nil).Callbacks(t.Context(), refund.ID)
	require.NoError(t, err)
	require.Equal(t, rules.Unknown, callbacks[0].Outcome)

	checked, err := app.Inbox.Check(t.Context(), refund.By(app.Support))
	require.NoError(t, err)
	require.Equal(t, app.Provider.Refunds()[0].ID, checked.ProviderID)
}

func TestWorkThatIsDeclinedWhileARestoreIsSuspectedStaysUnknown(t *testing.T) {
	app, _ := forgetARetry(t)

	declined := app.Token.Post("/api/v1/operations/send",
		`{"key": "forgotten", "destination": "tags", "payload": {"reference": "forgotten"}, "decision": {"eligible": false}}`)

	require.Equal(t, "unknown", declined.Field("operation.outcome"), declined.Body)
	require.Equal(t, rules.Unknown, app.Operation("forgotten").Row().Outcome)
}

func TestNoRepairHidesACallThatMayHaveBeenLost(t *testing.T) {
	t.Parallel()
	server := newCluster(t)
	app := apptest.NewOn(t, pgtest.Open(t, address("inbox", "inbox", server.daemon)))
	app.Join()
	pause(t, app, "jobs")
	asked, unasked := app.Send(apptest.Job("asked")), app.Send(apptest.Job("unasked"))
	repair := func(job apptest.Operation) error {
		_, err := app.Inbox.Revise(t.Context(), job.By(app.Support), decide.Edit{Payload: `{"reference": "other", "site_id": "site-2"}`}, "Wrong site")
		return err
	}
	require.NoError(t, repair(asked))
	server.reload("stale")
	app.Leave()
	app.StartOn(pgtest.Open(t, address("inbox", "stale", server.daemon)))

	require.ErrorContains(t, repair(unasked), "may have lost that record")
	app.As(app.Approver).Approve(asked.Proposal())
	require.Len(t, asked.SeenBy(app.Support).Revisions, 1)

	answer(app, "nothing-lost")
	app.As(app.Approver).Approve(asked.Proposal())
	require.Len(t, asked.SeenBy(app.Support).Revisions, 2)
}
