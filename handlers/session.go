package handlers

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/models"
	signinview "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

func (s *server) sessionRoutes(e *echo.Echo) {
	e.GET("/login", s.signInPage)
	e.POST("/login", s.signIn, s.requirePasswords)
	e.POST("/logout", s.signOut)
}

func (s *server) signInPage(c echo.Context) error {
	if actor(c).IsPerson() {
		return c.Redirect(http.StatusSeeOther, localURL(c.QueryParam("next")))
	}
	return s.renderSignIn(c, http.StatusOK)
}

func (s *server) signIn(c echo.Context) error {
	request := c.Request()
	user, err := s.Auth.CheckPassword(request.Context(), request.PostFormValue("email"), request.PostFormValue("password"), c.RealIP())
	switch {
	case errors.Is(err, auth.ErrWrongCredentials):
		return s.renderSignIn(c, http.StatusUnprocessableEntity,
			ui.FieldError{Field: "password", Message: "The email address or the password is not right"})
	case errors.Is(err, auth.ErrThrottled):
		return s.renderSignIn(c, http.StatusTooManyRequests, throttled(c))
	case err != nil:
		return err
	}
	return s.signInAs(c, user)
}

// throttled tells the browser when to try again, and returns the same in words.
func throttled(c echo.Context) ui.FieldError {
	c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(int(auth.FailureWindow.Seconds())))
	return ui.FieldError{Message: fmt.Sprintf("Too many sign-ins have failed. Try again in %.0f minutes.", auth.FailureWindow.Minutes())}
}

// signInAs starts the user's session and goes on to the page that they asked for.
func (s *server) signInAs(c echo.Context, user models.User) error {
	if err := s.sessions.Start(c.Response(), c.Request(), user); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, localURL(c.FormValue("next")))
}

func (s *server) signOut(c echo.Context) error {
	if err := s.sessions.End(c.Response(), c.Request()); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, "/login")
}

func (s *server) renderSignIn(c echo.Context, status int, problems ...ui.FieldError) error {
	form := ui.Form{Errors: problems, Values: url.Values{
		"email": {c.Request().PostFormValue("email")},
		"next":  {localURL(c.FormValue("next"))},
	}}
	return s.renderSignInForm(c, status, form)
}

func (s *server) renderSignInForm(c echo.Context, status int, form ui.Form) error {
	return s.render(c, status, ui.Page{Title: "Sign in"}, signinview.Page(form, s.signInWays(), s.Demo.SignIns))
}

func (s *server) signInWays() ui.SignInWays {
	return ui.SignInWays{Passwords: !s.Config.SignIn.PasswordsOff, SSO: s.Config.SignIn.OIDC != nil}
}

// localURL returns the address if it is a page of this site, and else the
// queue's. Browsers read a backslash as a slash, and "//" as another host.
func localURL(address string) string {
	_, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") || strings.Contains(address, `\`) {
		return "/"
	}
	return address
}
