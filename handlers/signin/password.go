package signin

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
	"recovery-inbox/models"
	views "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

// Passwords serves the pages on which people choose a password, the first admin included.
type Passwords struct {
	*web.Site
	Auth *auth.Service
}

func (h *Passwords) Choose(c echo.Context) error {
	user, err := h.Auth.UsePasswordLink(c.Request().Context(), c.FormValue("secret"), c.Request().PostFormValue("password"))
	if err != nil {
		return web.Again(c, passwordLinkError(err), h.ChoosePage)
	}
	return h.signInWithNewPassword(c, user)
}

func (h *Passwords) ChoosePage(c echo.Context, form ui.Form) error {
	secret := c.FormValue("secret")
	user, err := h.Auth.UserOfLink(c.Request().Context(), secret)
	if err != nil {
		return passwordLinkError(err)
	}
	return h.Render(c, web.FormStatus(form), ui.Page{Title: "Choose a password"}, views.ChoosePassword(user, secret, form))
}

func passwordLinkError(err error) error {
	if errors.Is(err, auth.ErrBadLink) {
		return web.ErrBadPasswordLink
	}
	return err
}

func (h *Passwords) OwnPage(c echo.Context, form ui.Form) error {
	return h.renderOwn(c, web.FormStatus(form), form)
}

func (h *Passwords) ChangeOwn(c echo.Context) error {
	request := c.Request()
	user, err := h.Auth.ChangePassword(request.Context(), web.Actor(c), request.PostFormValue("current"), request.PostFormValue("password"), c.RealIP())
	if errors.Is(err, auth.ErrThrottled) {
		return h.renderOwn(c, http.StatusTooManyRequests, web.PostedForm(c, throttled(c)))
	}
	if err != nil {
		return web.Again(c, err, h.OwnPage)
	}
	return h.signInWithNewPassword(c, user)
}

func (h *Passwords) renderOwn(c echo.Context, status int, form ui.Form) error {
	return h.Render(c, status, ui.Page{Title: "Change your password"}, views.OwnPassword(form))
}

func (h *Passwords) signInWithNewPassword(c echo.Context, user models.User) error {
	if err := h.Sessions.Start(c.Response(), c.Request(), user); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionQueue), "Your password is saved. You are signed in here, and in no other browser.")
}

func (h *Passwords) SetupPage(c echo.Context) error {
	if err := h.Auth.CheckSetupSecret(c.Request().Context(), c.QueryParam("secret")); err != nil {
		return err
	}
	return h.renderSetup(c, ui.Form{})
}

func (h *Passwords) SetUp(c echo.Context) error {
	admin, err := h.Auth.SetUp(c.Request().Context(),
		c.FormValue("secret"), c.FormValue("email"), c.FormValue("name"), c.FormValue("password"))
	if err != nil {
		return web.Again(c, err, h.renderSetup)
	}
	if err := h.Sessions.Start(c.Response(), c.Request(), admin); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionUsers),
		"You are the admin. Add your team here. To work on operations yourself, give yourself another role too.")
}

func (h *Passwords) renderSetup(c echo.Context, form ui.Form) error {
	return h.Render(c, web.FormStatus(form), ui.Page{Title: "Create the first admin"}, views.Setup(c.FormValue("secret"), form))
}
