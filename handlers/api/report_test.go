package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func TestReportKeepsEveryFieldAndARepeatAddsNothing(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	body := refund("k", `"currency": "eur"`, `"title": "Annual renewal"`, `"after": ["earlier"]`,
		`"customer": {"id": 12345678901234567890, "name": "Example Ltd", "email": "billing@example.com"}`,
		`"request": {"id": 1042, "received_at": "2026-12-01T10:00:00+01:00", "url": "https://desk.example.com/1042"}`,
		`"decision": {"eligible": true, "policy_version": 1.10}`,
		`"workflow": {"name": "refunds", "version": 12, "execution_id": 7402, "step": "Refund", "url": "https://flows.example.com/7402"}`,
		`"attempts": [{"id": 1, "started_at": "2026-12-01T09:03:00Z", "idempotency_key": "theirs", "status": null, "error": "timeout",
			"headers": {"a": "1", "b": ["2", "3"], "c": 4, "d": null}, "body": ""}]`, `"complete": true`)

	created := requireStatus(t, http.StatusCreated, app.ReportOnly.Post(report, body))
	known := requireStatus(t, http.StatusOK, app.ReportOnly.Post(report, body))

	require.Equal(t, "unknown", created.Field("outcome"))
	require.JSONEq(t, created.Body, known.Body)
	require.Equal(t, "2026-12-01T09:00:00Z", created.Field("received_at"))
	saved := app.Operation("k").SeenBy(app.Support)
	require.Equal(t,
		[]string{"EUR", "Annual renewal", "12345678901234567890", "Example Ltd", "billing@example.com", "1042", "https://desk.example.com/1042"},
		[]string{saved.Currency, saved.Title, saved.CustomerID, saved.CustomerName, saved.CustomerEmail, saved.RequestID, saved.RequestURL})
	require.Equal(t,
		[]string{"1.10", "refunds", "12", "7402", "Refund", "https://flows.example.com/7402"},
		[]string{saved.PolicyVersion, saved.Workflow, saved.WorkflowVersion, saved.ExecutionID, saved.Step, saved.ExecutionURL})
	require.Equal(t, []string{"earlier"}, saved.AfterKeys)
	require.Len(t, saved.Attempts, 1)
	require.Equal(t, "theirs", saved.Attempts[0].IdempotencyKey)
	require.WithinDuration(t, app.Now().Add(-57*time.Minute), *saved.Attempts[0].StartedAt, 0)
	require.Empty(t, app.Provider.Writes())
}

func TestNullIsTheSameAsLeavingAFieldOut(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)

	reply := app.Token.Post(report, refund("k",
		`"account": null, "currency": null, "title": null, "owner": null, "customer": null, "after": null, "complete": null`,
		`"request": {"id": null, "received_at": null}, "decision": {"eligible": null, "facts": null}, "workflow": {"version": null}`,
		`"attempts": [{"id": null, "started_at": null, "status": null, "error": null, "headers": null, "body": null}]`))

	require.Equal(t, "unknown", requireStatus(t, http.StatusCreated, reply).Field("outcome"))
}

func TestAReplyIsReadAsAStringOrAsJSON(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		`{"id": "job_1", "state": "scheduled", "site_id": "site-1", "reference": "k"}`,
		`"{\"id\": \"job_1\", \"state\": \"scheduled\", \"site_id\": \"site-1\", \"reference\": \"k\"}"`,
	} {
		app := apptest.New(t, apptest.Jobs("lookup: null"))

		reply := app.Token.Post(report, submission("k", "jobs", string(apptest.Job("k").Payload),
			`"attempts": [{"status": 201, "body": `+body+`}]`, `"complete": true`))

		require.Equal(t, "job_1", requireStatus(t, http.StatusCreated, reply).Field("provider_id"))
		require.Equal(t, true, reply.Field("only_reported"))
	}
}

func TestADestinationThatIsNotConfiguredCanBeReportedButNotSent(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	body := submission("k", "elsewhere", `{}`)

	require.Equal(t, "destination", requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(send, body)).Field("field"))
	requireNothingHappened(t, app)
	require.Equal(t, "unknown", requireStatus(t, http.StatusCreated, app.Token.Post(report, body)).Field("outcome"))
}
