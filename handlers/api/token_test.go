package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
)

func TestEveryRouteNeedsALiveToken(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	revoked := app.ReportOnly
	requireStatus(t, http.StatusOK, revoked.Get(operations))
	require.NoError(t, app.Auth.RevokeToken(t.Context(), app.Admin.Actor(), revoked.ID))

	for _, route := range guardedRoutes(t, app) {
		for _, authorization := range []string{"", "Bearer ", "Bearer wrong", "Basic " + app.Token.Secret, "Bearer " + revoked.Secret} {
			// A session is no substitute for a token.
			caller := app.As(app.Admin)
			caller.Header.Set("Authorization", authorization)
			var page apptest.Page
			if method, path, _ := strings.Cut(route, " "); method == http.MethodGet {
				page = caller.Get(path)
			} else {
				page = caller.Post(path, nil)
			}
			requireProblem(t, http.StatusUnauthorized, page.Reply)
			require.Contains(t, page.Header.Get("WWW-Authenticate"), "Bearer")
		}
	}
}

func TestAReportOnlyTokenCannotSend(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)

	requireProblem(t, http.StatusForbidden, app.ReportOnly.Post(send, refund("k")))
	requireProblem(t, http.StatusForbidden, app.ReportOnly.Post(send, refund("k"), "Prefer: respond-async"))

	requireNothingHappened(t, app)
}

// guardedRoutes lists what the site serves under /api/, but for its description, as "GET /path/{id}".
func guardedRoutes(t *testing.T, app *apptest.App) (routes []string) {
	t.Helper()
	for _, route := range app.Site.Routes() {
		if strings.HasPrefix(route.Path, "/api/") && route.Path != openAPI {
			routes = append(routes, route.Method+" "+pathParameter.ReplaceAllString(route.Path, "{$1}"))
		}
	}
	require.NotEmpty(t, routes)
	return routes
}
