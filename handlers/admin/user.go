// Package admin serves the pages of users, tokens, alerts and the audit log.
package admin

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

// Users serves the pages on which an admin manages users.
type Users struct {
	*web.Site
	Auth *auth.Service
}

func (h *Users) List(c echo.Context) error { return h.renderList(c, ui.Form{}) }

func (h *Users) Add(c echo.Context) error {
	if c.FormValue("password") == "" {
		return h.invite(c)
	}
	user, err := h.Auth.AddUser(c.Request().Context(), web.Actor(c), auth.NewUser{
		Email:    c.FormValue("email"),
		Name:     c.FormValue("name"),
		Roles:    postedRoles(c),
		Password: c.FormValue("password"),
	})
	if form, refused := web.RefusedForm(c, err); refused {
		return h.renderList(c, form)
	}
	if err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionUsers), user.Name+" can now sign in. No email was sent: give them their password yourself.")
}

func (h *Users) invite(c echo.Context) error {
	link, err := h.Auth.Invite(c.Request().Context(), web.Actor(c), c.FormValue("email"), c.FormValue("name"), postedRoles(c))
	if form, refused := web.RefusedForm(c, err); refused {
		return h.renderList(c, form)
	}
	if err != nil {
		return err
	}
	return h.renderPasswordLink(c, link)
}

func (h *Users) renderList(c echo.Context, form ui.Form) error {
	users, err := models.Users(h.DB(c))
	if err != nil {
		return err
	}
	return h.Render(c, web.FormStatus(form), ui.Page{Title: "Users", Section: ui.SectionUsers}, views.Users(users, h.SignInWays(), form))
}

func (h *Users) Page(c echo.Context) error {
	user, err := h.inPath(c)
	if err != nil {
		return err
	}
	return h.render(c, user, ui.Form{Values: url.Values{}})
}

func (h *Users) render(c echo.Context, user models.User, form ui.Form) error {
	if !form.Values.Has("roles") {
		for _, role := range user.Roles {
			form.Values.Add("roles", string(role))
		}
	}
	return h.Render(c, web.FormStatus(form), ui.Page{Title: user.Name, Section: ui.SectionUsers}, views.User(user, h.SignInWays(), form))
}

func (h *Users) inPath(c echo.Context) (models.User, error) {
	id, err := web.PathID(c)
	if err != nil {
		return models.User{}, err
	}
	return models.UserByID(h.DB(c), rules.UserID(id))
}

func postedRoles(c echo.Context) []rules.Role {
	var roles []rules.Role
	for _, role := range c.Request().PostForm["roles"] {
		roles = append(roles, rules.Role(role))
	}
	return roles
}
