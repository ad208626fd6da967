package handlers

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	adminview "recovery-inbox/views/admin"
	signinview "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

var (
	errPasswordsOff = refuse(http.StatusForbidden, "Passwords are turned off",
		"Everyone signs in by single sign-on, which also adds new users. Nothing was changed.").offerSignIn()
	errNoPassword = refuse(http.StatusForbidden, "You have no password here",
		"You sign in another way, such as single sign-on. Nothing was changed.")
	errBadPasswordLink = refuse(http.StatusNotFound, "This link does not work",
		"It is incomplete, has expired, or was already used or replaced. Ask an admin for a new one.").offerSignIn()
)

// PasswordURL returns the address of an invitation or reset link. The secret
// travels in the query string, which is never logged.
func PasswordURL(base *url.URL, link auth.PasswordLink) string {
	return secretURL(base, ui.ChoosePasswordPath, link.Secret)
}

func (s *server) passwordRoutes(e *echo.Echo) {
	e.GET(ui.ChoosePasswordPath, s.choosePasswordPage, s.requirePasswords)
	e.POST(ui.ChoosePasswordPath, s.choosePassword, s.requirePasswords)
	e.GET(ui.OwnPasswordPath, s.ownPasswordPage, requireUser, s.requirePasswords, requireOwnPassword)
	e.POST(ui.OwnPasswordPath, s.changeOwnPassword, requireUser, s.requirePasswords, requireOwnPassword)
	e.POST("/admin/users/:id/link", s.changeUser(s.makePasswordLink), requireRole(rules.Admin), s.requirePasswords)
}

func (s *server) requirePasswords(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if s.Config.SignIn.PasswordsOff {
			return errPasswordsOff
		}
		return next(c)
	}
}

func requireOwnPassword(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if !ui.HasPassword(c.Request().Context()) {
			return errNoPassword
		}
		return next(c)
	}
}

func (s *server) makePasswordLink(c echo.Context, user models.User) error {
	link, err := s.Auth.NewPasswordLink(c.Request().Context(), actor(c), user.ID)
	if err != nil {
		return err
	}
	return s.renderPasswordLink(c, link)
}

// renderPasswordLink answers with the page itself: a redirect would have to store the secret.
func (s *server) renderPasswordLink(c echo.Context, link auth.PasswordLink) error {
	page := ui.Page{Title: "Link for " + link.User.Name, Section: ui.SectionUsers}
	return s.render(c, http.StatusOK, page, adminview.PasswordLink(link, PasswordURL(s.BaseURL, link)))
}

func (s *server) choosePasswordPage(c echo.Context) error {
	return s.renderChoosePassword(c, ui.Form{Values: url.Values{}})
}

func (s *server) choosePassword(c echo.Context) error {
	user, err := s.Auth.UsePasswordLink(c.Request().Context(), c.FormValue("secret"), c.Request().PostFormValue("password"))
	if form, refused := refusedForm(c, err); refused {
		return s.renderChoosePassword(c, form)
	}
	if err != nil {
		return passwordLinkError(err)
	}
	return s.signInWithNewPassword(c, user)
}

func (s *server) renderChoosePassword(c echo.Context, form ui.Form) error {
	secret := c.FormValue("secret")
	user, err := s.Auth.UserOfLink(c.Request().Context(), secret)
	if err != nil {
		return passwordLinkError(err)
	}
	return s.render(c, formStatus(form), ui.Page{Title: "Choose a password"}, signinview.ChoosePassword(user, secret, form))
}

func passwordLinkError(err error) error {
	if errors.Is(err, auth.ErrBadLink) {
		return errBadPasswordLink
	}
	return err
}

func (s *server) ownPasswordPage(c echo.Context) error {
	return s.renderOwnPassword(c, http.StatusOK, ui.Form{})
}

func (s *server) changeOwnPassword(c echo.Context) error {
	request := c.Request()
	user, err := s.Auth.ChangePassword(request.Context(), actor(c), request.PostFormValue("current"), request.PostFormValue("password"), c.RealIP())
	if form, refused := refusedForm(c, err); refused {
		return s.renderOwnPassword(c, formStatus(form), form)
	}
	if errors.Is(err, auth.ErrThrottled) {
		return s.renderOwnPassword(c, http.StatusTooManyRequests, postedForm(c, throttled(c)))
	}
	if err != nil {
		return err
	}
	return s.signInWithNewPassword(c, user)
}

func (s *server) renderOwnPassword(c echo.Context, status int, form ui.Form) error {
	return s.render(c, status, ui.Page{Title: "Change your password"}, signinview.OwnPassword(form))
}

func (s *server) signInWithNewPassword(c echo.Context, user models.User) error {
	if err := s.sessions.Start(c.Response(), c.Request(), user); err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionQueue), "Your password is saved. You are signed in here, and in no other browser.")
}
