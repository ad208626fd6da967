package web

import (
	"net/url"

	"recovery-inbox/auth"
	"recovery-inbox/views/ui"
)

// PasswordURL returns the address of an invitation or reset link. The secret
// travels in the query string, which is never logged.
func PasswordURL(base *url.URL, link auth.PasswordLink) string {
	return secretURL(base, ui.ChoosePasswordPath, link.Secret)
}

const setupPath = "/setup"

// SetupURL returns the link for a secret from auth's NewSetupSecret. The secret
// travels in the query string, which is never logged.
func SetupURL(base *url.URL, secret string) string { return secretURL(base, setupPath, secret) }

func secretURL(base *url.URL, path, secret string) string {
	link := base.JoinPath(path)
	link.RawQuery = url.Values{"secret": {secret}}.Encode()
	return link.String()
}
