package inbox_test

import (
	"net/http"
	"net/http/httptest"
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

const jobBody = `"destination": "jobs", "payload": {"reference": "job", "site_id": "site-1", "contact": {"email": "contact@example.com"}}`

// staleReplicas are the ways for a replica not to hold the current settings of the destination jobs.
var staleReplicas = map[string]apptest.Option{
	"lacks it": apptest.Config("destinations: {jobs: null}"),
	"differs":  apptest.Jobs("required: [postcode], sensitive: null, status: {applied: [nothing]}"),
}

func withStaleReplica(t *testing.T, story func(t *testing.T, current, stale *apptest.App)) {
	t.Parallel()
	for name, option := range staleReplicas {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			current := apptest.New(t)
			current.Join()
			current.Work()
			story(t, current, current.Beside(option))
		})
	}
}

func TestAStaleReplicaLeavesTheWorkOfAResumeUntouched(t *testing.T) {
	withStaleReplica(t, func(t *testing.T, current, stale *apptest.App) {
		jobs := models.Target{Scope: models.ScopeDestination, Name: "jobs"}
		require.NoError(t, stale.Inbox.Pause(t.Context(), current.Admin.Actor(), jobs, "Maintenance"))
		job := current.Send(apptest.Job("job"))
		before := job.Row()

		require.NoError(t, stale.Inbox.Resume(t.Context(), current.Admin.Actor(), jobs, ""))
		woke, err := stale.Queue.RunNext(t.Context())
		require.NoError(t, err)
		require.True(t, woke)

		require.Equal(t, before, job.Row())
		current.Advance(time.Minute)
		job.Is(rules.Resolved, rules.Applied)
		require.Len(t, current.Provider.Jobs(), 1)
	})
}

func TestAStaleReplicaQueuesNewWorkForACurrentOne(t *testing.T) {
	withStaleReplica(t, func(t *testing.T, current, stale *apptest.App) {
		send := func() apptest.Reply {
			return stale.Token.Post("/api/v1/operations/send", `{"key": "job", `+jobBody+`}`)
		}
		for range 2 {
			queued := send()
			require.Equal(t, []any{"paused", "queued"}, []any{queued.Field("code"), queued.Field("operation.state")}, queued.Body)
		}
		require.Empty(t, current.Provider.Requests())
		require.Equal(t, http.StatusOK, stale.Token.Get("/healthz").Status)
		job := current.Operation("job")
		page := stale.As(current.Support).Open(job)
		require.Contains(t, page.Text("#aside"), "its settings for jobs are not the current ones")
		require.Contains(t, page.Headline(), "leaves it to another")
		require.NotContains(t, page.Body, "contact@example.com")
		require.Equal(t, http.StatusServiceUnavailable, stale.As(current.Support).Do(job, rules.ActionNote, url.Values{"text": {"Hello"}}).Status)
		require.Equal(t, rules.Queued, job.SeenBy(current.Support).Verdict.State)

		current.Advance(time.Minute)

		require.Equal(t, http.StatusOK, send().Status)
		require.Len(t, current.Provider.Jobs(), 1)
		revisions := job.SeenBy(current.Support).Revisions
		require.Equal(t, revisions[0].IdempotencyKey, current.Provider.Writes()[0].IdempotencyKey)
		stale.SendRefund("another destination", 100).Is(rules.Resolved, rules.Applied)
	})
}

