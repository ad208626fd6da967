package handlers_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/auth"
	"recovery-inbox/handlers"
	"recovery-inbox/internal/rules"
	signinview "recovery-inbox/views/signin"
)

func TestSignInReturnsToThePageThatWasAskedFor(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.addUser("admin", rules.Admin)
	visitor := site.visitor()

	page := visitor.get(visitor.get("/admin/tokens?a=1&b=2").location())
	next := page.Find("[name=next]").AttrOr("value", "")
	signedIn := visitor.post("/login", url.Values{"email": {" ADMIN@example.com "}, "password": {samplePassword}, "next": {next}})

	require.Equal(t, "/admin/tokens?a=1&b=2", signedIn.location())
	require.Equal(t, "Tokens", visitor.get(signedIn.location()).text("h1"))
}

func TestSignInNeverLeadsToAnotherSite(t *testing.T) {
	t.Parallel()
	admin := newSite(t).asAdmin()
	for _, next := range []string{"https://other.example", "//other.example", `/\other.example`, "/\t/other.example", "other", ""} {
		require.Equal(t, "/", admin.get("/login?next="+url.QueryEscape(next)).location(), next)
	}
}

func TestAFailedSignInDoesNotTellWhichAccountsExist(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.addUser("known", rules.Support)
	disabled := site.addUser("disabled", rules.Support)
	require.NoError(t, site.auth.DisableUser(t.Context(), rules.Actor{}, disabled.ID))

	for email, password := range map[string]string{
		"known@example.com": "wrong password", "unknown@example.com": samplePassword, disabled.Email: samplePassword,
		"nul\x00@example.com": "nul\x00", "\xff@example.com": "\xff", "": "",
	} {
		page := site.visitor().signIn(email, password)

		require.Equal(t, http.StatusUnprocessableEntity, page.status, email)
		require.Equal(t, "The email address or the password is not right", page.text(".error-summary li"))
		require.Empty(t, page.Find("[name=password]").AttrOr("value", ""))
	}
}

func TestRepeatedFailuresLockAnAccountForAWhile(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	user, visitor := site.addUser("support", rules.Support), site.visitor()
	for range 10 {
		require.Equal(t, http.StatusUnprocessableEntity, visitor.signIn(user.Email, "wrong password").status)
	}

	locked := visitor.signIn(user.Email, samplePassword)
	require.Equal(t, http.StatusTooManyRequests, locked.status)
	require.Contains(t, locked.text(".error-summary"), "15 minutes")

	site.wait(auth.FailureWindow)
	require.Equal(t, http.StatusSeeOther, visitor.signIn(user.Email, samplePassword).status)
}

func TestACopiedCookieDiesWithItsSession(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	user := site.addUser("support", rules.Support)
	for name, end := range map[string]func(*browser){
		"signing out":      func(b *browser) { b.post("/logout", nil) },
		"signing in again": func(b *browser) { b.signIn(user.Email, samplePassword) },
	} {
		original, copied := site.as(user), site.visitor()
		copied.client.Jar.SetCookies(site.base, original.client.Jar.Cookies(site.base))
		require.True(t, copied.isSignedIn(), name)

		end(original)

		require.False(t, copied.isSignedIn(), name)
	}
}

func TestSessionsExpireWhenIdleAndWhenOld(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	user := site.addUser("support", rules.Support)
	idle, busy := site.as(user), site.as(user)

	for range 20 {
		site.wait(8 * time.Hour)
		require.True(t, busy.isSignedIn())
	}
	require.False(t, idle.isSignedIn())

	site.wait(8 * time.Hour)
	require.False(t, busy.isSignedIn())
}

func TestTheCookieIsSecureOnlyOnAnHTTPSSite(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "https"} {
		site := newSite(t, func(o *handlers.Options) { o.BaseURL = &url.URL{Scheme: scheme, Host: "inbox.example.com"} })
		user := site.addUser("support", rules.Support)

		cookie, err := http.ParseSetCookie(site.visitor().signIn(user.Email, samplePassword).header.Get("Set-Cookie"))

		require.NoError(t, err)
		require.True(t, cookie.HttpOnly)
		require.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
		require.Equal(t, scheme == "https", cookie.Secure)
	}
}

func TestOnlyTheDemoShowsItsButtonsAndBanner(t *testing.T) {
	t.Parallel()
	demo := newSite(t, func(o *handlers.Options) {
		o.Demo = handlers.Demo{Banner: "Sample data", SignIns: []signinview.DemoButton{{Label: "Support", Action: "/demo/support"}}}
	})

	page := demo.visitor().get("/login")

	require.Equal(t, "Sample data", page.text(".banner"))
	require.Equal(t, "Support", page.text("form[action='/demo/support'] button"))
	require.Equal(t, 1, newSite(t).visitor().get("/login").Find("form, .banner").Length())
}
