// Package web holds what the sections of the site share: rendering and redirecting with a message, guards,
// forms and uploads, the rule that a form acts once, and the mapping of errors to refusals.
package web

import (
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"gorm.io/gorm"

	"recovery-inbox/auth"
	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/requestid"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

// MetricsPath is the one route for programs that a section serves.
const MetricsPath = "/metrics"

// Site is what every page needs, whichever section serves it.
type Site struct {
	Config *config.Config
	// BaseURL is where people reach the inbox.
	BaseURL  *url.URL
	Now      func() time.Time
	Logger   *slog.Logger
	Sessions *auth.Sessions
	Database *gorm.DB
	Header   Header
}

// Header is what the top of every page is made from.
type Header struct {
	Inbox *inbox.Inbox
	// Banner and ExtraNav are the demo's.
	Banner   string
	ExtraNav []ui.NavLink
}

// Audit records a request that changes nothing in the database, such as a download.
func (s *Site) Audit(c echo.Context, action models.AuditAction, subject, detail string) error {
	return models.Audit(s.DB(c), Actor(c), models.AuditEvent{At: s.Now(), Action: action, Subject: subject, Detail: detail})
}

// Providers holds the configured ones.
func (s *Site) Providers() ui.Providers {
	providers := ui.Providers{}
	for name, destination := range s.Config.Destinations {
		providers[name] = destination.Contract().Provider
	}
	return providers
}

// IsForPrograms reports whether a request is authenticated by a token or a
// signature, never by a cookie.
func IsForPrograms(c echo.Context) bool {
	path := echo.GetPath(c.Request())
	return strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/webhooks/") || path == "/mcp" || path == MetricsPath
}

func RequestID(c echo.Context) string { return requestid.Of(c.Request().Context()) }

func (s *Site) PossibleOwners(c echo.Context) ([]models.User, error) {
	users, err := models.Users(s.DB(c))
	return slices.DeleteFunc(users, func(user models.User) bool { return !inbox.CanOwn(user) }), err
}

// DB returns the database, bound to the request.
func (s *Site) DB(c echo.Context) *gorm.DB { return s.Database.WithContext(c.Request().Context()) }

func (s *Site) SignInWays() ui.SignInWays {
	return ui.SignInWays{Passwords: !s.Config.SignIn.PasswordsOff, SSO: s.Config.SignIn.OIDC != nil}
}
