package handlers_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"recovery-inbox/static"
)

var oversizedForm = "name=" + strings.Repeat("x", 1<<20)

func TestEveryFormRefusesAPostFromAnotherSite(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	admin := site.asAdmin()

	for name, value := range map[string]string{"Sec-Fetch-Site": "cross-site", "Origin": "https://other.example"} {
		admin.header = http.Header{name: {value}}
		for _, route := range site.echo.Routes() {
			if route.Method == http.MethodPost {
				page := admin.post(strings.ReplaceAll(route.Path, ":id", "1"), nil)
				require.Equal(t, "This form came from another site", page.text("h1"), route.Path)
			}
		}
	}
}

func TestRefusalsArePages(t *testing.T) {
	t.Parallel()
	admin := newSite(t).asAdmin()
	unknownLength := io.MultiReader(strings.NewReader(oversizedForm))

	for _, refused := range []struct {
		status int
		answer
	}{
		{http.StatusNotFound, admin.get("/nowhere")},
		{http.StatusNotFound, admin.get("/admin/users/999")},
		{http.StatusNotFound, admin.get("/admin/users/%00")},
		{http.StatusMethodNotAllowed, admin.get("/logout")},
		{http.StatusBadRequest, admin.send(http.MethodPost, "/admin/tokens", strings.NewReader("name=%zz"))},
		{http.StatusRequestEntityTooLarge, admin.send(http.MethodPost, "/admin/tokens", strings.NewReader(oversizedForm))},
		{http.StatusRequestEntityTooLarge, admin.send(http.MethodPost, "/admin/tokens", unknownLength)},
	} {
		require.Equal(t, refused.status, refused.answer.status)
		require.NotEmpty(t, refused.text("main h1"))
	}
}

func TestProgramsGetProblemsAndNoCrossOriginCheck(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.echo.POST("/api/sample", func(c echo.Context) error { return c.Stream(http.StatusOK, "text/plain", c.Request().Body) })
	program := site.visitor()
	program.header.Set("Sec-Fetch-Site", "cross-site")

	require.Equal(t, "%zz", program.send(http.MethodPost, "/api/sample", strings.NewReader("%zz")).body)
	for status, problem := range map[int]answer{
		http.StatusNotFound:              program.get("/webhooks/nowhere/at-all"),
		http.StatusMethodNotAllowed:      program.get("/api/sample"),
		http.StatusRequestEntityTooLarge: program.send(http.MethodPost, "/api/sample", strings.NewReader(oversizedForm)),
	} {
		require.Equal(t, status, problem.status)
		require.Equal(t, "application/problem+json", problem.header.Get("Content-Type"))
		require.Contains(t, problem.body, http.StatusText(status))
	}
}

func TestAPanicIsLoggedButNotShown(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.echo.GET("/sample", func(echo.Context) error { panic("inner detail") })

	page := site.visitor().get("/sample?q=customer-name")

	require.Equal(t, http.StatusInternalServerError, page.status)
	require.NotContains(t, page.body, "inner detail")
	require.Equal(t, page.header.Get("X-Request-Id"), page.text("main code"))
	require.Contains(t, site.log.String(), page.text("main code"))
	require.Contains(t, site.log.String(), "inner detail")
	require.Contains(t, site.log.String(), "server_test.go")
	require.NotContains(t, site.log.String(), "customer-name")
}

func TestPagesAreNeverCachedAndAssetsAlways(t *testing.T) {
	t.Parallel()
	admin := newSite(t).asAdmin()

	page := admin.get("/admin/users")
	require.Equal(t, "no-store", page.header.Get("Cache-Control"))
	require.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'")
	for name, value := range map[string]string{
		"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Referrer-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
	} {
		require.Equal(t, value, page.header.Get(name))
	}
	require.Zero(t, page.Find("[style], style, script:not([src])").Length())

	for _, asset := range static.Assets() {
		require.Contains(t, page.body, asset.URL)
		served := admin.get(asset.URL)
		require.Equal(t, string(asset.Content), served.body)
		require.Contains(t, served.header.Get("Cache-Control"), "immutable")
	}
	admin.header.Set("Accept-Encoding", "gzip")
	for path, part := range map[string]string{
		"/admin/users": "<h1>Users</h1>", "/nowhere": "Nothing is at this address", static.Script.URL: string(static.Script.Content),
	} {
		packed := admin.get(path)
		require.Equal(t, "gzip", packed.header.Get("Content-Encoding"), path)
		require.Equal(t, []string{"Accept-Encoding"}, packed.header.Values("Vary"), path)
		reader, err := gzip.NewReader(strings.NewReader(packed.body))
		require.NoError(t, err)
		content, err := io.ReadAll(reader)
		require.NoError(t, err)
		require.Contains(t, string(content), part)
	}
}

func TestHealthFollowsTheDatabase(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	require.Equal(t, http.StatusOK, site.visitor().get("/healthz").status)

	pool, err := site.db.DB()
	require.NoError(t, err)
	require.NoError(t, pool.Close())

	require.Equal(t, http.StatusServiceUnavailable, site.visitor().get("/healthz").status)
}

func TestTimesFollowTheZoneCookie(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	admin := site.asAdmin()

	for zone, want := range map[string]string{"Asia/Tokyo": "19:00:00 JST", "Nowhere/Else": "10:00:00 UTC", "Local": "10:00:00 UTC"} {
		admin.client.Jar.SetCookies(site.base, []*http.Cookie{{Name: "zone", Value: zone}})
		require.Contains(t, admin.get("/admin/users").Find("time").AttrOr("title", ""), want)
	}
}
