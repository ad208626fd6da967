//go:build integration

package integration_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestCloudflareWorkflowGoesOnOnceTheRefundIsConfirmed(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	worker := startWorker(t, app, app.Token.Secret)
	app.Provider.DropNextReply()

	worker.post("/start", `{"requestId": "request-1", "charge": "ch_1", "amount": 3000}`)
	await(t, 1, func() int { return len(app.Provider.Refunds()) })
	refund := app.Operation("request-1:refund")
	await(t, rules.InReview, func() rules.State { return refund.Row().State })
	require.Equal(t, "null", worker.post("/result", `"request-1"`))
	app.As(app.Support).Do(refund, rules.ActionCheck, nil)

	await(t, done(app.Provider.Refunds()[0].ID), func() string { return worker.post("/result", `"request-1"`) })
	require.Len(t, app.Provider.Writes(), 1)
}

func TestCloudflareClaimCallsOnceHoweverOftenItRuns(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Jobs("lookup: {automatic: true}"))
	// The Worker compares the claim's deadline with the answer's Date, which is the real time.
	app.Skip(time.Since(app.Now()))
	worker := startWorker(t, app, app.Token.Secret)
	const answered, lost = `{"reference": "answered", "site_id": "site-1"}`, `{"reference": "lost", "site_id": "site-1"}`

	worker.post("/claim", answered)
	app.Provider.DropNextReply()
	require.Equal(t, "ask again", worker.post("/claim", lost))
	require.Equal(t, rules.Unknown, app.Operation("lost:job").Row().Outcome)
	app.Advance(5 * time.Minute)

	require.Equal(t, done(app.Provider.Jobs()[0].ID), worker.post("/claim", answered))
	require.Equal(t, done(app.Provider.Jobs()[1].ID), worker.post("/claim", lost))
	require.Contains(t, worker.post("/claim", `{"reference": "lost", "site_id": "site-2"}`), `"done":false`)
	require.Len(t, app.Provider.Writes(), 2)
	require.Len(t, app.Operation("answered:job").SeenBy(app.Support).Attempts, 1)
}

func TestCloudflareDeadLettersBecomeOneOperationOrGoToQuarantine(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	worker := startWorker(t, app, app.ReportOnly.Secret)
	const job = `{"reference": "visit-1", "site_id": "site-1"}`

	worker.post("/enqueue", job)
	worker.awaitQueues("1 acknowledged, 0 parked")
	require.Len(t, app.Operation("visit-1:job").SeenBy(app.Support).Attempts, 2, "the reported call, and any that the report left out")
	worker.post("/enqueue", job)
	worker.awaitQueues("2 acknowledged, 0 parked")
	require.Len(t, operations(t, app), 1)
	retry(t, app, app.Operation("visit-1:job"))
	require.Len(t, app.Provider.Jobs(), 1)

	worker.post("/enqueue", `{"reference": "visit-1", "site_id": "site-2"}`)
	worker.awaitQueues("2 acknowledged, 1 parked")

	worker.post("/enqueue", `{"site_id": "site-1"}`)
	worker.awaitQueues("3 acknowledged, 1 parked")
	require.Len(t, operations(t, app), 1)
}

func TestCloudflareDeadLettersThatTheInboxDidNotKeepAreParked(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	worker := startWorker(t, app, "not-a-token")

	worker.post("/enqueue", `{"reference": "visit-1", "site_id": "site-1"}`)

	worker.awaitQueues("0 acknowledged, 1 parked")
	require.Empty(t, operations(t, app))
}

func done(providerID string) string { return `{"done":true,"providerId":"` + providerID + `"}` }

// worker is testdata/worker.ts under miniflare.
type worker struct {
	t   *testing.T
	url string
}

func startWorker(t *testing.T, app *apptest.App, token string) worker {
	t.Helper()
	port := freePort(t)
	arguments := []string{"--no-warnings", "testdata/miniflare.mjs", "testdata/worker.ts"}
	for _, name := range []string{"inbox", "claim", "cloudflare-workflow", "dead-letters"} {
		arguments = append(arguments, examples+"/typescript/"+name+".ts")
	}
	startNode(t, []string{
		"MINIFLARE_HOME=" + installed(t, "MINIFLARE_HOME"), "PORT=" + port,
		"INBOX_URL=" + app.URL, "INBOX_TOKEN=" + token, "PROVIDER_URL=" + app.ProviderURL, "PROVIDER_KEY=" + sandbox.APIKey,
	}, arguments...)
	w := worker{t, "http://127.0.0.1:" + port}
	await(t, true, func() bool {
		_, err := w.call("/queues", "{}")
		return err == nil
	})
	return w
}

func (w worker) call(path, body string) (string, error) {
	response, err := http.Post(w.url+path, "application/json", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return string(content), err
}

func (w worker) post(path, body string) string {
	w.t.Helper()
	answer, err := w.call(path, body)
	require.NoError(w.t, err)
	return answer
}

func (w worker) awaitQueues(want string) {
	w.t.Helper()
	await(w.t, want, func() string { return w.post("/queues", "{}") })
}
