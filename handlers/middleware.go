package handlers

import (
	"compress/gzip"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"recovery-inbox/handlers/queue"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/platform/admission"
	"recovery-inbox/internal/platform/requestid"
	"recovery-inbox/static"
)

// retryAfterSeconds is about as long as a database takes to restart, or a crowd to pass.
const retryAfterSeconds = "10"

var secure = middleware.SecureConfig{
	ContentSecurityPolicy: "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	ContentTypeNosniff: "nosniff",
	XFrameOptions:      "DENY",
	// With no-referrer, browsers would post our own forms with "Origin: null".
	ReferrerPolicy: "same-origin",
}

// compression leaves out exports: it would hold back the writes by which they show that they are alive. Attachments are compressed already.
var compression = middleware.GzipConfig{
	Level: gzip.BestSpeed,
	Skipper: func(c echo.Context) bool {
		return !isPage(c) || strings.HasSuffix(c.Path(), ".csv") || c.Path() == queue.AttachmentRoute
	},
}

func isPage(c echo.Context) bool {
	path := echo.GetPath(c.Request())
	return !web.IsForPrograms(c) && path != healthPath && !strings.HasPrefix(path, static.Prefix)
}

// forPages applies a middleware to every page, so that no new form can forget it.
func forPages(wrap echo.MiddlewareFunc) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		wrapped := wrap(next)
		return func(c echo.Context) error {
			if isPage(c) {
				return wrapped(c)
			}
			return next(c)
		}
	}
}

// logRequest leaves out the query string, which holds searches for customers
// and the secrets of links.
func (s *server) logRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		started := time.Now()
		c.SetRequest(c.Request().WithContext(requestid.New(c.Request().Context())))
		c.Response().Header().Set(echo.HeaderXRequestID, web.RequestID(c))
		err := next(c)
		brokeOff := err != nil && c.Response().Committed
		if err != nil {
			c.Error(err)
		}
		request, level := c.Request(), slog.LevelInfo
		attributes := []slog.Attr{
			slog.String("id", web.RequestID(c)),
			slog.String("method", request.Method),
			slog.String("path", request.URL.Path),
			slog.Int("status", c.Response().Status),
			slog.Duration("took", time.Since(started)),
			slog.String("client", c.RealIP()),
		}
		if user := web.Actor(c); user.IsPerson() {
			attributes = append(attributes, slog.Int64("user", int64(user.ID)))
		}
		switch {
		case errors.Is(err, admission.ErrBusy):
			level, attributes = slog.LevelWarn, append(attributes, slog.String("error", err.Error()))
		case c.Response().Status >= http.StatusInternalServerError, brokeOff:
			level = slog.LevelError
			if err != nil {
				attributes = append(attributes, slog.String("error", err.Error()))
			}
		case !isPage(c) && !web.IsForPrograms(c), web.IsLiveRefresh(c):
			level = slog.LevelDebug
		}
		s.Logger.LogAttrs(request.Context(), level, "request", attributes...)
		if brokeOff {
			// Ending the answer in good order would pass half an export off as the whole.
			panic(http.ErrAbortHandler)
		}
		return nil
	}
}

// setHeaders adds what Echo's Secure lacks. That would send HSTS only behind a proxy that sets X-Forwarded-Proto.
func (s *server) setHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		response := c.Response()
		response.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		response.Header().Set(echo.HeaderCacheControl, "no-store")
		if isHTTPS(s.BaseURL) {
			response.Header().Set(echo.HeaderStrictTransportSecurity, "max-age=31536000")
		}
		response.Before(func() {
			if response.Status == http.StatusServiceUnavailable {
				response.Header().Set(echo.HeaderRetryAfter, retryAfterSeconds)
			}
		})
		return next(c)
	}
}

func (s *server) refuseCrossOrigin() echo.MiddlewareFunc {
	protection := http.NewCrossOriginProtection()
	// A proxy may rewrite Host, which older browsers' Origin is compared with.
	if err := protection.AddTrustedOrigin(s.BaseURL.Scheme + "://" + s.BaseURL.Host); err != nil {
		s.Logger.Warn("the base URL is not a usable origin", "error", err)
	}
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if protection.Check(c.Request()) != nil {
				return web.ErrCrossOrigin
			}
			return next(c)
		}
	}
}

// clientAddress finds the nearest address that is not a trusted proxy's. Echo's defaults
// believe X-Forwarded-For from any private address, which would undo the sign-in throttle.
func clientAddress(proxies []netip.Prefix) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(&net.IPNet{
			IP: proxy.Addr().AsSlice(), Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen()),
		}))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}

// RememberWrites has the replica remember what a request committed before it answers, such as a pause,
// a revoked token or a provider's event, so that it can tell whether a failover has lost it.
func RememberWrites(replica *inbox.Inbox) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			request, response := c.Request(), c.Response()
			if request.Method != http.MethodPost {
				return next(c)
			}
			ctx, remember := replica.Remembering(request.Context())
			c.SetRequest(request.WithContext(ctx))
			response.Before(func() {
				// A report that is refused as unreadable is kept in the quarantine.
				if response.Status < http.StatusBadRequest || response.Status == http.StatusUnprocessableEntity {
					remember()
				}
			})
			return next(c)
		}
	}
}
