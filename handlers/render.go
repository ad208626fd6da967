package handlers

import (
	"bytes"
	"net/http"
	"net/url"
	"time"
	_ "time/tzdata" // viewers' zones must load on a host without a zone database

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// render answers with the body inside the layout. The page needs only its
// Title, and its Section and Search if it has them.
func (s *server) render(c echo.Context, status int, page ui.Page, body templ.Component) error {
	var err error
	if actor(c).IsPerson() {
		if page.Counts, err = s.navCounts(c); err != nil {
			return err
		}
		if page.Stopped, err = s.Inbox.Stopped(c.Request().Context()); err != nil {
			return err
		}
		if page.Restore, err = models.LastRestore(s.db(c)); err != nil {
			return err
		}
		if page.Database, err = models.KnownIdentity(s.db(c)); err != nil {
			return err
		}
		page.Aside = s.Inbox.Aside()
		if page.AlertRoutes, err = alert.Routes(s.db(c), s.Config.Alerts); err != nil {
			return err
		}
	}
	// A page that refreshes itself in another tab must not swallow the message.
	if actor(c).IsPerson() && !isLiveRefresh(c) {
		if page.Flash, err = s.sessions.TakeFlash(c.Response(), c.Request()); err != nil {
			return err
		}
	}
	return s.writePage(c, status, page, body)
}

// navCounts returns the numbers in a signed-in user's header.
func (s *server) navCounts(c echo.Context) (map[ui.Section]int, error) {
	awaiting, err := models.CountProposalsAwaiting(s.db(c), actor(c))
	if err != nil {
		return nil, err
	}
	outages, err := models.CountOpenOutages(s.db(c))
	if err != nil {
		return nil, err
	}
	quarantined, err := models.CountQuarantined(s.db(c))
	return map[ui.Section]int{
		ui.SectionApprovals: int(awaiting), ui.SectionOutages: int(outages), ui.SectionQuarantine: int(quarantined),
	}, err
}

// writePage is the part of render that needs no database. It renders in full
// before it writes, so that a failure becomes an error page, not half a page.
func (s *server) writePage(c echo.Context, status int, page ui.Page, body templ.Component) error {
	page.User, page.Now, page.Zone = actor(c), s.Now(), viewerZone(c)
	page.Banner, page.ExtraNav = s.Demo.Banner, s.Demo.Nav
	if status == http.StatusUnprocessableEntity {
		// The title is the first thing that a screen reader says.
		page.Title = "Error: " + page.Title
	}
	var html bytes.Buffer
	if err := ui.Layout(page, body).Render(c.Request().Context(), &html); err != nil {
		return err
	}
	return writeCompressed(c, status, echo.MIMETextHTMLCharsetUTF8, stampForms(html.Bytes()))
}

// redirect sends a signed-in user to a page, which shows the message once.
func (s *server) redirect(c echo.Context, to, message string) error {
	target, err := url.Parse(to)
	if err != nil {
		return err
	}
	if err := s.sessions.SetFlash(c.Response(), c.Request(), target.Path, message); err != nil {
		return err
	}
	if post, ok := c.Get(postingKey).(*posting); ok {
		post.flash = message
	}
	return c.Redirect(http.StatusSeeOther, to)
}

func isLiveRefresh(c echo.Context) bool { return c.Request().Header.Get("X-Live-Refresh") != "" }

// viewerZone reads the cookie that the script sets.
func viewerZone(c echo.Context) *time.Location {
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
