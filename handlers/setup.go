package handlers

import (
	"net/url"

	"github.com/labstack/echo/v4"

	signinview "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

const setupPath = "/setup"

// SetupURL returns the link for a secret from auth's NewSetupSecret. The secret
// travels in the query string, which is never logged.
func SetupURL(base *url.URL, secret string) string { return secretURL(base, setupPath, secret) }

func secretURL(base *url.URL, path, secret string) string {
	link := base.JoinPath(path)
	link.RawQuery = url.Values{"secret": {secret}}.Encode()
	return link.String()
}

func (s *server) setupRoutes(e *echo.Echo) {
	e.GET(setupPath, s.setupPage, s.requirePasswords)
	e.POST(setupPath, s.setUp, s.requirePasswords)
}

func (s *server) setupPage(c echo.Context) error {
	secret := c.QueryParam("secret")
	if err := s.Auth.CheckSetupSecret(c.Request().Context(), secret); err != nil {
		return err
	}
	return s.renderSetup(c, ui.Form{Values: url.Values{"secret": {secret}}})
}

func (s *server) setUp(c echo.Context) error {
	admin, err := s.Auth.SetUp(c.Request().Context(),
		c.FormValue("secret"), c.FormValue("email"), c.FormValue("name"), c.FormValue("password"))
	if form, refused := refusedForm(c, err); refused {
		form.Values.Set("secret", c.FormValue("secret"))
		return s.renderSetup(c, form)
	}
	if err != nil {
		return err
	}
	if err := s.sessions.Start(c.Response(), c.Request(), admin); err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionUsers),
		"You are the admin. Add your team here. To work on operations yourself, give yourself another role too.")
}

func (s *server) renderSetup(c echo.Context, form ui.Form) error {
	return s.render(c, formStatus(form), ui.Page{Title: "Create the first admin"}, signinview.Setup(form))
}
