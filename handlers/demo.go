package handlers

import (
	"context"
	"io"

	"recovery-inbox/handlers/report"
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
	Outage report.DemoOutage
	// Requests writes a sample list to reconcile, as CSV. It is set whenever Ledger is.
	Requests func(io.Writer) error
}
