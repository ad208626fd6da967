package api_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func TestALimitedTokenNeitherUsesNorSeesOtherDestinations(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	hidden := app.SendRefund("hidden", 3000)
	before := hidden.Row()
	limited := app.LimitedToken("agent", "jobs")

	for _, route := range []string{send, claim, report} {
		require.Equal(t, "destination", requireProblem(t, http.StatusForbidden, limited.Post(route, refund("new"))).Field("field"))
		requireProblem(t, http.StatusForbidden, limited.Post(route, refund("hidden")))
		clash := requireConflict(t, "payload_conflict", limited.Post(route, submission("hidden", "jobs", jobPayload)))
		require.Nil(t, clash.Field("operation"))
		require.NotContains(t, clash.Body, "stripe")
	}
	requireProblem(t, http.StatusNotFound, limited.Get(operations+"/"+hidden.ID.String()))
	own := requireStatus(t, http.StatusOK, limited.Post(send, submission("k", "jobs", jobPayload)))
	require.JSONEq(t, `{"items": [`+own.Body+`], "next": null}`, limited.Get(operations+"?limit=1").Body)
	require.Empty(t, limited.Get(operations+"?key=hidden").Field("items"))
	require.Empty(t, limited.Get(operations+"?destination=stripe").Field("items"))

	require.Equal(t, before, hidden.Row())
	require.Len(t, app.Provider.Writes(), 2)
}

func TestAnAdminLimitsATokenInTheForm(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	admin := app.As(app.Admin)

	require.Contains(t, admin.Post("/admin/tokens", url.Values{"name": {"agent"}, "destination": {""}}).Body, "Name each destination")
	page := admin.Post("/admin/tokens", url.Values{"name": {"agent"}, "destination": {"tags", "jobs"}})

	require.Contains(t, page.Text("table"), "Limited to Field service, tags")
	token, err := app.Auth.Authenticate(t.Context(), page.Text("#token-secret"))
	require.NoError(t, err)
	require.Equal(t, []string{"jobs", "tags"}, token.Destinations)
}

func TestALimitedTokensFailedRunIsKeptAndShownToItAlone(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	limited, other := app.LimitedToken("flow", "jobs"), app.LimitedToken("other", "jobs")
	const failure = `{"execution": {"id": "7", "lastNodeExecuted": "Create job"}, "workflow": {"id": "1", "name": "Jobs"}}`

	kept := requireStatus(t, http.StatusCreated, limited.Post("/api/v1/intake/n8n", failure))

	requireStatus(t, http.StatusOK, limited.Get(kept.Header.Get("Location")))
	require.Len(t, limited.Get(operations).Field("items"), 1)
	require.Empty(t, limited.Get(operations+"?key=none").Field("items"))
	requireProblem(t, http.StatusNotFound, other.Get(kept.Header.Get("Location")))
	require.Empty(t, other.Get(operations).Field("items"))
}
