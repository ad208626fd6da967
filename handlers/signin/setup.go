package signin

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	views "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

func (h *Passwords) SetupPage(c echo.Context) error {
	secret := c.QueryParam("secret")
	if err := h.Auth.CheckSetupSecret(c.Request().Context(), secret); err != nil {
		return err
	}
	return h.renderSetup(c, ui.Form{Values: url.Values{"secret": {secret}}})
}

func (h *Passwords) SetUp(c echo.Context) error {
	admin, err := h.Auth.SetUp(c.Request().Context(),
		c.FormValue("secret"), c.FormValue("email"), c.FormValue("name"), c.FormValue("password"))
	if form, refused := web.RefusedForm(c, err); refused {
		form.Values.Set("secret", c.FormValue("secret"))
		return h.renderSetup(c, form)
	}
	if err != nil {
		return err
	}
	if err := h.Sessions.Start(c.Response(), c.Request(), admin); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionUsers),
		"You are the admin. Add your team here. To work on operations yourself, give yourself another role too.")
}

func (h *Passwords) renderSetup(c echo.Context, form ui.Form) error {
	return h.Render(c, web.FormStatus(form), ui.Page{Title: "Create the first admin"}, views.Setup(form))
}
