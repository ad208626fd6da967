package handlers

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/api"
	"recovery-inbox/internal/platform/requestid"
	"recovery-inbox/static"
)

const (
	maxBodyBytes = api.MaxBodyBytes
	// retryAfterSeconds is about as long as a database takes to restart.
	retryAfterSeconds = "10"

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// isForPrograms reports whether a request is authenticated by a token or a
// signature, never by a cookie.
func isForPrograms(c echo.Context) bool {
	path := echo.GetPath(c.Request())
	return strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/webhooks/") || path == "/mcp" || path == metricsPath
}

func isPage(c echo.Context) bool {
	path := echo.GetPath(c.Request())
	return !isForPrograms(c) && path != healthPath && !strings.HasPrefix(path, static.Prefix)
}

// forPages applies a middleware to every page, so that no new form can forget it.
func forPages(middleware echo.MiddlewareFunc) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		wrapped := middleware(next)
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
		c.Response().Header().Set(echo.HeaderXRequestID, requestID(c))
		err := next(c)
		brokeOff := err != nil && c.Response().Committed
		if err != nil {
			c.Error(err)
		}
		request, level := c.Request(), slog.LevelInfo
		attributes := []slog.Attr{
			slog.String("id", requestID(c)),
			slog.String("method", request.Method),
			slog.String("path", request.URL.Path),
			slog.Int("status", c.Response().Status),
			slog.Duration("took", time.Since(started)),
			slog.String("client", c.RealIP()),
		}
		if user := actor(c); user.IsPerson() {
			attributes = append(attributes, slog.Int64("user", int64(user.ID)))
		}
		switch {
		case c.Response().Status >= http.StatusInternalServerError, brokeOff:
			level = slog.LevelError
			if err != nil {
				attributes = append(attributes, slog.String("error", err.Error()))
			}
		case !isPage(c) && !isForPrograms(c), isLiveRefresh(c):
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

func requestID(c echo.Context) string { return requestid.Of(c.Request().Context()) }

// adviseRetry puts Retry-After on every 503, whichever package answers.
func adviseRetry(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		response := c.Response()
		response.Before(func() {
			if response.Status == http.StatusServiceUnavailable {
				response.Header().Set(echo.HeaderRetryAfter, retryAfterSeconds)
			}
		})
		return next(c)
	}
}

func recoverPanic(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			cause := recover()
			if abort, ok := cause.(error); ok && errors.Is(abort, http.ErrAbortHandler) {
				panic(cause)
			}
			if cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return next(c)
	}
}

func (s *server) setSecurityHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		// With no-referrer, browsers would post our own forms with "Origin: null".
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if isHTTPS(s.BaseURL) {
			header.Set("Strict-Transport-Security", "max-age=31536000")
		}
		return next(c)
	}
}

func limitBody(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		if isUpload(c) {
			// The limit stays in place until the route's guards have let the handler run.
			c.Set(wholeBodyKey, request.Body)
		} else if request.ContentLength > maxBodyBytes {
			return echo.ErrStatusRequestEntityTooLarge
		}
		request.Body = http.MaxBytesReader(c.Response().Writer, request.Body, maxBodyBytes)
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
				return errCrossOrigin
			}
			return next(c)
		}
	}
}
