package outage

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
	views "recovery-inbox/views/outage"
	"recovery-inbox/views/ui"
)

// Pauses serves the page on which sending is paused and resumed.
type Pauses struct {
	*web.Site
	Inbox *inbox.Inbox
}

func (h *Pauses) Pause(c echo.Context) error {
	return h.change(c, h.Inbox.Pause, "is paused. Calls already under way will finish.")
}

func (h *Pauses) Resume(c echo.Context) error {
	return h.change(c, h.Inbox.Resume, "is resumed. Waiting work starts gradually.")
}

func (h *Pauses) change(c echo.Context, change func(context.Context, rules.Actor, models.Target, string) error, done string) error {
	target := models.Target{Scope: models.Scope(c.FormValue("scope")), Name: c.FormValue("name")}
	err := change(c.Request().Context(), web.Actor(c), target, c.FormValue("reason"))
	if errors.Is(err, flow.ErrAlreadyPaused) || errors.Is(err, flow.ErrNotPaused) {
		return web.Refuse(http.StatusConflict, "Nothing was changed", "Someone may have been quicker: "+err.Error()+".").
			LeadTo(string(ui.SectionPauses), "See what is paused now")
	}
	if err != nil {
		return web.Again(c, err, h.Page)
	}
	return h.Redirect(c, string(ui.SectionPauses), "The "+ui.ScopeLabel(target.Scope)+" "+target.Name+" "+done)
}

func (h *Pauses) Page(c echo.Context, form ui.Form) error {
	statuses, err := h.Inbox.Statuses(c.Request().Context())
	if err != nil {
		return err
	}
	recent, err := h.Read.RecentPauses(c.Request().Context())
	if err != nil {
		return err
	}
	page := ui.Page{Title: "Pauses", Section: ui.SectionPauses}
	return h.Render(c, web.FormStatus(form), page, views.Pauses(statuses, recent, form))
}
