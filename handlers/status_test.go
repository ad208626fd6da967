package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/views/ui"
)

// statusOf is what the saved row says, once the page has been seen to say the same.
func statusOf(t *testing.T, app *apptest.App, operation apptest.Operation) string {
	t.Helper()
	status := ui.StatusOf(operation.Row())
	assert.Equal(t, ui.JoinedBy(" ", status.Label, status.Cause), app.As(app.Support).Open(operation).Text("#status"))
	return ui.JoinedBy(" / ", status.Label, status.Cause)
}

func excludeAs(category rules.Category) url.Values {
	return url.Values{"category": {string(category)}, "reason": {"Agreed on the phone"}}
}

func TestAStatusSaysWhatIsKnownAndWhy(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "500.00"}`))
	support, approver := app.As(app.Support), app.As(app.Approver)
	var charge string
	var count int
	submit := func(amount int) apptest.Operation {
		submission := apptest.Refund(charge, 0)
		submission.Payload = fmt.Appendf(nil, `{"charge": %q, "amount": %d}`, charge, amount)
		return app.Send(submission)
	}
	newCharge := func() {
		count++
		charge = fmt.Sprint("ch_status", count)
		app.Provider.AddCharge(sandbox.Charge{ID: charge, Amount: 100_000})
	}
	send := func(faults ...sandbox.Fault) apptest.Operation {
		newCharge()
		app.Provider.FailNext(faults...)
		return submit(4900)
	}
	is := func(want string, operation apptest.Operation) {
		t.Helper()
		assert.Equal(t, want, statusOf(t, app, operation))
	}

	paid := send()
	is("Refunded", paid)
	require.NoError(t, app.Provider.FailRefund(paid.Row().ProviderID, "expired_or_canceled_card"))
	support.Do(paid, rules.ActionCheck, nil)
	is("Failed later / Expired or canceled card", paid)
	is("Not refunded / Declined", send(sandbox.FailedEffect("declined")))
	is("Pending", send(sandbox.StayPending()))
	is("Pending / Needs the customer's bank details", send(sandbox.RequireAction()))

	found := send(sandbox.DropReply())
	is("Unknown / No answer", found)
	support.Do(found, rules.ActionCheck, nil)
	is("Refunded", found)
	support.Do(found, rules.ActionReopen, agreedOnThePhone)
	is("Refunded, but wrong / A person flagged it", found)

	absent, setAside := send(sandbox.DropRequest()), send(sandbox.DropRequest())
	approver.Do(setAside, rules.ActionExclude, excludeAs(rules.SettledAnotherWay))
	is("Unknown / Excluded: Settled another way", setAside)
	app.Skip(10 * time.Minute)
	support.Do(absent, rules.ActionCheck, nil)
	is("Not refunded / None found at the provider", absent)

	refused := send(sandbox.Unauthorized())
	is("Not refunded / Access was refused", refused)
	support.Do(refused, rules.ActionExclude, excludeAs(rules.SettledAnotherWay))
	is("Excluded / Settled another way", refused)

	wrong := send(sandbox.WrongAmount(9800))
	is("Wrong amount / €49.00 was asked", wrong)
	approver.Do(wrong, rules.ActionExclude, excludeAs(rules.Accepted))
	is("Wrong amount / Excluded: Accepted as it is", wrong)

	newCharge()
	is("Not sent / Above the €500.00 limit", submit(60_000))
	newCharge()
	_, err := app.Provider.RefundByHand(charge, 4900)
	require.NoError(t, err)
	is("Not sent / Already refunded by hand?", submit(4900))

	job := app.Send(apptest.Job("job"))
	is("Done", job)
	second, err := app.Provider.RecordByHand(sandbox.Jobs, string(apptest.Job("job").Payload))
	require.NoError(t, err)
	support.Do(job, rules.ActionCheck, nil)
	is("Done twice", job)
	for _, step := range []struct{ id, status string }{{second.ID, "Done"}, {app.Provider.Jobs()[0].ID, "Undone / By a compensation"}} {
		support.Do(job, rules.ActionCompensate, compensation("cancel:"+step.id))
		approver.Approve(job.Proposal())
		is(step.status, job)
	}
}

func TestAStatusDoesNotVouchForWhatOnlyTheWorkflowSaw(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("lookup: false"))
	answer := `{"id": "re_1", "object": "refund", "status": "succeeded", "amount": 3000, "currency": "eur", "charge": "ch_1"}`
	report := inbox.Report{Submission: apptest.Refund("refund", 3000), Complete: true, Attempts: []inbox.ReportedAttempt{{Status: http.StatusOK, Body: []byte(answer)}}}
	_, _, err := app.Inbox.Report(t.Context(), app.Token.Token, report)
	require.NoError(t, err)

	require.Equal(t, "Reported as refunded / Only the workflow says so", statusOf(t, app, app.Operation("refund")))
}

func TestAnAppsRerunsAreToldApart(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for _, key := range []string{"first", "second", "third"} {
		app.Skip(time.Second)
		app.Token.Refund("charge=ch_1&amount=3000", "Idempotency-Key: "+key)
	}

	require.Equal(t, "Not sent / Repeat 1 of an app's request", statusOf(t, app, app.Operation("second")))
	require.Equal(t, "Not sent / Repeat 2 of an app's request", statusOf(t, app, app.Operation("third")))
}

func TestARejectionIsSaidAtTheTopAndInTheRow(t *testing.T) {
	t.Parallel()
	for name, ask := range map[string]func(*apptest.App) apptest.Operation{
		"of a repair": func(app *apptest.App) apptest.Operation {
			refund := refusedRefund(app)
			app.As(app.Support).Do(refund, rules.ActionRevise, url.Values{"payload": {`{"charge": "ch_1", "amount": 2000}`}, "reason": {"From the ticket"}})
			return refund
		},
		"of accepting a wrong amount": func(app *apptest.App) apptest.Operation {
			refund := unanswered(app, sandbox.WrongAmount(2000))
			app.As(app.Support).Do(refund, rules.ActionExclude, excludeAs(rules.Accepted))
			return refund
		},
		"of compensating closed work": func(app *apptest.App) apptest.Operation {
			refund := app.SendRefund("refund", 3000)
			app.As(app.Support).Do(refund, rules.ActionCompensate, compensation("apologise"))
			return refund
		},
	} {
		app := apptest.New(t)
		refund, support := ask(app), app.As(app.Support)

		app.As(app.Approver).Post(refund.Proposal().Path()+"/reject", because("Ask the customer first"))

		assert.Regexp(t, "rejected by Sample approver.*Ask the customer first", support.Open(refund).Text("#verdict #stopped"), name)
		assert.Contains(t, statusOf(t, app, refund), "Proposal rejected", name)
		assert.Contains(t, support.Get("/?tab=all").Text("main"), "Proposal rejected", name)
	}
}
