package handlers_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/handlers/web"
)

func (s *site) setupLink() (path, secret string) {
	secret, err := s.auth.NewSetupSecret(s.t.Context())
	require.NoError(s.t, err)
	return strings.TrimPrefix(web.SetupURL(s.base, secret), s.base.String()), secret
}

func TestTheSetupLinkCreatesOneAdmin(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	link, secret := site.setupLink()
	visitor := site.visitor()
	form := url.Values{
		"secret": {visitor.get(link).Find("[name=secret]").AttrOr("value", "")},
		"name":   {"Sample Admin"}, "email": {"admin@example.com"}, "password": {"short"},
	}

	require.Contains(t, visitor.post("/setup", form).text(".field-error"), "at least 8 characters")

	form.Set("password", samplePassword)
	users := visitor.get(visitor.post("/setup", form).location())
	require.Contains(t, users.text("tbody"), "admin@example.com")

	form.Set("email", "second@example.com")
	require.Equal(t, http.StatusNotFound, site.visitor().post("/setup", form).status)
	require.Equal(t, "The inbox is already set up", site.visitor().get(link).text("h1"))
	require.NotContains(t, site.log.String(), secret)
}

func TestSetupRefusesAMissingWrongOrExpiredSecret(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	expired, _ := site.setupLink()
	site.wait(24 * time.Hour)

	for _, link := range []string{"/setup", "/setup?secret=wrong", expired} {
		require.Equal(t, "This setup link does not work", site.visitor().get(link).text("h1"))
	}
}
