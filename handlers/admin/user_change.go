package admin

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/admin"
	"recovery-inbox/views/ui"
)

var errRolesFromGroups = web.Refuse(http.StatusForbidden, "Their groups decide their roles",
	"Change their groups at the identity provider. Nothing was changed.")

// With runs a change on the user in the path, and shows their page again
// if the input is refused.
func (h *Users) With(change func(echo.Context, models.User) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		user, err := h.inPath(c)
		if err != nil {
			return err
		}
		err = change(c, user)
		if form, refused := web.RefusedForm(c, err); refused {
			return h.render(c, user, form)
		}
		return err
	}
}

func (h *Users) SetRoles(c echo.Context, user models.User) error {
	if user.Linked() {
		return errRolesFromGroups
	}
	roles := postedRoles(c)
	if err := h.Auth.SetRoles(c.Request().Context(), web.Actor(c), user.ID, roles); err != nil {
		return err
	}
	if user.ID == web.Actor(c).ID && !slices.Contains(roles, rules.Admin) {
		return h.Redirect(c, string(ui.SectionQueue), "You are no longer an admin.")
	}
	return h.Redirect(c, string(ui.SectionUsers), "The roles of "+user.Name+" are saved.")
}

func (h *Users) SetPassword(c echo.Context, user models.User) error {
	if err := h.Auth.SetPassword(c.Request().Context(), web.Actor(c), user.ID, c.FormValue("password")); err != nil {
		return err
	}
	if user.ID == web.Actor(c).ID {
		if err := h.renewSession(c); err != nil {
			return err
		}
	}
	return h.Redirect(c, string(ui.SectionUsers), user.Name+" has a new password.")
}

// renewSession keeps this one browser signed in after its user's new password.
func (h *Users) renewSession(c echo.Context) error {
	user, err := models.UserByID(h.DB(c), web.Actor(c).ID)
	if err != nil {
		return err
	}
	return h.Sessions.Start(c.Response(), c.Request(), user)
}

func (h *Users) Disable(c echo.Context, user models.User) error {
	if err := h.Auth.DisableUser(c.Request().Context(), web.Actor(c), user.ID); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionUsers), user.Name+" is disabled and signed out.")
}

func (h *Users) Enable(c echo.Context, user models.User) error {
	if err := h.Auth.EnableUser(c.Request().Context(), web.Actor(c), user.ID); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionUsers), user.Name+" can sign in again.")
}

func (h *Users) Unlink(c echo.Context, user models.User) error {
	if err := h.Auth.Unlink(c.Request().Context(), web.Actor(c), user.ID); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionUsers), user.Name+" is not linked to single sign-on now.")
}

func (h *Users) MakePasswordLink(c echo.Context, user models.User) error {
	link, err := h.Auth.NewPasswordLink(c.Request().Context(), web.Actor(c), user.ID)
	if err != nil {
		return err
	}
	return h.renderPasswordLink(c, link)
}

// renderPasswordLink answers with the page itself: a redirect would have to store the secret.
func (h *Users) renderPasswordLink(c echo.Context, link auth.PasswordLink) error {
	page := ui.Page{Title: "Link for " + link.User.Name, Section: ui.SectionUsers}
	return h.Render(c, http.StatusOK, page, views.PasswordLink(link, web.PasswordURL(h.BaseURL, link)))
}
