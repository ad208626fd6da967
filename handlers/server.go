// Package handlers holds the Echo routes of the pages. A handler parses, calls
// once, and renders or redirects; one error handler turns refusals into pages.
//
// Routes for programs, under /api/ and /webhooks/, are mounted on the same Echo.
// They get no session and no cross-origin check, and their errors are RFC 9457
// problems.
package handlers

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"
	"gorm.io/gorm"

	"recovery-inbox/auth"
	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/notify/alert"
	"recovery-inbox/internal/notify/callback"
	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/report/stats"
	"recovery-inbox/internal/triage/batch"
	"recovery-inbox/internal/triage/outage"
)

// healthTimeout answers a probe before the prober gives up.
const healthTimeout = 2 * time.Second

// Options are what the pages need. All but Demo and TrustedProxies are required.
type Options struct {
	Auth       *auth.Service
	Inbox      *inbox.Inbox
	Batches    *batch.Service
	Outages    *outage.Service
	Callbacks  *callback.Service
	Importer   *importer.Service
	Quarantine *intake.Quarantine
	Alerts     *alert.Service
	Stats      *stats.Service
	Reconciler *reconcile.Service
	Config     *config.Config
	DB         *gorm.DB
	Now        func() time.Time
	// BaseURL is where people reach the inbox. With https, cookies are Secure.
	BaseURL *url.URL
	Logger  *slog.Logger
	Demo    Demo
	// TrustedProxies are the networks whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
}

type server struct {
	Options
	sessions *auth.Sessions
}

// New returns the site, on which more routes can be mounted before it serves.
func New(options Options) *echo.Echo {
	s := &server{Options: options, sessions: options.Auth.Sessions(isHTTPS(options.BaseURL))}
	e := echo.New()
	e.IPExtractor = clientAddress(options.TrustedProxies)
	e.HTTPErrorHandler = s.handleError
	e.Use(requestTimeouts.enforce, s.logRequest, adviseRetry, recoverPanic, s.setSecurityHeaders, limitBody)
	e.Use(forPages(s.loadUser), forPages(s.refuseCrossOrigin()), forPages(parseForm), forPages(s.postOnce))
	s.routes(e)
	s.demoRoutes(e)
	return e
}

func isHTTPS(base *url.URL) bool { return base.Scheme == "https" }

// db returns the database, bound to the request.
func (s *server) db(c echo.Context) *gorm.DB { return s.DB.WithContext(c.Request().Context()) }

func (s *server) health(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), healthTimeout)
	defer cancel()
	if err := s.DB.WithContext(ctx).Exec("SELECT 1").Error; err != nil {
		return c.String(http.StatusServiceUnavailable, "the database does not answer\n")
	}
	return c.String(http.StatusOK, "ok\n")
}
