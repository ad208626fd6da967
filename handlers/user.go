package handlers

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	adminview "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

func (s *server) userRoutes(e *echo.Echo) {
	admin := requireRole(rules.Admin)
	e.GET("/admin/users", s.usersPage, admin)
	e.POST("/admin/users", s.addUser, admin, s.requirePasswords)
	e.GET("/admin/users/:id", s.userPage, admin)
	e.POST("/admin/users/:id/roles", s.changeUser(s.setRoles), admin)
	e.POST("/admin/users/:id/password", s.changeUser(s.setPassword), admin, s.requirePasswords)
	e.POST("/admin/users/:id/disable", s.changeUser(s.disableUser), admin)
	e.POST("/admin/users/:id/enable", s.changeUser(s.enableUser), admin)
}

func (s *server) usersPage(c echo.Context) error { return s.renderUsers(c, ui.Form{}) }

func (s *server) addUser(c echo.Context) error {
	if c.FormValue("password") == "" {
		return s.inviteUser(c)
	}
	user, err := s.Auth.AddUser(c.Request().Context(), actor(c), auth.NewUser{
		Email:    c.FormValue("email"),
		Name:     c.FormValue("name"),
		Roles:    postedRoles(c),
		Password: c.FormValue("password"),
	})
	if form, refused := refusedForm(c, err); refused {
		return s.renderUsers(c, form)
	}
	if err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionUsers), user.Name+" can now sign in. No email was sent: give them their password yourself.")
}

func (s *server) inviteUser(c echo.Context) error {
	link, err := s.Auth.Invite(c.Request().Context(), actor(c), c.FormValue("email"), c.FormValue("name"), postedRoles(c))
	if form, refused := refusedForm(c, err); refused {
		return s.renderUsers(c, form)
	}
	if err != nil {
		return err
	}
	return s.renderPasswordLink(c, link)
}

func (s *server) renderUsers(c echo.Context, form ui.Form) error {
	users, err := models.Users(s.db(c))
	if err != nil {
		return err
	}
	return s.render(c, formStatus(form), ui.Page{Title: "Users", Section: ui.SectionUsers}, adminview.Users(users, s.signInWays(), form))
}

func (s *server) userPage(c echo.Context) error {
	user, err := s.userInPath(c)
	if err != nil {
		return err
	}
	return s.renderUser(c, user, ui.Form{Values: url.Values{}})
}

func (s *server) renderUser(c echo.Context, user models.User, form ui.Form) error {
	if !form.Values.Has("roles") {
		for _, role := range user.Roles {
			form.Values.Add("roles", string(role))
		}
	}
	return s.render(c, formStatus(form), ui.Page{Title: user.Name, Section: ui.SectionUsers}, adminview.User(user, s.signInWays(), form))
}

func (s *server) userInPath(c echo.Context) (models.User, error) {
	id, err := pathID(c)
	if err != nil {
		return models.User{}, err
	}
	return models.UserByID(s.db(c), rules.UserID(id))
}

func postedRoles(c echo.Context) []rules.Role {
	var roles []rules.Role
	for _, role := range c.Request().PostForm["roles"] {
		roles = append(roles, rules.Role(role))
	}
	return roles
}
