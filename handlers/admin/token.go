package admin

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
	views "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

// Tokens serves the pages of API tokens.
type Tokens struct {
	*web.Site
	Auth *auth.Service
}

func (h *Tokens) Page(c echo.Context, form ui.Form) error { return h.render(c, form, "") }

// Add answers with the page itself: a redirect would have to store the secret.
func (h *Tokens) Add(c echo.Context) error {
	secret, err := h.Auth.AddToken(c.Request().Context(), web.Actor(c), c.FormValue("name"), c.FormValue("report_only") != "", c.Request().Form["destination"]...)
	if err != nil {
		return web.Again(c, err, h.Page)
	}
	return h.render(c, ui.Form{}, secret)
}

func (h *Tokens) render(c echo.Context, form ui.Form, secret string) error {
	tokens, err := h.Read.Tokens(c.Request().Context())
	if err != nil {
		return err
	}
	page := ui.Page{Title: "Tokens", Section: ui.SectionTokens}
	return h.Render(c, web.FormStatus(form), page, views.Tokens(tokens, h.Providers(), form, secret))
}

func (h *Tokens) RevokePage(c echo.Context) error {
	token, err := h.Read.Token(c.Request().Context(), web.PathID(c))
	if err != nil {
		return err
	}
	if token.Revoked() {
		return h.Redirect(c, string(ui.SectionTokens), token.Name+" is already revoked.")
	}
	page := ui.Page{Title: "Revoke " + token.Name, Section: ui.SectionTokens}
	return h.Render(c, http.StatusOK, page, views.RevokeToken(token))
}

func (h *Tokens) Revoke(c echo.Context) error {
	token, err := h.Read.Token(c.Request().Context(), web.PathID(c))
	if err != nil {
		return err
	}
	if err := h.Auth.RevokeToken(c.Request().Context(), web.Actor(c), token.ID); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionTokens), token.Name+" is revoked.")
}
