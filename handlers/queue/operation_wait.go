package queue

import (
	"cmp"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	"recovery-inbox/internal/inbox"
	views "recovery-inbox/views/operation"
	"recovery-inbox/views/ui"
)

func (h *Operations) WaitPage(c echo.Context) error {
	return h.renderWait(c, views.Wait{Form: ui.Form{Values: url.Values{"time": {"09:00"}}}})
}

func (h *Operations) renderWait(c echo.Context, body views.Wait) error {
	dossier, err := h.inPath(c)
	if err != nil {
		return err
	}
	if !dossier.Verdict.Wait.Possible() {
		return &inbox.RefusedError{Case: dossier.Case, Permission: dossier.Verdict.Wait}
	}
	body.Dossier = dossier
	page := ui.Page{Title: body.Title() + ": " + dossier.Name(), Section: ui.SectionQueue, Place: web.Place(c)}
	return h.Render(c, web.FormStatus(body.Form), page, views.WaitPage(body))
}

// Wait asks once more if the time is past the deadline or the end of protection.
func (h *Operations) Wait(c echo.Context) error {
	ctx, command, reason := c.Request().Context(), commandOf(c), c.FormValue("reason")
	until, err := postedMoment(c)
	if form, refused := web.RefusedForm(c, cmp.Or(err, h.Inbox.CheckWait(until, reason))); refused {
		return h.renderWait(c, views.Wait{Form: form})
	}
	seen, err := h.Inbox.View(ctx, command.Operation, command.Actor)
	if err != nil {
		return err
	}
	if body := (views.Wait{Dossier: &inbox.Dossier{Case: seen}, Form: web.PostedForm(c), Until: until}); body.NeedsWarning() {
		return h.renderWait(c, body)
	}
	if _, err := h.Inbox.Wait(ctx, command, until, reason); err != nil {
		return err
	}
	return h.Redirect(c, web.Place(c).Link(seen.Path()), "It is waiting. It comes back at that time, or sooner if there is new evidence.")
}

func (h *Operations) StopWaiting(c echo.Context) error {
	result, err := h.Inbox.StopWaiting(c.Request().Context(), commandOf(c))
	if err != nil {
		return err
	}
	return h.Redirect(c, web.Place(c).Link(result.Path()), "It is back in the queue.")
}

// postedMoment reads a date and a time in the viewer's zone. Without a time it is the start of the day.
func postedMoment(c echo.Context) (time.Time, error) {
	if _, err := time.Parse(time.DateOnly, c.FormValue("date")); err != nil {
		return time.Time{}, &inbox.FieldError{Field: "date", Problem: "must be a day such as 2026-12-01"}
	}
	moment, err := time.ParseInLocation("2006-01-02 15:04", c.FormValue("date")+" "+cmp.Or(c.FormValue("time"), "00:00"), web.ViewerZone(c))
	if err != nil {
		return time.Time{}, &inbox.FieldError{Field: "time", Problem: "must be a time of day such as 09:00"}
	}
	return moment, nil
}
