package queue

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/auth"
	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

// Away serves the page that says who is away.
type Away struct {
	*web.Site
	Auth *auth.Service
}

func (h *Away) Page(c echo.Context) error {
	return h.render(c, ui.Form{Values: url.Values{"user": {strconv.FormatInt(int64(web.Actor(c).ID), 10)}}})
}

func (h *Away) render(c echo.Context, form ui.Form) error {
	users, counts, err := h.Read.Workload(c.Request().Context())
	if err != nil {
		return err
	}
	workers := slices.DeleteFunc(users, func(user models.User) bool {
		return user.Absence() != models.Present && user.Absence() != models.Away
	})
	page := ui.Page{Title: "Time away"}
	return h.Render(c, web.FormStatus(form), page, views.AwayPage(workers, counts, form))
}

func (h *Away) Change(c echo.Context) error {
	id := web.Number[rules.UserID](c.FormValue("user"))
	if !web.Actor(c).MaySetAway(id) {
		return web.Refuse(http.StatusForbidden, "You do not have permission", "Only a manager or an admin can do this for someone else.")
	}
	user, err := h.Read.User(c.Request().Context(), id)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	if c.FormValue("back") != "" {
		if err := h.Auth.SetBack(ctx, web.Actor(c), user.ID); err != nil {
			return err
		}
		return h.Redirect(c, ui.AwayPath, user.Name+" is back, and keeps the work that nobody took.")
	}
	until, err := postedMoment(c)
	if err == nil {
		err = h.Auth.SetAway(ctx, web.Actor(c), user.ID, until)
	}
	if err != nil {
		return web.Again(c, err, h.render)
	}
	return h.Redirect(c, ui.AwayPath, user.Name+" is away, and gets no new work until "+until.Format("2 January")+".")
}
