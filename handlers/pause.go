package handlers

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	outageview "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

const recentPauses = 20

func (s *server) pauseRoutes(e *echo.Echo) {
	e.GET("/pauses", s.pausesPage, requireUser)
	e.POST("/pauses", s.changeFlow(s.Inbox.Pause, "is paused. Calls already under way will finish."), requireUser)
	e.POST("/pauses/resume", s.changeFlow(s.Inbox.Resume, "is resumed. Waiting work starts gradually."),
		requireRole(rules.Resumers()...))
}

func (s *server) pausesPage(c echo.Context) error { return s.renderPauses(c, ui.Form{}) }

func (s *server) changeFlow(change func(context.Context, rules.Actor, models.Target, string) error, done string) echo.HandlerFunc {
	return func(c echo.Context) error {
		target := models.Target{Scope: models.Scope(c.FormValue("scope")), Name: c.FormValue("name")}
		err := change(c.Request().Context(), actor(c), target, c.FormValue("reason"))
		if form, refused := refusedForm(c, err); refused {
			return s.renderPauses(c, form)
		}
		if errors.Is(err, inbox.ErrAlreadyPaused) || errors.Is(err, inbox.ErrNotPaused) {
			return refuse(http.StatusConflict, "Nothing was changed", "Someone may have been quicker: "+err.Error()+".").
				leadTo(string(ui.SectionPauses), "See what is paused now")
		}
		if err != nil {
			return err
		}
		return s.redirect(c, string(ui.SectionPauses), "The "+ui.ScopeLabel(target.Scope)+" "+target.Name+" "+done)
	}
}

func (s *server) renderPauses(c echo.Context, form ui.Form) error {
	statuses, err := s.Inbox.Statuses(c.Request().Context())
	if err != nil {
		return err
	}
	recent, err := models.RecentPauses(s.db(c), recentPauses)
	if err != nil {
		return err
	}
	page := ui.Page{Title: "Pauses", Section: ui.SectionPauses}
	return s.render(c, formStatus(form), page, outageview.Pauses(statuses, recent, form))
}
