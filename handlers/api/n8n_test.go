package api_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

const (
	host     = "n8n.example.com"
	timedOut = `"httpCode": "ECONNABORTED", "message": "The connection was aborted", "messages": ["timeout of 5000ms exceeded"]`
	refused  = `"httpCode": "400", "message": "Bad request", "description": "site_id is required",
		"node": {"parameters": {"jsonBody": "={ \"site_id\": {{ $json.site_id }} }", "bodyParameters": {"parameters": [{"name": "site_id", "value": ""}]}}}`
)

func TestAFailedRunBecomesOneOperationForPeople(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	event := failure(host, "71", "", "Issue refund", timedOut)
	operation := answered(app, requireStatus(t, http.StatusCreated, app.ReportOnly.Post(n8n, event)))
	operation.Is(rules.InReview, rules.Unknown)
	page := app.As(app.Support).Open(operation)
	require.Contains(t, page.Body, "timeout of 5000ms exceeded")
	require.NotZero(t, page.Find(`a[href="https://n8n.example.com/workflow/w1/executions/71"]`).Length())

	events := count(t, app, "events")
	requireStatus(t, http.StatusOK, app.ReportOnly.Post(n8n, "["+event+"]"))
	require.Equal(t, events, count(t, app, "events"))

	requireStatus(t, http.StatusCreated, app.ReportOnly.Post(n8n, failure("other.example.com", "71", "", "Issue refund", timedOut)))
	for _, sparse := range []string{`{}`, `{}`, `{"execution": {"id": "71"}, "workflow": {"id": "w2"}}`, `{"execution": {"id": "", "url": "/x", "error": null}, "workflow": ""}`} {
		answered(app, requireStatus(t, http.StatusCreated, app.Token.Post(n8n, sparse))).Is(rules.InReview, rules.Unknown)
	}
	app.Work()
	require.Empty(t, app.Provider.Requests())
}

func TestARefusedRetryStaysUnknownAndItsChainIsOneOperation(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operation := answered(app, requireStatus(t, http.StatusCreated, app.Token.Post(n8n, failure(host, "72", "71", "Create job", refused))))
	operation.Is(rules.InReview, rules.Unknown)
	require.Equal(t, "trouble:unseen", operation.Row().Trouble, "the refusal says nothing of the call before it")
	require.Contains(t, app.As(app.Support).Get(operation.Path()).Text("#history"), "site_id is required")

	requireStatus(t, http.StatusOK, app.Token.Post(n8n, failure(host, "73", "72", "Create job", timedOut)))
	requireStatus(t, http.StatusOK, app.Token.Post(n8n, failure(host, "71", "", "Create job", timedOut)))
	require.Equal(t, 3, operation.Row().AttemptCount)
	requireStatus(t, http.StatusCreated, app.Token.Post(n8n, failure(host, "74", "73", "Send email", timedOut)))
}

func TestAFailedTriggerHasNothingToRetry(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	operation := answered(app, app.Token.Post(n8n, `{"trigger": {"error": {"message": "Mailbox closed"}}, "workflow": {"name": "Mail"}}`))
	operation.Is(rules.InReview, rules.NotSent)
	page := app.As(app.Support).Open(operation)
	require.Equal(t, "A problem of the workflow, with nothing to retry", page.Text("#headline"))
	require.NotContains(t, page.Text("#operation-header"), "the provider")
	require.Zero(t, page.Find("#for-customer").Length())
	require.False(t, operation.SeenBy(app.Support).Verdict.Send.Possible())
	require.Contains(t, app.Token.Get("/api/v1/operations/"+operation.ID.String()).Field("message"), "nothing to retry. It waits in the inbox for a person.")
}

