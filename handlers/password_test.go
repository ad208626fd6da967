package handlers_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/views/ui"
)

// passwordLinkIn returns the path of the invitation or reset link that a page shows.
func passwordLinkIn(t *testing.T, page answer) string {
	t.Helper()
	link, err := url.Parse(page.text("#password-link"))
	require.NoError(t, err)
	require.NotEmpty(t, link.Query().Get("secret"), page.text("main"))
	return link.RequestURI()
}

func TestPasswordLinksWorkOnceAndExpire(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	admin, invited := site.asAdmin(), site.visitor()
	chosen := url.Values{"password": {samplePassword}}

	replaced := passwordLinkIn(t, admin.post("/admin/users", url.Values{"name": {"Sample agent"}, "email": {"agent@example.com"}, "roles": {"support"}}))
	user := site.user("agent")
	page := userPath(user)
	invitation := passwordLinkIn(t, admin.post(page+"/link", nil))
	require.Equal(t, http.StatusNotFound, invited.post(replaced, chosen).status)
	require.Equal(t, http.StatusUnprocessableEntity, invited.signIn(user.Email, "").status)

	site.wait(7*24*time.Hour - time.Second)
	site.requireNotKept(invited.get(invitation).Find("[name=secret]").AttrOr("value", ""))
	require.Equal(t, http.StatusUnprocessableEntity, invited.post(invitation, url.Values{"password": {"tiny"}}).status)
	require.Equal(t, "/", invited.post(invitation, chosen).location())
	require.True(t, invited.isSignedIn())
	require.Equal(t, "This link does not work", site.visitor().post(invitation, chosen).text("h1"))

	admin = site.as(site.user("admin"))
	withdrawn := passwordLinkIn(t, admin.post(page+"/link", nil))
	admin.post(page+"/disable", nil)
	require.Contains(t, admin.post(page+"/link", nil).text(".error-summary"), "disabled")
	admin.post(page+"/enable", nil)
	require.Equal(t, http.StatusNotFound, invited.get(withdrawn).status)

	reset, old := passwordLinkIn(t, admin.post(page+"/link", nil)), site.as(user)
	results := make(chan int)
	for range 2 {
		go func() { results <- site.visitor().post(reset, url.Values{"password": {"another password"}}).status }()
	}
	require.ElementsMatch(t, []int{http.StatusSeeOther, http.StatusNotFound}, []int{<-results, <-results})
	require.False(t, old.isSignedIn())
	require.Equal(t, http.StatusUnprocessableEntity, old.signIn(user.Email, samplePassword).status)

	late := passwordLinkIn(t, admin.post(page+"/link", nil))
	site.wait(24*time.Hour - time.Second)
	require.Equal(t, http.StatusOK, invited.get(late).status)
	site.wait(time.Second)
	require.Equal(t, http.StatusNotFound, invited.post(late, chosen).status)
}

func TestChangingOnesOwnPasswordEndsTheOtherSessions(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	user := site.addUser("agent", rules.Support)
	here, elsewhere := site.as(user), site.as(user)
	link, err := site.auth.NewPasswordLink(t.Context(), rules.Actor{}, user.ID)
	require.NoError(t, err)
	change := func(current, password string) answer {
		return here.post(ui.OwnPasswordPath, url.Values{"current": {current}, "password": {password}})
	}

	wrong := change("not the password", "another password")
	require.Contains(t, wrong.text(".error-summary"), "current password is not right")
	require.NotContains(t, wrong.body, "not the password")
	require.Equal(t, http.StatusUnprocessableEntity, change(samplePassword, "tiny").status)
	require.True(t, elsewhere.isSignedIn())

	require.Equal(t, "/", change(samplePassword, "another password").location())

	require.True(t, here.isSignedIn())
	require.False(t, elsewhere.isSignedIn())
	require.Equal(t, http.StatusNotFound, elsewhere.get(ui.ChoosePasswordPath+"?secret="+link.Secret).status)
	require.Equal(t, http.StatusUnprocessableEntity, elsewhere.signIn(user.Email, samplePassword).status)
	require.Equal(t, http.StatusSeeOther, elsewhere.signIn(user.Email, "another password").status)
}
