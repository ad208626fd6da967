package cli_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/postgres"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/trial/sandbox"
)

const (
	sendPath = "/api/v1/operations/send"
	// A part of the charge, so that the provider would pay a second one.
	partialRefund = `{"key": "k", "destination": "stripe", "payload": {"charge": "ch_1", "amount": 3000}}`
)

func TestServeOnTheEmbeddedDatabase(t *testing.T) {
	t.Parallel()
	// Not t.TempDir, which PostgreSQL's own user could not enter when tests run as root.
	parent, err := os.MkdirTemp("", "inbox")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(parent)) })
	require.NoError(t, os.Chmod(parent, 0o755))
	shell, dataDir := newShell(t), "--data-dir="+filepath.Join(parent, "data")

	first := shell.serve(dataDir)
	setup := regexp.MustCompile(`/setup\?secret=\w+`).FindString(first.printed)
	require.NotEmpty(t, setup, first.printed)
	require.Equal(t, http.StatusOK, first.call(http.MethodGet, "/healthz", "", "").status)
	require.Equal(t, http.StatusOK, first.call(http.MethodGet, setup, "", "").status)

	token := shell.run(dataDir, "token", "add", "workflow")
	shell.run("user", "add", "admin@example.com", "--name", "Sample admin", "--role", "admin", "--password-stdin", dataDir)
	require.Equal(t, http.StatusNotFound, first.call(http.MethodGet, setup, "", "").status)
	require.Equal(t, http.StatusCreated, first.call(http.MethodPost, "/api/v1/operations/report", token, partialRefund).status)
	require.NoError(t, first.stop(syscall.SIGINT))

	second := shell.serve(dataDir)
	require.NotContains(t, second.printed, "setup")
	require.Equal(t, "k", second.call(http.MethodGet, "/api/v1/operations", token, "").Get("items.0.key").Str)
	require.NoError(t, second.stop(syscall.SIGTERM))
}

func TestServeHasNothingOfTheDemo(t *testing.T) {
	t.Parallel()
	shell := shellWithDatabase(t)
	shell.run("user", "add", "admin@example.com", "--name", "Sample admin", "--role", "admin", "--password-stdin")
	inbox := shell.serve()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	admin := &http.Client{Jar: jar}
	signedIn, err := admin.PostForm(inbox.url+"/login", url.Values{"email": {"admin@example.com"}, "password": {password}, "next": {"/admin/users"}})
	require.NoError(t, err)
	defer signedIn.Body.Close()
	require.Equal(t, "/admin/users", signedIn.Request.URL.Path)

	for _, client := range []*http.Client{http.DefaultClient, admin} {
		for _, path := range []string{"/demo", "/demo/", "/demo/ledger", "/demo/sign-in/support", "/demo/sign-in/admin"} {
			for _, method := range []string{http.MethodGet, http.MethodPost} {
				request, err := http.NewRequestWithContext(t.Context(), method, inbox.url+path, nil)
				require.NoError(t, err)
				response, err := client.Do(request)
				require.NoError(t, err)
				require.NoError(t, response.Body.Close())
				require.Equal(t, http.StatusNotFound, response.StatusCode, method, path)
			}
		}
	}
}

// hangingCall is a serve that waits for the reply to a refund which the provider has made.
type hangingCall struct {
	database *postgres.Database
	shell    shell
	inbox    *server
	token    string
	provider *sandbox.Provider
	hang     *sandbox.Hang
	answer   chan reply
}

func startHangingCall(t *testing.T, timeout string) hangingCall {
	t.Helper()
	call := hangingCall{database: pgtest.New(t), provider: sandbox.New(time.Now), answer: make(chan reply, 1)}
	call.provider.AddCharge(sandbox.Charge{ID: "ch_1"})
	call.hang = call.provider.HangNextReply()
	stripe := httptest.NewServer(call.provider)
	t.Cleanup(stripe.Close)
	call.shell = newShell(t, "DATABASE_URL="+call.database.URL, "RECOVERY_INBOX_CONFIG="+writeConfig(t, `
destinations:
  stripe:
    kind: stripe
    api_key: `+sandbox.APIKey+`
    url: `+stripe.URL+`
    timeout: `+timeout+`
    settle: 1s
    retry: {automatic: true, first_delay: 1s}
`))
	call.token, call.inbox = call.shell.run("token", "add", "workflow"), call.shell.serve()

	go func() { call.answer <- call.inbox.call(http.MethodPost, sendPath, call.token, partialRefund) }()
	select {
	case <-call.hang.Arrived():
	case early := <-call.answer:
		require.Fail(t, "the call never hung", early.Raw)
	}
	require.Len(t, call.provider.Refunds(), 1)
	return call
}

func TestAKillBetweenTheCallAndItsRecordMakesNoSecondRefund(t *testing.T) {
	t.Parallel()
	call := startHangingCall(t, "4s")
	// While nothing can be looked up, the restarted inbox cannot learn the outcome before the test has read it.
	call.provider.StartOutage(sandbox.Unavailable())

	require.ErrorContains(t, call.inbox.stop(syscall.SIGKILL), "killed")
	require.Zero(t, (<-call.answer).status)
	// This moves past the time for which a silent replica keeps its jobs and the lead.
	require.NoError(t, call.database.Gorm.Exec(`UPDATE river_job SET attempted_at = attempted_at - interval '1 minute';
		UPDATE river_leader SET elected_at = elected_at - interval '1 minute', expires_at = expires_at - interval '1 minute'`).Error)
	restarted := call.shell.serve()

	rerun := restarted.call(http.MethodPost, sendPath, call.token, partialRefund)
	require.Equal(t, http.StatusConflict, rerun.status)
	require.Equal(t, "unknown", rerun.Get("operation.outcome").Str)

	call.provider.EndOutage()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		recovered := restarted.call(http.MethodGet, "/api/v1/operations/"+rerun.Get("operation.id").Str, call.token, "")
		require.Equal(t, "resolved", recovered.Get("state").Str, recovered.Raw)
		require.Equal(t, call.provider.Refunds()[0].ID, recovered.Get("provider_id").Str)
	}, patience, 5*poll)
	require.Equal(t, http.StatusOK, restarted.call(http.MethodPost, sendPath, call.token, partialRefund).status)
	require.Len(t, call.provider.Refunds(), 1)
	require.Len(t, call.provider.Writes(), 1)
}

func TestAGracefulStopLetsACallFinish(t *testing.T) {
	t.Parallel()
	call := startHangingCall(t, "1m")

	require.NoError(t, call.inbox.process.Process.Signal(syscall.SIGTERM))
	require.Eventually(t, func() bool { return call.inbox.call(http.MethodGet, "/healthz", "", "").status == 0 }, patience, poll)
	call.hang.Release()

	require.Equal(t, call.provider.Refunds()[0].ID, (<-call.answer).Get("provider_id").Str)
	require.NoError(t, call.inbox.process.Wait())
}

func TestAStopDuringTheStartIsNoFailure(t *testing.T) {
	t.Parallel()
	database := pgtest.New(t)
	// The start waits here, after it has printed its address.
	holder := database.Gorm.Begin()
	defer holder.Rollback()
	require.NoError(t, holder.Exec("LOCK TABLE served_contracts").Error)

	require.NoError(t, newShell(t, "DATABASE_URL="+database.URL).serve().stop(syscall.SIGTERM))
}