func TestJoiningAReportedRunNeitherInventsNorHidesACall(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	reportRun := func(key, execution, attempt string) apptest.Operation {
		return answered(app, app.Token.Post(report, refund(key, `"complete": true, "attempts": [`+attempt+`]`,
			`"workflow": {"name": "support-refunds", "step": "Issue refund", "execution_id": "`+execution+`"}`)))
	}
	first, second := reportRun("a", "71", `{"error": "timeout"}`), reportRun("b", "71", `{"error": "timeout"}`)
	requireStatus(t, http.StatusOK, app.Token.Post(n8n, failure(host, "71", "", "Issue refund", timedOut)))
	require.EqualValues(t, 2, count(t, app, "attempts"))
	for _, operation := range []apptest.Operation{first, second} {
		require.Contains(t, app.As(app.Support).Open(operation).Body, "n8n says that run 71 failed")
	}
	requireStatus(t, http.StatusOK, app.Token.Post(n8n, failure(host, "72", "71", "Issue refund", timedOut)))
	require.EqualValues(t, 4, count(t, app, "attempts"), "the retry may have called for either")

	onlyRefused := reportRun("c", "81", `{"status": 429}`)
	require.Equal(t, rules.NotApplied, onlyRefused.Row().Outcome)
	requireStatus(t, http.StatusOK, app.Token.Post(n8n, failure(host, "81", "", "Issue refund", timedOut)))
	require.Equal(t, rules.Unknown, onlyRefused.Row().Outcome)

	reportRun("d", "91", `{"error": "timeout"}`)
	requireStatus(t, http.StatusCreated, app.ReportOnly.Post(n8n, failure(host, "91", "", "Issue refund", timedOut)))
	reportRun("e", "92", `{"error": "timeout"}`)
	requireStatus(t, http.StatusCreated, app.Token.Post(n8n, failure(host, "92", "", "Send email", timedOut)))
}

func TestSecretsTypedIntoANodeAreStoredNowhere(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	secrets := []string{"userpass", "pathPart9", "queryvalue", "headervalue", "bodyvalue", "parametervalue", "codevalue", "p@ss w0rd"}
	const echo = "Refused userpass pathPart9 queryvalue HEADERVALUE bodyvalue parametervalue codevalue p%40ss+w0rd"
	members := `"message": "` + echo + `", "description": "` + echo + `", "stack": "` + echo + `", "httpCode": "500",
		"context": {"request": {"uri": "https://me:userpass@pay.example.com/pathPart9?q=queryvalue", "headers": {"x-a": "Token headervalue"}, "body": "{\"a\": \"bodyvalue\", \"b\": \"p@ss w0rd\"}"}},
		"node": {"name": "Pay", "parameters": {"x": [{"name": "n", "value": "parametervalue"}], "jsCode": "const a = 'codevalue'; run(a)"}}`
	event := failure(host, "71", "", "Pay", members)
	page := app.As(app.Support).Open(answered(app, app.Token.Post(n8n, event))).Body
	require.Contains(t, page, "Refused [secret]")
	requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(n8n, event[:len(event)-150]))
	requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(n8n, `{"execution": {"id": [], "error": {`+members+`}}}`))

	require.EqualValues(t, 2, count(t, app, "quarantined_reports"))
	requireNowhere(t, app, append(secrets, "w0rd")...)
	for _, secret := range secrets {
		require.NotContains(t, page, secret)
	}
}

func TestAReportAfterItsRunsFailureIsLinkedToIt(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	failed := answered(app, app.Token.Post(n8n, failure(host, "71", "", "Issue refund", timedOut)))
	late := answered(app, app.Token.Post(report, refund("late", `"workflow": {"name": "support-refunds", "execution_id": 71}`)))
	app.Token.Post(report, refund("unrelated", `"workflow": {"name": "invoices", "execution_id": 71}`))

	page := app.As(app.Support).Open(failed).Body
	require.Contains(t, page, "has since reported the operation “late”")
	require.NotContains(t, page, "“unrelated”")
	require.Contains(t, app.As(app.Support).Open(late).Body, "“"+failed.Row().Key+"”")
}

func TestAMisdirectedEventIsKeptWithItsRunAndWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	event := failure(host, "71", "", "Pay", `"context": {"request": {"headers": {"x-partner": "headervalue"}}}`)
	requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(report, event))
	requireProblem(t, http.StatusUnprocessableEntity, app.ReportOnly.Post(report, "["+event+"]"))
	encodedTwice := requireProblem(t, http.StatusUnprocessableEntity, app.Token.Post(n8n, strconv.Quote(event)))

	requireNowhere(t, app, "headervalue")
	kept, err := app.Quarantine.Reveal(t.Context(), uuid.MustParse(encodedTwice.Field("quarantine_id").(string)), rules.Actor{})
	require.NoError(t, err)
	require.Contains(t, kept, "executions/71")
}
