package upgradetest_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/models"
)

// mostRounds is more than the longest way: a finding, its approval, a fresh key and its approval.
const mostRounds = 8

func jobPayload(key string) string { return fmt.Sprintf(`{"reference": %q, "site_id": "site-1"}`, key) }

// ask makes the requests that no evidence would suggest. A restore has them lapse.
func ask(t *testing.T, app *apptest.App) {
	t.Helper()
	do(t, app, "to-exclude", rules.ActionExclude, url.Values{"category": {"settled_another_way"}})
	do(t, app, "to-cancel", rules.ActionCompensate, url.Values{"compensation": {"cancel"}})
}

func do(t *testing.T, app *apptest.App, key string, action rules.Action, values url.Values) {
	t.Helper()
	values.Set("reason", "As the customer asked")
	page := app.As(app.Support).Do(app.Operation(key), action, values)
	require.Equal(t, http.StatusOK, page.Status, "%s %s: %s", action, key, page.Text("main"))
}

// finish is a support desk that resumes what is paused, approves what is proposed and does what each page suggests.
func finish(t *testing.T, app *apptest.App) {
	t.Helper()
	app.Work()
	pauses, err := models.PausesInForce(app.DB)
	require.NoError(t, err)
	for _, pause := range pauses {
		require.NoError(t, app.Inbox.Resume(t.Context(), app.Admin.Actor(), pause.Target, ""))
	}
	var keys []string
	for range mostRounds {
		app.Advance(5 * time.Minute)
		require.NoError(t, app.DB.Model(&models.Operation{}).Order("key").
			Where("closed_at IS NULL OR id IN (SELECT operation_id FROM proposals WHERE status = 'pending')").Pluck("key", &keys).Error)
		if len(keys) == 0 {
			return
		}
		for _, key := range keys {
			moveOn(t, app, key)
		}
	}
	for _, key := range keys {
		t.Errorf("%s is unfinished: %+v", key, app.Operation(key).SeenBy(app.Support).Explanation())
	}
}

func moveOn(t *testing.T, app *apptest.App, key string) {
	t.Helper()
	seen := app.Operation(key).SeenBy(app.Support)
	for _, proposal := range seen.Proposals {
		if proposal.Status == models.ProposalPending {
			page := app.As(app.Approver).Approve(proposal)
			require.Equal(t, http.StatusOK, page.Status, "approve %s: %s", key, page.Text("main"))
			return
		}
	}
	if action := seen.Verdict.Suggested; action != "" {
		// Only tags need a finding, and none of those that are open has reached the provider.
		do(t, app, key, action, url.Values{"present": {"no"}, "category": {"other"}, "send": {"on"}, "payload": {jobPayload(key)}})
	}
}
