package web

import (
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/views/ui"
)

// Render answers with the body inside the layout. The page needs only its
// Title, and its Section and Search if it has them. A handler that has read the Header passes it on.
func (s *Site) Render(c echo.Context, status int, page ui.Page, body templ.Component) error {
	var err error
	if Actor(c).IsPerson() && page.Listed == nil {
		if page.Header, err = s.Read.Header(c.Request().Context(), Actor(c)); err != nil {
			return err
		}
	}
	// A page that refreshes itself in another tab must not swallow the message.
	if Actor(c).IsPerson() && !IsLiveRefresh(c) {
		if page.Flash, err = s.Sessions.TakeFlash(c.Response(), c.Request()); err != nil {
			return err
		}
	}
	return s.writePage(c, status, page, body)
}

// writePage is the part of Render that works without the database. It renders in full
// before it writes, so that a failure becomes an error page, not half a page.
func (s *Site) writePage(c echo.Context, status int, page ui.Page, body templ.Component) error {
	page.User, page.Now, page.Zone = Actor(c), s.Now(), ViewerZone(c)
	page.CustomerLanguage = customerLanguage(c)
	page.Banner, page.ExtraNav, page.HasPassword = s.Banner, s.ExtraNav, c.Get(hasPasswordKey) == true
	if status == http.StatusUnprocessableEntity {
		// The title is the first thing that a screen reader says.
		page.Title = "Error: " + page.Title
	}
	html := templ.GetBuffer()
	defer templ.ReleaseBuffer(html)
	if err := ui.Layout(page, body).Render(c.Request().Context(), html); err != nil {
		return err
	}
	return sendStamped(c, status, echo.MIMETextHTMLCharsetUTF8, s.withDrafts(c, status, html.Bytes()))
}

// Redirect sends a signed-in user to a page, which shows the message once.
func (s *Site) Redirect(c echo.Context, to, message string) error {
	target, err := url.Parse(to)
	if err != nil {
		return err
	}
	if err := s.Sessions.SetFlash(c.Response(), c.Request(), target.Path, message); err != nil {
		return err
	}
	if post, ok := c.Get(postingKey).(*posting); ok {
		post.flash = message
	}
	return c.Redirect(http.StatusSeeOther, to)
}

func IsLiveRefresh(c echo.Context) bool { return auth.IsUnattended(c.Request()) }

// ViewerZone reads the cookie that the script sets.
func ViewerZone(c echo.Context) *time.Location {
	cookie, err := c.Cookie("zone")
	if err != nil || cookie.Value == "Local" {
		return time.UTC
	}
	zone, err := time.LoadLocation(cookie.Value)
	if err != nil {
		return time.UTC
	}
	return zone
}

// SendCSV is SendFile for a table.
func SendCSV(c echo.Context, name string, write func(io.Writer) error) error {
	return SendFile(c, name+".csv", "text/csv; charset=utf-8", write)
}

// SendFile is SendWith for a download that the inbox has named.
func SendFile(c echo.Context, name, contentType string, write func(io.Writer) error) error {
	return SendWith(c, map[string]string{echo.HeaderContentType: contentType, echo.HeaderContentDisposition: `attachment; filename="` + name + `"`}, write)
}

// SendWith streams a file. An error before its first byte becomes a page, without these headers, and a later one breaks the connection.
func SendWith(c echo.Context, headers map[string]string, write func(io.Writer) error) error {
	header := c.Response().Header()
	before := header.Clone()
	for name, value := range headers {
		header.Set(name, value)
	}
	err := write(c.Response())
	if err != nil && !c.Response().Committed {
		clear(header)
		maps.Copy(header, before)
	}
	return err
}
