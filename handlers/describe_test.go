package handlers_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
)

func blankReport(destination string) inbox.Submission {
	return inbox.Submission{Key: "run-7", Destination: destination, Payload: []byte("{}")}
}

func paymentForm(payment, amount, currency string) url.Values {
	return url.Values{"destination": {"stripe"}, "payment": {payment}, "amount": {amount}, "currency": {currency}, "reason": {"From the run's log"}}
}

func TestWorkWithNoDestinationIsDescribedAndItsRefundFound(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	made, err := app.Provider.RefundByHand(apptest.Charge, 3050)
	require.NoError(t, err)
	run, support := app.Report(blankReport("unnamed")), app.As(app.Support)
	require.NoError(t, app.DB.Exec("UPDATE operations SET destination = ''").Error)
	require.Equal(t, 3, support.Get(run.Path()+"/revise").Find("[type=radio][name=destination]").Length())
	require.Equal(t, 1, support.Get(run.Path()+"/revise?destination=stripe").Find("[name=payment]").Length())

	for field, form := range map[string]url.Values{
		"payment": paymentForm("re_1", "30", "EUR"), "amount": paymentForm("ch_1", "30.5", "JPY"), "currency": paymentForm("ch_1", "30", ""),
	} {
		require.Equal(t, form.Get(field), support.Do(run, rules.ActionRevise, form).Find("[aria-invalid][name="+field+"]").AttrOr("value", "?"))
	}
	support.Do(run, rules.ActionRevise, paymentForm("ch_1", "30.50", "eur"))
	require.Contains(t, app.As(app.Approver).Approve(run.Proposal()).Text("#amounts"), "€30.50")
	support.Do(run, rules.ActionLink, url.Values{"provider_id": {made.ID}})

	run.Is(rules.Resolved, rules.Applied)
	require.Equal(t, "stripe", run.Row().Destination)
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestAPaymentThatOnlyAPersonNamedProvesNothingAbsent(t *testing.T) {
	t.Parallel()
	for _, destination := range []string{"stripe", "billing"} {
		app := apptest.New(t)
		run, support, approver := app.Report(blankReport(destination)), app.As(app.Support), app.As(app.Approver)
		support.Do(run, rules.ActionRevise, paymentForm("ch_1", "30", "EUR"))
		app.Advance(10 * time.Minute)
		approver.Approve(run.Proposal())

		require.Equal(t, http.StatusConflict, support.Do(run, rules.ActionRetry, nil).Status)
		require.Equal(t, run.ID, app.Report(blankReport(destination)).ID, "the original is still a replay")
		run.Is(rules.InReview, rules.Unknown)
		require.Nil(t, run.Row().ProtectedUntil)
		require.Contains(t, support.Open(run).Text("#verdict"), "a person's description")
		app.SendRefund("other", 100).Is(rules.InReview, rules.NotSent)
		require.Empty(t, app.Provider.Refunds())

		support.Do(run, rules.ActionFinding, url.Values{"present": {"no"}, "reason": {"Searched the dashboard"}, "send": {"yes"}})
		approver.Approve(run.Proposal())
		run.Is(rules.Resolved, rules.Applied)
		require.Len(t, app.Provider.Refunds(), 1)
	}
}

func TestWorkFromBeforeItsDestinationIsProvedAbsentOnlyOnItsOwnPaymentAndWithNoServerError(t *testing.T) {
	t.Parallel()
	for status, refunds := range map[int]int{0: 1, http.StatusInternalServerError: 0} {
		app := apptest.New(t)
		early := apptest.Refund("early", 3000)
		early.Destination = "billing"
		run := app.Report(early, inbox.ReportedAttempt{Status: status, IdempotencyKey: "theirs"})
		app.Restart(apptest.Config(`destinations: {billing: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}"}}`))
		app.Advance(10 * time.Minute)
		support := app.As(app.Support)

		saved := draftAsJSON(support, run)
		support.Do(run, rules.ActionRevise, url.Values{"destination": {"billing"}, "payload": {saved}, "reason": {"Now set up"}})
		app.As(app.Approver).Approve(run.Proposal())
		require.Empty(t, app.Provider.Refunds())
		support.Do(run, rules.ActionRetry, nil)

		require.Len(t, app.Provider.Refunds(), refunds)
		require.Equal(t, status != 0, run.SeenBy(app.Support).Verdict.NeedsProviderWord)
	}
}
