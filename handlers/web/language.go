package web

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/wording"
)

const (
	languageCookie = "customer_language"
	languageLasts  = 365 * 24 * time.Hour
)

// RememberLanguage has this browser show the sentence for the customer in that language from now on.
func RememberLanguage(c echo.Context, tag string) {
	c.SetCookie(&http.Cookie{
		Name: languageCookie, Value: wording.LanguageOf(tag).Tag,
		Path: "/", MaxAge: int(languageLasts.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func customerLanguage(c echo.Context) string {
	cookie, err := c.Cookie(languageCookie)
	if err != nil {
		return ""
	}
	return cookie.Value
}
