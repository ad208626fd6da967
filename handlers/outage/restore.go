package outage

import (
	"errors"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox"
	views "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

// Restore serves the page about a restored database, or one that may have lost data.
type Restore struct {
	*web.Site
	Inbox *inbox.Inbox
}

func (h *Restore) ConfirmLoss(c echo.Context) error {
	if err := h.Inbox.ConfirmLoss(c.Request().Context(), web.Actor(c), suspicionSeen(c)); err != nil {
		return refusalOfAnswer(err)
	}
	// The declaration has ended this session too.
	return c.Redirect(http.StatusSeeOther, ui.RestorePath)
}

func (h *Restore) ConfirmNothingLost(c echo.Context) error {
	if err := h.Inbox.ConfirmNothingLost(c.Request().Context(), web.Actor(c), suspicionSeen(c)); err != nil {
		return refusalOfAnswer(err)
	}
	return h.Redirect(c, "/", "Sending goes on, and the sends that waited go out by themselves.")
}

func suspicionSeen(c echo.Context) uuid.UUID {
	id, _ := uuid.Parse(c.FormValue("suspicion")) // What is no id names no question, and is refused as such.
	return id
}

func refusalOfAnswer(err error) error {
	if errors.Is(err, flow.ErrNotSuspected) || errors.Is(err, flow.ErrLossSeen) {
		return web.Refuse(http.StatusConflict, "Nothing was changed", "Your answer was not taken: "+err.Error()+".").
			LeadTo(ui.RestorePath, "See how it stands")
	}
	return err
}

func (h *Restore) Page(c echo.Context, form ui.Form) error {
	tally, err := h.Read.Restore(c.Request().Context())
	if err != nil {
		return err
	}
	return h.Render(c, web.FormStatus(form), ui.Page{Title: "Restore", Section: ui.SectionPauses}, views.Restore(tally, form))
}

func (h *Restore) End(c echo.Context) error {
	err := h.Inbox.EndRestore(c.Request().Context(), web.Actor(c), web.Number[int64](c.FormValue("restore")), c.FormValue("reason"))
	if errors.Is(err, flow.ErrNoRestore) || errors.Is(err, flow.ErrRestoreUnfinished) {
		return web.Refuse(http.StatusConflict, "Nothing was changed", "The restore cannot be ended: "+err.Error()+".").
			LeadTo(ui.RestorePath, "See how it stands")
	}
	if err != nil {
		return web.Again(c, err, h.Page)
	}
	return h.Redirect(c, ui.RestorePath, "The restore is ended. New work counts as new again.")
}
