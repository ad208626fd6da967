package app_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/platform/admission"
	"recovery-inbox/internal/platform/postgres/pgtest"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func job(number int) string {
	return fmt.Sprintf(`{"key": "job-%[1]d", "destination": "jobs", "payload": {"reference": "job-%[1]d", "site_id": "site-1"}}`, number)
}

func requireBusy(t *testing.T, reply apptest.Reply) {
	t.Helper()
	require.Equal(t, http.StatusServiceUnavailable, reply.Status, reply.Body)
	require.Equal(t, "10", reply.Header.Get("Retry-After"))
	require.Equal(t, "application/problem+json", reply.Header.Get("Content-Type"))
	require.Equal(t, "busy", reply.Field("code"))
}

// post answers in the background, with the status.
func post(t *testing.T, app *apptest.App, path string, body io.Reader) <-chan int {
	request, status := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, body), make(chan int, 1)
	request.Header = http.Header{"Authorization": {"Bearer " + app.Token.Secret}, "Content-Type": {"application/json"}}
	go func() {
		answer := httptest.NewRecorder()
		app.Site.ServeHTTP(answer, request)
		status <- answer.Code
	}()
	return status
}

func TestAFloodIsRefusedWhileEverythingElseAnswers(t *testing.T) {
	t.Parallel()
	database := pgtest.Reused(t)
	app := apptest.NewOn(t, database, apptest.Stripe("webhook_secret: "+sandbox.StripeWebhookSecret))
	app.Join()
	sent, browser := app.SendRefund("earlier", 1000), app.As(app.Support)
	entered, ebb := make(chan struct{}), make(chan struct{})
	app.Site.POST("/api/flood", func(c echo.Context) error {
		defer admission.StepOut(c.Request().Context())()
		entered <- struct{}{}
		<-ebb
		return c.NoContent(http.StatusOK)
	})
	var flood []<-chan int
	for range admission.MostPresent {
		flood = append(flood, post(t, app, "/api/flood", nil))
		<-entered
	}
	var connections []io.Closer
	for range database.Pool.Config().MaxConns * 7 / 10 {
		conn, err := database.SQL.Conn(t.Context())
		require.NoError(t, err)
		connections = append(connections, conn)
	}

	for _, path := range []string{sendPath, "/api/v1/operations/report", "/api/v1/operations/claim", "/mcp"} {
		requireBusy(t, app.Token.Post(path, refund))
	}
	require.Equal(t, "busy", app.Token.Refund("charge=ch_1&amount=1").Field("error.code"))
	require.Equal(t, http.StatusOK, app.Token.Get("/healthz").Status)
	require.Equal(t, http.StatusOK, app.Token.Get("/metrics").Status)
	signIn := app.Visitor().Post("/login", map[string][]string{"email": {app.Support.Email}, "password": {"not the password"}})
	require.Equal(t, http.StatusUnprocessableEntity, signIn.Status, "the password was judged")
	event, err := app.Provider.WebhookRequest(t.Context(), app.Provider.Events()[0], app.URL+"/webhooks/stripe")
	require.NoError(t, err)
	delivered := httptest.NewRecorder()
	app.Site.ServeHTTP(delivered, event)
	require.Equal(t, http.StatusOK, delivered.Code, delivered.Body.String())
	require.Contains(t, browser.Open(sent).Headline(), "confirms the refund")

	close(ebb)
	for _, conn := range connections {
		require.NoError(t, conn.Close())
	}
	for _, status := range flood {
		require.Equal(t, http.StatusOK, <-status)
	}
	require.Empty(t, app.Token.Get("/api/v1/operations?key=k").Field("items"))
	require.Len(t, app.Provider.Refunds(), 1)
	require.Equal(t, http.StatusOK, app.Token.Post(sendPath, job(1)).Status)
}

