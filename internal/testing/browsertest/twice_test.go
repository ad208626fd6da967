package browsertest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/auth"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestAReloadKeepsASecretAndASignInKeepsANote(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	browser := browsertest.New(t, app.URL)
	user, err := app.Auth.AddUser(t.Context(), rules.Actor{}, auth.NewUser{
		Email: "lead@example.com", Name: "Sample lead", Roles: []rules.Role{rules.Support, rules.Admin}, Password: "a long enough password",
	})
	require.NoError(t, err)
	signIn := func() {
		browser.Type("[name=email]", user.Email)
		browser.Type("[name=password]", "a long enough password")
		browser.Enter()
	}
	requireKeptByReload := func(button, secret string) {
		browser.Follow(labelled(button))
		copied := browser.Text(secret)
		browser.Reload()
		require.Equal(t, copied, browser.Text(secret))
	}
	browser.Open(fmt.Sprint("/admin/users/", app.Support.ID))
	signIn()
	browser.Screenshot("user-details")
	requireKeptByReload("Make an invitation link", "#password-link")
	browser.Open("/admin/tokens")
	browser.Type("[name=name]", "billing")
	requireKeptByReload("Add token", "#token-secret")

	app.Provider.DropNextRequest()
	place := app.SendRefund("refund", 3000).Path() + "?list=view%3Dall"
	browser.Open(place)
	browser.Type("[name=note]", "Rang the customer")
	browser.ForgetCookies()
	browser.Follow(labelled("Add note"))
	browser.Screenshot("signed-out")
	browser.Follow(labelled("Sign in"))
	signIn()
	browser.Screenshot("note-after-sign-in")

	require.Equal(t, place, browser.Path())
	require.Equal(t, "Rang the customer", browsertest.Evaluate[string](browser, `refresh().then(() => document.querySelector("[name=note]").value)`))
	browser.Follow(labelled("Add note"))
	require.Equal(t, 1, strings.Count(browser.Text("main"), "Rang the customer"))
	require.False(t, browser.Has(".draft-notice"))
}

func TestADoubleClickOnRetryShowsWhatTheFirstClickDid(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	browser := browsertest.New(t, app.URL)
	app.Provider.DropNextRequest()
	refund, session := app.SendRefund("refund", 3000), app.As(app.Support).Cookies[0]
	browser.Open("/login")
	browsertest.Evaluate[string](browser, fmt.Sprintf("document.cookie = %q", session.Name+"="+session.Value))

	browser.Open(refund.Path())
	require.True(t, browsertest.Evaluate[bool](browser, `(async () => {
		const form = document.querySelector("[data-region] form");
		await refresh();
		return form.isConnected;
	})()`), "a live page keeps its forms, and their stamp")

	browser.Open(refund.Path() + "/retry")
	hang := sandbox.NewHang()
	app.Provider.FailNextLookups(sandbox.HangBeforeApplying(hang))
	defer hang.Release()
	browsertest.Evaluate[bool](browser, `!document.addEventListener("submit", ({target}) => setTimeout(() => target.submit(), 500))`)
	browser.Click("main form button")
	require.Eventually(t, func() bool {
		var waiting int64
		app.DB.Table("pg_stat_activity").Where("datname = current_database() AND query LIKE 'SELECT *, alive_at%'").Count(&waiting)
		return waiting > 0
	}, time.Minute, 10*time.Millisecond)
	hang.Release()

	require.Contains(t, browser.Text("#flash"), "Tried once")
	require.Len(t, app.Provider.Refunds(), 1)
	require.Equal(t, 2, strings.Count(app.Log(), "method=POST path="+refund.Path()+"/retry status=303"))
}
