// Package signin serves the pages on which people sign in and choose passwords.
package signin

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/platform/input"
	"recovery-inbox/models"
	views "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

// SignIn serves signing in and out.
type SignIn struct {
	*web.Site
	Auth *auth.Service
	// SSO is nil unless single sign-on is configured.
	SSO         *auth.SSO
	DemoButtons []views.DemoButton
}

func (h *SignIn) Page(c echo.Context) error {
	if web.Actor(c).IsPerson() {
		return c.Redirect(http.StatusSeeOther, localURL(c.QueryParam("next")))
	}
	return h.render(c, http.StatusOK)
}

func (h *SignIn) ByPassword(c echo.Context) error {
	request := c.Request()
	user, err := h.Auth.CheckPassword(request.Context(), request.PostFormValue("email"), request.PostFormValue("password"), c.RealIP())
	switch {
	case errors.Is(err, auth.ErrWrongCredentials):
		return h.render(c, http.StatusUnprocessableEntity,
			input.FieldError{Field: "password", Problem: "The email address or the password is not right"})
	case errors.Is(err, auth.ErrThrottled):
		return h.render(c, http.StatusTooManyRequests, throttled(c))
	case err != nil:
		return err
	}
	return h.signInAs(c, user, c.FormValue("next"))
}

// throttled tells the browser when to try again, and returns the same in words.
func throttled(c echo.Context) input.FieldError {
	c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(int(auth.FailureWindow.Seconds())))
	return input.FieldError{Problem: fmt.Sprintf("Too many sign-ins have failed. Try again in %.0f minutes.", auth.FailureWindow.Minutes())}
}

// signInAs starts the user's session and goes on to the page that they asked for.
func (h *SignIn) signInAs(c echo.Context, user models.User, next string) error {
	if err := h.Sessions.Start(c.Response(), c.Request(), user); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, localURL(next))
}

func (h *SignIn) SignOut(c echo.Context) error {
	if err := h.Sessions.End(c.Response(), c.Request()); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, "/login")
}

func (h *SignIn) render(c echo.Context, status int, problems ...input.FieldError) error {
	form := ui.Form{Errors: problems, Values: url.Values{
		"email": {c.Request().PostFormValue("email")},
		"next":  {localURL(c.FormValue("next"))},
	}}
	return h.renderForm(c, status, form)
}

func (h *SignIn) renderForm(c echo.Context, status int, form ui.Form) error {
	return h.Render(c, status, ui.Page{Title: "Sign in"}, views.Page(form, h.SignInWays(), h.DemoButtons))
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

func (h *SignIn) As(email string) echo.HandlerFunc {
	return func(c echo.Context) error {
		user, err := h.Read.UserByEmail(c.Request().Context(), email)
		if err != nil {
			return err
		}
		if user.Disabled() {
			return h.render(c, http.StatusForbidden, input.FieldError{Problem: "An admin has disabled " + user.Name + "."})
		}
		return h.signInAs(c, user, c.FormValue("next"))
	}
}