func TestAStaleReplicaGrantsNoClaimAndPassesReportsOn(t *testing.T) {
	withStaleReplica(t, func(t *testing.T, current, stale *apptest.App) {
		claim := `{"key": "job", ` + jobBody + `}`
		require.Equal(t, "paused", stale.Token.Post("/api/v1/operations/claim", claim).Field("code"))
		granted := current.Token.Post("/api/v1/operations/claim", claim)
		require.Equal(t, http.StatusCreated, granted.Status, granted.Body)

		made, err := current.Provider.RecordByHand(sandbox.Jobs, `{"reference": "job", "site_id": "site-1"}`)
		require.NoError(t, err)
		reported := stale.Token.Post("/api/v1/operations/report", `{"key": "job", `+jobBody+`, "complete": true, "attempts": [
			{"id": "`+granted.Field("attempt_id").(string)+`", "status": 201, "body": {"id": "`+made.ID+`", "state": "scheduled", "site_id": "site-1"}}]}`)
		require.Equal(t, http.StatusAccepted, reported.Status, reported.Body)
		current.Operation("job").Is(rules.InFlight, rules.Unknown)

		current.Work()
		current.As(current.Support).Do(current.Operation("job"), rules.ActionCheck, nil)
		current.Operation("job").Is(rules.Resolved, rules.Applied)
		require.Len(t, current.Operation("job").SeenBy(current.Support).Attempts, 1)
		waiting, err := models.CountQuarantined(current.DB)
		require.NoError(t, err)
		require.Zero(t, waiting)
		require.Equal(t, http.StatusServiceUnavailable, stale.Token.Post("/webhooks/jobs", "{}").Status)
	})
}

func TestAReplicaThatLacksADestinationJudgesNoneThatSharesItsPayments(t *testing.T) {
	t.Parallel()
	old := apptest.New(t)
	old.Join()
	added := old.Beside(apptest.Config(`destinations: {second: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}", lookup: false}}`))
	first, twin := apptest.Refund("first", 3000), apptest.Refund("twin", 3000)
	first.Destination, first.Request.ID, twin.Request.ID = "second", "request-1", "request-1"
	old.Provider.DropNextRequest()
	added.Send(first)

	old.Send(twin).Is(rules.Queued, rules.NotSent)
	added.Work()

	require.Empty(t, old.Provider.Refunds())
}

func TestSettingsPassOnWhenTheirLastHolderStopsAndGoingBackRaisesAnAlert(t *testing.T) {
	t.Parallel()
	alerts := make(chan struct{}, 8)
	slack := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { alerts <- struct{}{} }))
	t.Cleanup(slack.Close)
	old := apptest.New(t, apptest.Config("alerts: {routes: [{kind: slack, url: '"+slack.URL+"'}]}"))
	old.Join()
	changed := old.Beside(apptest.Jobs("timeout: 20s"))
	job := changed.Send(apptest.Job("job"))
	_, err := changed.Inbox.Check(t.Context(), job.By(old.Support))
	require.ErrorAs(t, err, new(*inbox.RefusedError))

	old.Leave()
	changed.Beat()
	changed.Advance(time.Minute)
	job.Is(rules.Resolved, rules.Applied)
	require.Empty(t, alerts)

	forgotten := changed.Beside(apptest.Jobs("timeout: null"))
	changed.Leave()
	forgotten.Beat()
	forgotten.Advance(time.Minute)
	require.Empty(t, forgotten.Inbox.Aside())
	require.Len(t, alerts, 1)
}

func TestADestinationOutlastsARestartOfTheOnlyReplicaThatHasIt(t *testing.T) {
	t.Parallel()
	current := apptest.New(t)
	current.Join()
	lacking := current.Beside(staleReplicas["lacks it"])
	current.Leave()
	lacking.Beat()
	job := lacking.Send(apptest.Job("job"))

	current.Restart()
	current.Join()
	current.Advance(time.Minute)

	job.Is(rules.Resolved, rules.Applied)
	require.Len(t, current.Provider.Jobs(), 1)
}

func TestAStaleReplicaDoesNotCallUnsentWhatARestoreMayHaveForgotten(t *testing.T) {
	withStaleReplica(t, func(t *testing.T, current, stale *apptest.App) {
		require.NoError(t, current.Inbox.DeclareRestore(t.Context()))
		stale.Send(apptest.Job("job")).Is(rules.Queued, rules.Unknown)
	})
}
