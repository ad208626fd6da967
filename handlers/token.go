package handlers

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	adminview "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

func (s *server) tokenRoutes(e *echo.Echo) {
	admin := requireRole(rules.Admin)
	e.GET("/admin/tokens", s.tokensPage, admin)
	e.POST("/admin/tokens", s.addToken, admin)
	e.GET("/admin/tokens/:id/revoke", s.revokeTokenPage, admin)
	e.POST("/admin/tokens/:id/revoke", s.revokeToken, admin)
}

func (s *server) tokensPage(c echo.Context) error { return s.renderTokens(c, ui.Form{}, "") }

// addToken answers with the page itself: a redirect would have to store the secret.
func (s *server) addToken(c echo.Context) error {
	values, err := c.FormParams()
	if err != nil {
		return err
	}
	secret, err := s.Auth.AddToken(c.Request().Context(), actor(c), c.FormValue("name"), c.FormValue("report_only") != "", values["destination"]...)
	if form, refused := refusedForm(c, err); refused {
		return s.renderTokens(c, form, "")
	}
	if err != nil {
		return err
	}
	return s.renderTokens(c, ui.Form{}, secret)
}

func (s *server) renderTokens(c echo.Context, form ui.Form, secret string) error {
	tokens, err := models.Tokens(s.db(c))
	if err != nil {
		return err
	}
	page := ui.Page{Title: "Tokens", Section: ui.SectionTokens}
	return s.render(c, formStatus(form), page, adminview.Tokens(tokens, s.providers(), form, secret))
}

func (s *server) revokeTokenPage(c echo.Context) error {
	token, err := s.tokenInPath(c)
	if err != nil {
		return err
	}
	if token.Revoked() {
		return s.redirect(c, string(ui.SectionTokens), token.Name+" is already revoked.")
	}
	page := ui.Page{Title: "Revoke " + token.Name, Section: ui.SectionTokens}
	return s.render(c, http.StatusOK, page, adminview.RevokeToken(token))
}

func (s *server) revokeToken(c echo.Context) error {
	token, err := s.tokenInPath(c)
	if err != nil {
		return err
	}
	if err := s.Auth.RevokeToken(c.Request().Context(), actor(c), token.ID); err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionTokens), token.Name+" is revoked.")
}

func (s *server) tokenInPath(c echo.Context) (models.Token, error) {
	id, err := pathID(c)
	if err != nil {
		return models.Token{}, err
	}
	return models.TokenByID(s.db(c), id)
}
