package handlers

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	outageview "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

func (s *server) restoreRoutes(e *echo.Echo) {
	e.GET(ui.RestorePath, func(c echo.Context) error { return s.renderRestore(c, ui.Form{}) }, requireUser)
	e.POST(ui.RestorePath+"/end", s.endRestore, requireRole(rules.Admin))
	e.POST(ui.RestorePath+"/lost", s.confirmLoss, requireRole(rules.Admin))
	e.POST(ui.RestorePath+"/nothing-lost", s.confirmNothingLost, requireRole(rules.Admin))
}

func (s *server) confirmLoss(c echo.Context) error {
	if err := s.Inbox.ConfirmLoss(c.Request().Context(), actor(c), suspicionSeen(c)); err != nil {
		return refusalOfAnswer(err)
	}
	// The declaration has ended this session too.
	return c.Redirect(http.StatusSeeOther, ui.RestorePath)
}

func (s *server) confirmNothingLost(c echo.Context) error {
	if err := s.Inbox.ConfirmNothingLost(c.Request().Context(), actor(c), suspicionSeen(c)); err != nil {
		return refusalOfAnswer(err)
	}
	return s.redirect(c, "/", "Sending goes on, and the sends that waited go out by themselves.")
}

func suspicionSeen(c echo.Context) uuid.UUID {
	id, _ := uuid.Parse(c.FormValue("suspicion")) // What is no id names no question, and is refused as such.
	return id
}

func refusalOfAnswer(err error) error {
	if errors.Is(err, inbox.ErrNotSuspected) || errors.Is(err, inbox.ErrLossSeen) {
		return refuse(http.StatusConflict, "Nothing was changed", "Your answer was not taken: "+err.Error()+".").
			leadTo(ui.RestorePath, "See how it stands")
	}
	return err
}

func (s *server) renderRestore(c echo.Context, form ui.Form) error {
	tally, err := models.TallyRestore(s.db(c))
	if err != nil {
		return err
	}
	return s.render(c, formStatus(form), ui.Page{Title: "Restore", Section: ui.SectionPauses}, outageview.Restore(tally, form))
}

func (s *server) endRestore(c echo.Context) error {
	id, _ := strconv.ParseInt(c.FormValue("restore"), 10, 64) // What is no number names no restore, and is refused as such.
	err := s.Inbox.EndRestore(c.Request().Context(), actor(c), id, c.FormValue("reason"))
	if form, refused := refusedForm(c, err); refused {
		return s.renderRestore(c, form)
	}
	if errors.Is(err, inbox.ErrNoRestore) || errors.Is(err, inbox.ErrRestoreUnfinished) {
		return refuse(http.StatusConflict, "Nothing was changed", "The restore cannot be ended: "+err.Error()+".").
			leadTo(ui.RestorePath, "See how it stands")
	}
	if err != nil {
		return err
	}
	return s.redirect(c, ui.RestorePath, "The restore is ended. New work counts as new again.")
}
