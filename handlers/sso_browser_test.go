package handlers_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
)

// askFirst gives the provider a page of its own, so that the way back starts on another site, as it does with a real one.
func askFirst(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == mockoidc.AuthorizationEndpoint && r.Method == http.MethodGet {
			_, _ = io.WriteString(w, `<!doctype html><form method="post"><button id="continue">Continue</button></form>`)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func TestABrowserSignsOnAndThenAcceptsAnInvitation(t *testing.T) {
	t.Parallel()
	site := newSSOSite(t, askFirst)
	browser := browsertest.New(t, site.base.String())
	signOn := func(person claims) {
		site.queue(person)
		browser.Follow("#sso")
		browser.Follow("#continue")
	}

	browser.Open("/admin/users")
	browser.Screenshot("sign-in")
	signOn(member("admin", "choir"))
	require.Contains(t, browser.Text(".error-summary"), "no group")
	browser.Screenshot("sign-in-refused")
	signOn(member("admin", "it"))
	require.Equal(t, "/admin/users", browser.Path())

	browser.Type("[name=name]", "Sample agent")
	browser.Type("[name=email]", "agent@example.com")
	browser.Click("[name=roles][value=support]")
	browser.Follow(browsertest.Labelled("Add user"))
	invitation := strings.TrimPrefix(browser.Text("#password-link"), site.base.String())
	browser.Screenshot("invitation")
	for _, name := range []string{"admin", "agent"} {
		browser.Open("/admin/users")
		browser.Screenshot("users")
		browser.Follow(browsertest.Labelled("Sample " + name))
		browser.Screenshot("user-" + name)
	}

	browser.Open(invitation)
	browser.Screenshot("choose-password")
	browser.Type("[name=password]", samplePassword)
	browser.Enter()
	require.Contains(t, browser.Text("#flash"), "Your password is saved")

	browser.Click(`details:has(a[href="/account/password"]) > summary`)
	browser.Screenshot("user-menu")
	browser.Follow(`a[href="/account/password"]`)
	require.Equal(t, "Change your password", browser.Text("h1"))
	browser.Screenshot("own-password")

	site.configure("passwords: false", "")
	browser.Open("/admin/users")
	browser.Screenshot("sign-in-without-passwords")
	signOn(member("admin", "it"))
	require.Contains(t, browser.Text("main"), "Put them in a group")
	browser.Screenshot("users-without-passwords")
}