func TestCallersOfASlowProviderLeaveRoomForOthers(t *testing.T) {
	t.Parallel()
	const mostCallers = 256
	app := apptest.New(t, apptest.Jobs("timeout: 10m, lookup: false"))
	var hangs []*sandbox.Hang
	var answers []<-chan int
	for number := range mostCallers {
		hang := app.Provider.HangNextReply()
		t.Cleanup(hang.Release)
		hangs, answers = append(hangs, hang), append(answers, post(t, app, sendPath, strings.NewReader(job(number))))
		select {
		case <-hang.Arrived():
		case status := <-answers[number]:
			require.FailNow(t, "a caller was answered before its call", "number %d, with %d", number, status)
		}
	}

	requireBusy(t, app.Token.Post(sendPath, job(mostCallers)))
	requireBusy(t, app.Token.Post("/api/v1/operations/claim", job(mostCallers)))
	agent := app.Token.Post("/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "send_jobs",
		"arguments": {"key": "agent", "payload": {"reference": "agent", "site_id": "site-1"}}}}`, "Accept: application/json, text/event-stream")
	require.Contains(t, agent.Field("result.structuredContent.message"), "busy")
	kept, err := models.Count(app.DB.Model(&models.Operation{}))
	require.NoError(t, err)
	require.EqualValues(t, mostCallers, kept)

	require.Equal(t, http.StatusOK, app.Token.Post(sendPath, refund).Status)
	require.Equal(t, http.StatusAccepted, app.Token.Post(sendPath, job(mostCallers), "Prefer: respond-async").Status)
	require.Equal(t, http.StatusCreated, app.Token.Post("/api/v1/operations/report", job(mostCallers+1)).Status)
	for number, hang := range hangs {
		hang.Release()
		require.Equal(t, http.StatusOK, <-answers[number])
	}
	require.Len(t, app.Provider.Writes(), mostCallers+1)
}

func TestABodyOfUnstatedLengthArrivesWhole(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for padding, want := range map[int]int{0: http.StatusOK, admission.SmallBody: http.StatusOK, 1 << 20: http.StatusRequestEntityTooLarge} {
		body := io.MultiReader(strings.NewReader(strings.Repeat(" ", padding)), strings.NewReader(job(padding)))
		require.Equal(t, want, <-post(t, app, sendPath, body), padding)
	}
	require.Len(t, app.Provider.Writes(), 2)
}

func TestAReadOnlyDatabaseIsUnhealthyAndCanStillBeRead(t *testing.T) {
	t.Parallel()
	inbox := startReplica(t)
	admin, err := inbox.direct.DB()
	require.NoError(t, err)
	// This session began before the change, and so can undo it.
	session, err := admin.Conn(t.Context())
	require.NoError(t, err)
	defer session.Close()
	run := func(statement string) {
		_, err := session.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	const alter = "DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET default_transaction_read_only = %s', current_database()); END $$"
	answers := func(path string, status int) func() bool {
		return func() bool { return inbox.call(http.MethodGet, path, "").status == status }
	}
	run("UPDATE sessions SET seen_at = seen_at - interval '1 hour'")
	run(fmt.Sprintf(alter, "on"))
	require.Eventually(t, func() bool {
		run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
		return answers("/healthz", http.StatusServiceUnavailable)() && strings.Contains(inbox.log(), "read-only")
	}, patience, poll)

	require.Eventually(t, answers("/", http.StatusOK), patience, poll)
	require.Equal(t, http.StatusServiceUnavailable, inbox.call(http.MethodGet, "/healthz", "").status)
	require.Equal(t, http.StatusServiceUnavailable, inbox.call(http.MethodPost, sendPath, refund).status)
	require.Empty(t, inbox.provider.Writes())

	run(fmt.Sprintf(alter, "off"))
	require.Eventually(t, answers("/healthz", http.StatusOK), patience, poll)
	require.Eventually(t, func() bool { return inbox.call(http.MethodPost, sendPath, refund).status == http.StatusOK }, patience, poll)
	require.Len(t, inbox.provider.Refunds(), 1)
}

func TestWorkThatFindsNoRoomFailsTheHealthCheck(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	require.NoError(t, app.DB.Exec(`CREATE FUNCTION fill_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
		CREATE TRIGGER is_full BEFORE INSERT ON operations EXECUTE FUNCTION fill_up();
		CREATE TRIGGER is_full AFTER INSERT ON health_checks FOR EACH ROW WHEN (NEW.ctid > '(0,20)') EXECUTE FUNCTION fill_up()`).Error)
	require.Equal(t, http.StatusOK, app.Token.Get("/healthz").Status)

	require.Equal(t, http.StatusServiceUnavailable, app.Token.Post(sendPath, refund).Status)

	require.Equal(t, http.StatusServiceUnavailable, app.Token.Get("/healthz").Status)
	require.Empty(t, app.Provider.Writes())
}

func TestAFullPageOfTheQueueTakesSixStatements(t *testing.T) {
	t.Parallel()
	database := pgtest.Reused(t)
	app := apptest.NewOn(t, database)
	for number := range dossier.PageSize + 1 {
		app.Report(apptest.Job(fmt.Sprint("job-", number)))
	}
	browser := app.As(app.AddUser("both", rules.Support, rules.Approver))
	before := database.Pool.Stat().AcquireCount()

	page := browser.Get("/")

	require.EqualValues(t, 6, database.Pool.Stat().AcquireCount()-before)
	require.Equal(t, dossier.PageSize, page.Find("#queue [data-row]").Length())
	require.Contains(t, page.Text(".selection-all"), "Select all 51 matching")
}
