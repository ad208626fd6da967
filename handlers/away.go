package handlers

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (s *server) awayRoutes(e *echo.Echo) {
	e.GET(ui.AwayPath, s.awayPage, requireUser)
	e.POST(ui.AwayPath, s.changeAbsence, requireUser)
}

func (s *server) awayPage(c echo.Context) error {
	return s.renderAway(c, ui.Form{Values: url.Values{"user": {strconv.FormatInt(int64(actor(c).ID), 10)}}})
}

func (s *server) renderAway(c echo.Context, form ui.Form) error {
	users, err := models.Users(s.db(c))
	if err != nil {
		return err
	}
	counts, err := models.CountOpen(s.db(c))
	if err != nil {
		return err
	}
	workers := slices.DeleteFunc(users, func(user models.User) bool {
		return user.Absence() != models.Present && user.Absence() != models.Away
	})
	page := ui.Page{Title: "Away", Section: ui.SectionQueue}
	return s.render(c, formStatus(form), page, queueview.AwayPage(workers, counts, form))
}

func (s *server) changeAbsence(c echo.Context) error {
	id, _ := strconv.ParseInt(c.FormValue("user"), 10, 64)
	if !actor(c).MaySetAway(rules.UserID(id)) {
		return refuse(http.StatusForbidden, "You do not have permission", "Only a manager or an admin can do this for someone else.")
	}
	user, err := models.UserByID(s.db(c), rules.UserID(id))
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	if c.FormValue("back") != "" {
		if err := s.Auth.SetBack(ctx, actor(c), user.ID); err != nil {
			return err
		}
		return s.redirect(c, ui.AwayPath, user.Name+" is back, and keeps the work that nobody took.")
	}
	until, err := postedMoment(c)
	if err == nil {
		err = s.Auth.SetAway(ctx, actor(c), user.ID, until)
	}
	if form, refused := refusedForm(c, err); refused {
		return s.renderAway(c, form)
	}
	if err != nil {
		return err
	}
	return s.redirect(c, ui.AwayPath, user.Name+" is away, and gets no new work until "+until.Format("2 January")+".")
}
