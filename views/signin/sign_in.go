// Package signin holds the pages on which people sign in and choose passwords.
package signin

import (
	"net/url"

	"recovery-inbox/views/ui"
)

func ssoURL(next string) string { return ui.SSOPath + "?next=" + url.QueryEscape(next) }
