package handlers_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestSupportPausesAndAManagerResumes(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	support, manager := app.As(app.Support), app.As(app.Manager)
	form := func(reason string) url.Values {
		return url.Values{"scope": {"destination"}, "name": {"stripe"}, "reason": {reason}}
	}
	require.Contains(t, support.Get("/pauses").Text("main"), "does not stop calls that a workflow makes on its own")

	page := support.Post("/pauses", form(" "))
	require.Equal(t, http.StatusUnprocessableEntity, page.Status)
	require.Contains(t, page.Text("[data-target=stripe]"), "The reason must not be empty.")
	require.Contains(t, support.Post("/pauses", form("<b>Wrong</b> amounts")).Text("[data-target=stripe]"), "<b>Wrong</b> amounts")
	require.Equal(t, http.StatusConflict, manager.Post("/pauses", form("Again")).Status)
	require.Contains(t, manager.Get("/").Text("#stops"), "Stripe is paused.")

	const body = `{"key": "k", "destination": "stripe", "payload": {"charge": "ch_1", "amount": 100}}`
	reply := app.Token.Post("/api/v1/operations/send", body)
	require.Equal(t, http.StatusConflict, reply.Status)
	require.Equal(t, "paused", reply.Field("code"))
	require.Equal(t, http.StatusAccepted, app.Token.Post("/api/v1/operations/send", body, "Prefer: respond-async").Status)
	require.Contains(t, support.Open(app.Operation("k")).Text("#plan"), "Sample support paused the provider stripe")

	require.Equal(t, http.StatusForbidden, support.Post("/pauses/resume", form("")).Status)
	app.Advance(time.Hour)
	require.Empty(t, app.Provider.Writes())

	page = manager.Post("/pauses/resume", form("Mended"))
	require.Regexp(t, "Sample support paused it.*Sample manager resumed it.*Mended", page.Text("#recent-pauses"))
	require.Empty(t, page.Text("#stops"))
	app.Work()
	app.Operation("k").Is(rules.Resolved, rules.Applied)
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestPagesSayUntilWhenAProviderAskedForABreak(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.RateLimited(20 * time.Minute))
	refund, support := app.SendRefund("k", 100), app.As(app.Support)
	before := len(app.Provider.Requests())

	require.Contains(t, support.Open(refund).Text("#plan"), "until 10:20")
	require.Contains(t, support.Get("/pauses").Text("[data-target=stripe]"), "until 10:20")
	require.Contains(t, support.Get("/").Text("#stops"), "until 10:20")
	page := support.Do(refund, rules.ActionRetry, nil)
	require.Equal(t, http.StatusConflict, page.Status)
	require.Contains(t, page.Text("main"), "10:20")
	require.Len(t, app.Provider.Requests(), before)
}
