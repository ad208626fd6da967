package handlers

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/internal/rules"
	"recovery-inbox/views/ui"
)

const actorKey = "actor"

// actor returns who is signed in, or the zero Actor. The rules take that for
// the inbox itself, so every route that acts needs requireUser or requireRole.
func actor(c echo.Context) rules.Actor {
	signedIn, _ := c.Get(actorKey).(rules.Actor)
	return signedIn
}

func (s *server) loadUser(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		user, err := s.sessions.User(c.Request())
		switch {
		case errors.Is(err, auth.ErrSignedOut):
		case err != nil:
			return err
		case !s.Config.SignIn.Allows(user.Issuer):
			// A session does not outlive the way in that began it.
			if err := s.sessions.End(c.Response(), c.Request()); err != nil {
				return err
			}
		default:
			c.Set(actorKey, user.Actor())
			if user.PasswordHash != nil {
				c.SetRequest(c.Request().WithContext(ui.WithPassword(c.Request().Context())))
			}
		}
		return next(c)
	}
}

// requireUser sends a signed-out visitor through sign-in and back. A post is
// refused instead, so that nobody takes it for done.
func requireUser(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		switch {
		case actor(c).IsPerson():
			return next(c)
		case request.Method != http.MethodGet:
			return auth.ErrSignedOut
		case request.URL.RequestURI() == "/":
			return c.Redirect(http.StatusSeeOther, "/login")
		default:
			return c.Redirect(http.StatusSeeOther, "/login?next="+url.QueryEscape(request.URL.RequestURI()))
		}
	}
}

// requireRole is requireUser for those who hold at least one of the roles.
func requireRole(roles ...rules.Role) echo.MiddlewareFunc {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	forbidden := refuse(http.StatusForbidden, "You do not have permission", fmt.Sprintf(
		"This needs the %s role, which an admin can give you. "+notCalled,
		strings.Join(names, " or ")))
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return requireUser(func(c echo.Context) error {
			if !actor(c).HasAny(roles...) {
				return forbidden
			}
			return next(c)
		})
	}
}
