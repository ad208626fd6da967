package handlers

import (
	"context"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/models"
	reportview "recovery-inbox/views/report"
	signinview "recovery-inbox/views/signin"
	"recovery-inbox/views/ui"
)

// Demo is what the demo adds to the pages. The zero Demo adds nothing.
type Demo struct {
	Banner  string
	SignIns []signinview.DemoButton
	// Accounts holds, for each button's Action, the email address of the user that it signs in.
	Accounts map[string]string
	Nav      []ui.NavLink
	// Ledger returns what the provider really holds.
	Ledger func(context.Context) ([]reportview.LedgerEntry, error)
	// Outage is set whenever Ledger is.
	Outage DemoOutage
	// Requests writes a sample list to reconcile, as CSV. It is set whenever Ledger is.
	Requests func(io.Writer) error
}

// DemoOutage takes the demo's provider down and brings it back. Doing either twice changes nothing.
type DemoOutage interface {
	Start(context.Context) error
	End()
	Ongoing() bool
}

// demoRoutes adds no route for the zero Demo.
func (s *server) demoRoutes(e *echo.Echo) {
	for action, email := range s.Demo.Accounts {
		e.POST(action, s.demoSignIn(email))
	}
	if s.Demo.Ledger != nil {
		e.GET(string(reportview.SectionLedger), s.ledgerPage, requireUser)
		e.GET(reportview.SampleRequestsPath, func(c echo.Context) error { return sendCSV(c, "requests", s.Demo.Requests) })
		e.POST(reportview.StartOutagePath, s.startDemoOutage, requireUser)
		e.POST(reportview.EndOutagePath, s.endDemoOutage, requireUser)
	}
}

func (s *server) demoSignIn(email string) echo.HandlerFunc {
	return func(c echo.Context) error {
		user, err := models.UserByEmail(s.db(c), email)
		if err != nil {
			return err
		}
		if user.Disabled() {
			return s.renderSignIn(c, http.StatusForbidden, ui.FieldError{Message: "An admin has disabled " + user.Name + "."})
		}
		return s.signInAs(c, user)
	}
}

func (s *server) ledgerPage(c echo.Context) error {
	entries, err := s.Demo.Ledger(c.Request().Context())
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, ui.Page{Title: "Ledger", Section: reportview.SectionLedger}, reportview.Ledger(entries, s.Demo.Outage.Ongoing()))
}

func (s *server) startDemoOutage(c echo.Context) error {
	if err := s.Demo.Outage.Start(c.Request().Context()); err != nil {
		return err
	}
	return s.redirect(c, string(ui.SectionOutages), "The sandbox is down, and new work has run into it. End the outage on the Ledger page.")
}

func (s *server) endDemoOutage(c echo.Context) error {
	s.Demo.Outage.End()
	return s.redirect(c, string(ui.SectionOutages),
		"The sandbox is back. Courier jobs recover by themselves. For the refunds, open an outage and retry it as a batch.")
}
