package handlers

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	"recovery-inbox/views/ui"
)

var errRolesFromGroups = refuse(http.StatusForbidden, "Their groups decide their roles",
	"Change their groups at the identity provider. Nothing was changed.")

// changeUser runs a change on the user in the path, and shows their page again
// if the input is refused.
func (s *server) changeUser(change func(echo.Context, models.User) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		user, err := s.userInPath(c)
		if err != nil {
			return err
		}
		err = change(c, user)
		if form, refused := refusedForm(c, err); refused {
			return s.renderUser(c, user, form)
		}
		return err
	}
}

func (s *server) setRoles(c echo.Context, user models.User) error {
	if user.Linked() {
		return errRolesFromGroups
	}
	roles := postedRoles(c)
	if err := s.Auth.SetRoles(c.Request().Context(), actor(c), user.ID, roles); err != nil {
		return err
	}
	if user.ID == actor(c).ID && !slices.Contains(roles, rules.Admin) {
		return s.redirect(c, string(ui.SectionQueue), "You are no longer an admin.")
	}
	return s.redirect(c, string(ui.SectionUsers), "The roles of "+user.Name+" are saved.")
}

func (s *server) setPassword(c echo.Context, user models.User) error {
	if err := s.Auth.SetPassword(c.Request().Context(), actor(c), user.ID, c.FormValue("password")); err != nil {
		return err
	}
	if user.ID == actor(c).ID {
		if err := s.renewSession(c); err != nil {
			return err
		}
	}
	return s.redirect(c, string(ui.SectionUsers), user.Name+" has a new password.")
}

// renewSession keeps this one browser signed in after its user's new password.
func (s *server) renewSession(c echo.Context) error {
	user, err := models.UserByID(s.db(c), actor(c).ID)
	if err != nil {
		return err
	}
	return s.sessions.Start(c.Response(), c.Request(), user)
}

func (s *server) disableUser(c echo.Context, user models.User) error {
	if err := s.Auth.DisableUser(c.Request().Context(), actor(c), user.ID); err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionUsers), user.Name+" is disabled and signed out.")
}

func (s *server) enableUser(c echo.Context, user models.User) error {
	if err := s.Auth.EnableUser(c.Request().Context(), actor(c), user.ID); err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionUsers), user.Name+" can sign in again.")
}

func (s *server) unlinkUser(c echo.Context, user models.User) error {
	if err := s.Auth.Unlink(c.Request().Context(), actor(c), user.ID); err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionUsers), user.Name+" is not linked to single sign-on now.")
}
