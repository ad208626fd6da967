package handlers

import (
	"cmp"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"recovery-inbox/internal/inbox"
	queueview "recovery-inbox/views/queue"
	"recovery-inbox/views/ui"
)

func (s *server) waitRoutes(e *echo.Echo) {
	e.GET("/operations/:id/wait", s.waitPage, requireUser)
	e.POST("/operations/:id/wait", s.wait, requireUser)
	e.GET("/operations/:id/stop-waiting", backToOperation, requireUser)
	e.POST("/operations/:id/stop-waiting", s.stopWaiting, requireUser)
}

func (s *server) waitPage(c echo.Context) error {
	return s.renderWait(c, queueview.Wait{Form: ui.Form{Values: url.Values{"time": {"09:00"}}}})
}

func (s *server) renderWait(c echo.Context, body queueview.Wait) error {
	dossier, err := s.dossierInPath(c)
	if err != nil {
		return err
	}
	if !dossier.Verdict.Wait.Possible() {
		return &inbox.RefusedError{Case: dossier.Case, Permission: dossier.Verdict.Wait}
	}
	// A form that is shown again stands for what the person first saw.
	body.Case, body.Seen = dossier.Case, cmp.Or(c.Request().PostFormValue("version"), dossier.Version())
	page := ui.Page{Title: "Wait: " + dossier.Name(), Section: ui.SectionQueue, Place: place(c)}
	return s.render(c, formStatus(body.Form), page, queueview.WaitPage(body))
}

// wait asks once more if the time is past the deadline or the end of protection.
func (s *server) wait(c echo.Context) error {
	command, err := commandOf(c)
	if err != nil {
		return err
	}
	ctx, reason := c.Request().Context(), c.FormValue("reason")
	until, err := postedMoment(c)
	if form, refused := refusedForm(c, cmp.Or(err, s.Inbox.CheckWait(until, reason))); refused {
		return s.renderWait(c, queueview.Wait{Form: form})
	}
	seen, err := s.Inbox.View(ctx, command.Operation, command.Actor)
	if err != nil {
		return err
	}
	if body := (queueview.Wait{Case: seen, Form: postedForm(c), Until: until}); body.NeedsWarning() {
		return s.renderWait(c, body)
	}
	if _, err := s.Inbox.Wait(ctx, command, until, reason); err != nil {
		return err
	}
	return s.redirect(c, place(c).Link(seen.Path()), "It is waiting. It comes back at that time, or sooner if there is new evidence.")
}

func (s *server) stopWaiting(c echo.Context) error {
	command, err := commandOf(c)
	if err != nil {
		return err
	}
	result, err := s.Inbox.StopWaiting(c.Request().Context(), command)
	if err != nil {
		return err
	}
	return s.redirect(c, place(c).Link(result.Path()), "It is back in the queue.")
}

// postedMoment reads a date and a time in the viewer's zone. Without a time it is the start of the day.
func postedMoment(c echo.Context) (time.Time, error) {
	if _, err := time.Parse(time.DateOnly, c.FormValue("date")); err != nil {
		return time.Time{}, &inbox.FieldError{Field: "date", Problem: "must be a day such as 2026-12-01"}
	}
	moment, err := time.ParseInLocation("2006-01-02 15:04", c.FormValue("date")+" "+cmp.Or(c.FormValue("time"), "00:00"), viewerZone(c))
	if err != nil {
		return time.Time{}, &inbox.FieldError{Field: "time", Problem: "must be a time of day such as 09:00"}
	}
	return moment, nil
}
