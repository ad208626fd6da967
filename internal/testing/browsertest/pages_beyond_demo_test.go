package browsertest_test

import (
	"net/url"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// pagesOfANewInbox are setup and the empty lists, which the demo is too full to show.
func (a auditor) pagesOfANewInbox(app *apptest.App) {
	require.NoError(a.t, app.DB.Delete(&app.Admin).Error)
	secret, err := app.Auth.NewSetupSecret(a.t.Context())
	require.NoError(a.t, err)
	a.Open("/login")
	a.formError("sign-in-error", labelled("Sign in"))
	a.page("setup", "/setup?secret="+url.QueryEscape(secret))
	a.Type("[name=name]", "Sample Founder")
	a.enterAsFounder()
	a.Follow(labelled("Sample Founder"))
	a.Click("[name=roles][value=approver]")
	a.Follow(labelled("Save roles"))

	a.page("empty-queue", "/")
	a.Click(".user-menu summary")
	a.audit("user-menu")
	a.page("empty-approvals", "/approvals")
	a.page("empty-outages", "/outages")
	a.page("empty-reports", "/reports")
	a.page("empty-queue-age", "/reports/age")
	a.page("empty-resolution", "/reports/resolution")
}

// pagesOfHolds follow one refund that several things hold, and one that is a duplicate.
func (a auditor) pagesOfHolds(app *apptest.App) {
	charge := app.Provider.AddCharge(sandbox.Charge{ID: "ch_held"}).ID
	send := func(key string) apptest.Operation {
		refund := apptest.Refund(key, 0)
		refund.Payload, refund.Request.ID = []byte(`{"charge": "ch_held", "amount": 3000}`), "request-1"
		return app.Send(refund)
	}
	first, duplicate := send("first"), send("duplicate")
	a.Open(duplicate.Path())
	a.after("held-same", labelled("Compare refunds"))
	a.after("duplicate", "#confirm")
	a.page("beside-its-duplicate", first.Path())

	_, err := app.Provider.RefundByHand(charge, 500)
	require.NoError(a.t, err)
	held := send("held")
	a.page("held", held.Path())
	a.page("held-question", held.Proposal().Path())
	app.As(app.Approver).Post(held.Proposal().Path()+"/reject", url.Values{"reason": {"Ask the customer first."}})
	a.page("held-and-stopped", held.Path())
	require.True(a.t, a.Has("#stopped"))

	app.Provider.AddCharge(sandbox.Charge{ID: "ch_rerun"})
	for _, key := range []string{"run-1", "run-2", "run-3"} {
		app.Token.Refund("charge=ch_rerun&amount=3000", "Idempotency-Key: "+key)
	}
	a.page("reruns", app.Operation("run-3").Path())
	require.True(a.t, a.Has("#reruns"))
}

// pagesOfTrouble need a failing receiver, a task for a person and a restore.
func (a auditor) pagesOfTrouble(app *apptest.App) {
	// The sandbox has no such address, so it refuses both the callback and the alert.
	app.Restart(apptest.Config(`
workflows: {told: {callback: {url: "${SANDBOX_URL}/nowhere", secret: whsec_c2FtcGxlIGNhbGxiYWNrIHNlY3JldA==}}}
alerts: {routes: [{kind: slack, url: "${SANDBOX_URL}/nowhere"}]}
destinations: {stripe: {compensations: {write: {title: Write to the customer, manual: true}}}}`))
	submission := apptest.Refund("refund", 3000)
	submission.Workflow.Name = "told"
	refund := app.Send(submission)
	app.Work()
	a.page("callbacks", "/callbacks")
	a.Open("/admin/alerts")
	a.after("alerts", labelled("Send a test alert"))

	app.As(app.Support).Do(refund, rules.ActionCompensate, url.Values{"compensation": {"write"}, "reason": {"It came late."}})
	a.Open(refund.Proposal().Path())
	a.after("proposal-approved", "#approve")
	a.Follow("#result a")
	a.Click("#owner-menu summary")
	a.Follow(labelled("Take"))
	a.Follow(labelled("Mark the task done"))
	a.formError("complete", "#confirm")

	app.Restart(apptest.Config("alerts: null"))
	require.NoError(a.t, app.Inbox.DeclareRestore(a.t.Context()))
	app.Work()
	a.Follow("#confirm")
	a.refusal("signed-out", "You are signed out")
	a.Follow("#refusal a")
	a.enterAsFounder()
	require.True(a.t, a.Has(".draft-notice"))
	a.keep("draft")
	a.page("restore", "/restore")

	require.NoError(a.t, app.DB.Exec("UPDATE database_identity SET identity = 'another'").Error)
	app.Join()
	a.page("restore-suspected", "/restore")
}

func (a auditor) enterAsFounder() {
	a.Type("[name=email]", "founder@example.com")
	a.Type("[name=password]", "a long enough password")
	a.Enter()
}
