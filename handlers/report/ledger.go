package report

import (
	"context"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"recovery-inbox/handlers/web"
	views "recovery-inbox/views/report"
	"recovery-inbox/views/ui"
)

// DemoOutage takes the demo's provider down and brings it back. Doing either twice changes nothing.
type DemoOutage interface {
	Start(context.Context) error
	End()
	Ongoing() bool
}

// Ledger serves the demo's page of what its provider really holds.
type Ledger struct {
	*web.Site
	Entries func(context.Context) ([]views.LedgerEntry, error)
	Outage  DemoOutage
	// Requests writes a sample list to reconcile, as CSV.
	Requests func(io.Writer) error
}

func (h *Ledger) Page(c echo.Context) error {
	entries, err := h.Entries(c.Request().Context())
	if err != nil {
		return err
	}
	return h.Render(c, http.StatusOK, ui.Page{Title: "Ledger", Section: views.SectionLedger}, views.Ledger(entries, h.Outage.Ongoing()))
}

func (h *Ledger) StartOutage(c echo.Context) error {
	if err := h.Outage.Start(c.Request().Context()); err != nil {
		return err
	}
	return h.Redirect(c, string(ui.SectionOutages), "The sandbox is down, and new work has run into it. End the outage on the Ledger page.")
}

func (h *Ledger) EndOutage(c echo.Context) error {
	h.Outage.End()
	return h.Redirect(c, string(ui.SectionOutages),
		"The sandbox is back. Courier jobs recover by themselves. For the refunds, open an outage and retry it as a batch.")
}

func (h *Ledger) SampleRequests(c echo.Context) error { return web.SendCSV(c, "requests", h.Requests) }
