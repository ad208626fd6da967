package apptest

import (
	"fmt"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Operation is a handle on an operation. Its methods read it afresh.
type Operation struct {
	ID  uuid.UUID
	Key string
	app *App
}

// Refund is a refund of Charge, in cents, with no owner and no workflow.
func Refund(key string, amount int64) inbox.Submission {
	return inbox.Submission{
		Key: key, Destination: "stripe", Currency: "EUR",
		Payload: fmt.Appendf(nil, `{"charge": %q, "amount": %d}`, Charge, amount),
	}
}

// Job is a job whose reference is its key. Its one sensitive value is contact@example.com.
func Job(key string) inbox.Submission {
	return inbox.Submission{
		Key: key, Destination: "jobs",
		Payload: fmt.Appendf(nil, `{"reference": %q, "site_id": "site-1", "contact": {"email": "contact@example.com"}}`, key),
	}
}

// Send has the inbox make the call at once.
func (a *App) Send(submission inbox.Submission) Operation {
	a.t.Helper()
	sent, err := a.Inbox.Send(a.t.Context(), a.Token.Token, submission, false)
	require.NoError(a.t, err)
	return Operation{sent.ID, sent.Key, a}
}

// SendRefund is Send for a Refund.
func (a *App) SendRefund(key string, amount int64) Operation {
	a.t.Helper()
	return a.Send(Refund(key, amount))
}

// Report tells the inbox of calls that a workflow made, without saying that they are all.
func (a *App) Report(submission inbox.Submission, attempts ...inbox.ReportedAttempt) Operation {
	a.t.Helper()
	reported, _, err := a.Inbox.Report(a.t.Context(), a.Token.Token, inbox.Report{Submission: submission, Attempts: attempts})
	require.NoError(a.t, err)
	return Operation{reported.ID, reported.Key, a}
}

// Operation finds the operation that has the key.
func (a *App) Operation(key string) Operation {
	a.t.Helper()
	found, err := models.OperationByKey(a.DB, key)
	require.NoError(a.t, err)
	return Operation{found.ID, key, a}
}

// Path is the address of its page.
func (o Operation) Path() string { return models.Operation{ID: o.ID}.Path() }

// Row is the operation as it is saved, which is what lists show.
func (o Operation) Row() models.Operation {
	o.app.t.Helper()
	row, err := models.OperationByID(o.app.DB, o.ID)
	require.NoError(o.app.t, err)
	return row
}

// SeenBy is the operation with the rules' verdict for the user.
func (o Operation) SeenBy(user models.User) *inbox.Case {
	o.app.t.Helper()
	seen, err := o.app.Inbox.View(o.app.t.Context(), o.ID, user.Actor())
	require.NoError(o.app.t, err)
	return seen
}

// By is the command of a user who has just looked at the operation.
func (o Operation) By(user models.User) inbox.Command {
	o.app.t.Helper()
	return inbox.Command{Operation: o.ID, Actor: user.Actor(), Seen: o.SeenBy(user).Version()}
}

// Proposal is its newest proposal.
func (o Operation) Proposal() *models.Proposal {
	o.app.t.Helper()
	proposals := o.SeenBy(o.app.Support).Proposals
	require.NotEmpty(o.app.t, proposals, "%s has no proposal", o.Key)
	return proposals[len(proposals)-1]
}

// Is fails the test unless this state and this outcome are saved.
func (o Operation) Is(state rules.State, outcome rules.Outcome) {
	o.app.t.Helper()
	if row := o.Row(); row.State != state || row.Outcome != outcome {
		require.Failf(o.app.t, "wrong state or outcome", "%s is %s and %s, not %s and %s: %+v",
			o.Key, row.State, row.Outcome, state, outcome, o.SeenBy(o.app.Support).Explanation())
	}
}
