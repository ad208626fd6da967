package handlers_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func draftAsJSON(person *apptest.Browser, operation apptest.Operation) string {
	return openRepair(person, operation).press("Edit as JSON").Find("[name=payload]").Text()
}

// editPayload opens the repair form as JSON, makes each replacement in its text, and posts it as a browser would.
func editPayload(person *apptest.Browser, operation apptest.Operation, send string, replacements ...string) apptest.Page {
	text := strings.NewReplacer(replacements...).Replace(draftAsJSON(person, operation))
	return person.Do(operation, rules.ActionRevise, url.Values{
		"payload": {strings.ReplaceAll(text, "\n", "\r\n")}, "reason": {"From the ticket"}, "send": {send},
	})
}

func refusedRefund(app *apptest.App) apptest.Operation {
	app.Provider.FailNext(sandbox.Invalid("not this one"))
	return app.SendRefund("refund", 3000)
}

func TestAfterTheCredentialIsReplacedTheSavedPayloadIsRetriedAsItIs(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("api_key: sk_test_revoked, lookup: {before_first_send: false}"))
	refund := app.SendRefund("refund", 3000)
	refund.Is(rules.AwaitingRepair, rules.NotApplied)
	saved := refund.SeenBy(app.Support).Revision()

	app.Restart(apptest.Stripe(`api_key: "${SANDBOX_KEY}"`))
	app.As(app.Support).Do(refund, rules.ActionRetry, nil)

	refund.Is(rules.Resolved, rules.Applied)
	require.Len(t, app.Provider.Refunds(), 1)
	require.EqualValues(t, 3000, app.Provider.Refunds()[0].Amount)
	require.Equal(t, saved, refund.SeenBy(app.Support).Revision())
}

func TestARepairIsApprovedWithItsDifferenceAndWhatTheNewAmountNeeds(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "50.00"}`))
	refund, approver := refusedRefund(app), app.As(app.Approver)

	editPayload(app.As(app.Support), refund, "yes", "3000", "8000")
	page := approver.Get(refund.Proposal().Path())

	require.Regexp(t, `€30.00.*€80.00`, page.Text("#amounts"))
	require.Equal(t, []string{"€30.00", "€80.00"}, []string{page.Text("del"), page.Text("ins")})
	require.Contains(t, page.Text("#consequences"), "above the approval limit")
	require.Equal(t, "Approve and send the €80.00 refund", page.Text("#approve"))
	require.Empty(t, app.Provider.Refunds())
	approver.Approve(refund.Proposal())
	refund.Is(rules.Resolved, rules.Applied)
	revisions := refund.SeenBy(app.Support).Revisions
	require.NotEqual(t, revisions[0].IdempotencyKey, revisions[1].IdempotencyKey)

	require.Equal(t, refund.ID, app.SendRefund("refund", 3000).ID, "the original is still a replay")
	require.Len(t, app.Provider.Refunds(), 1)
	require.EqualValues(t, 8000, app.Provider.Refunds()[0].Amount)
}

func TestABadEditIsExplainedAndKept(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := refusedRefund(app), app.As(app.Support)
	for text, want := range map[string]string{
		"{\n\"charge\": \"ch_1\"\n\"amount\": 1}": "at line 3",
		"":                                  "at line 1",
		`{"charge": "ch_1", "amount": 7.5}`: "does not suit Stripe: amount",
		`{"amount": 1}`:                     "charge or payment_intent is required",
		`{"charge": "ch_1", "amount": 1, "amount": 2}`: "twice",
		`{"amount": 3000, "charge": "ch_1"}`:           "same as the saved one",
		`"</textarea>"`:                                "must be a JSON object",
	} {
		page := support.Do(refund, rules.ActionRevise, url.Values{"payload": {text}, "reason": {"Typo"}})

		require.Equal(t, http.StatusUnprocessableEntity, page.Status, text)
		require.Contains(t, page.Text(".error-summary"), want)
		require.Equal(t, text, page.Find("[name=payload]").Text())
		require.Equal(t, "Typo", page.Text("[name=reason]"))
	}
	require.Empty(t, refund.SeenBy(app.Support).Proposals)
}

func TestAnEditThatWasOvertakenIsGivenBack(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := refusedRefund(app), app.As(app.Support)
	form := url.Values{"version": {support.Open(refund).Version()}, "payload": {`{"charge":"ch_1","amount":5}`}, "reason": {"Typo"}}
	support.Do(refund, rules.ActionExclude, excludeAs(rules.Other))
	support.Do(refund, rules.ActionReopen, agreedOnThePhone)

	page := support.Do(refund, rules.ActionRevise, form)

	require.Equal(t, http.StatusConflict, page.Status)
	require.Contains(t, page.Text(".error-summary"), "Reopened it")
	require.Equal(t, form.Get("payload"), page.Text("[name=payload]"))
	require.Empty(t, refund.SeenBy(app.Support).Proposals)
}

func TestMaskedFieldsAndExactNumbersSurviveARepair(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Jobs("sensitive: [contact.email, contact.phone]"))
	submission := apptest.Job("job")
	submission.Payload = []byte(`{"reference":"job","site":"s-1","serial":12345678901234567890.10,"contact":{"email":"kept@example.com","phone":"555-0100"}}`)
	job, support, approver := app.Send(submission), app.As(app.Support), app.As(app.Approver)
	form := support.Get(job.Path() + "/revise")

	editPayload(support, job, "yes", `"site"`, `"site_id"`, "[hidden 2]", "555-0199")
	proposal := approver.Get(job.Proposal().Path())
	approver.Approve(job.Proposal())

	require.NotRegexp(t, `kept@|555-01`, form.Body+proposal.Body+support.Open(job).Body)
	require.Contains(t, proposal.Text("#difference"), "Contact › Phone Changed")
	require.NotContains(t, proposal.Text("#difference"), "Email")
	require.Len(t, app.Provider.Jobs(), 1)
	sent := app.Provider.Jobs()[0].Fields
	require.JSONEq(t, `{"email":"kept@example.com","phone":"555-0199"}`, string(sent["contact"]))
	require.Equal(t, "12345678901234567890.10", string(sent["serial"]))
}

func TestOfAnEditAndAQueuedRetryOnlyOneIsEverSent(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe("retry: {automatic: true}"))
	app.Provider.FailNext(sandbox.RateLimited(time.Minute))
	refund, support := app.SendRefund("refund", 3000), app.As(app.Support)
	refund.Is(rules.Queued, rules.NotApplied)

	editPayload(support, refund, "", "3000", "2000")
	app.Advance(10 * time.Minute)
	require.Equal(t, http.StatusConflict, support.Do(refund, rules.ActionRetry, nil).Status)
	app.As(app.Approver).Approve(refund.Proposal())
	app.Advance(10 * time.Minute)
	require.Empty(t, app.Provider.Refunds())
	support.Do(refund, rules.ActionRetry, nil)

	require.Len(t, app.Provider.Refunds(), 1)
	require.EqualValues(t, 2000, app.Provider.Refunds()[0].Amount)
}

func TestNoRepairWhileACallIsOpenOrOnceItHasAnEffect(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.DropNextReply()
	refund, support := app.SendRefund("refund", 3000), app.As(app.Support)

	edit := url.Values{"payload": {`{"charge":"ch_1","amount":5}`}, "reason": {"Typo"}, "send": {"yes"}}

	require.Equal(t, http.StatusConflict, support.Do(refund, rules.ActionRevise, edit).Status)
	support.Do(refund, rules.ActionCheck, nil)
	require.Equal(t, http.StatusConflict, support.Do(refund, rules.ActionRevise, edit).Status)
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestAnApprovedRepairIsRefusedIfItsNewPaymentWasRefundedByHand(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_2"})
	refund := refusedRefund(app)
	editPayload(app.As(app.Support), refund, "yes", "ch_1", "ch_2")
	_, err := app.Provider.RefundByHand("ch_2", 3000)
	require.NoError(t, err)

	page := app.As(app.Approver).Approve(refund.Proposal())

	require.Contains(t, page.Text("main"), "Approved")
	require.Contains(t, page.Text("#result"), "Not sent")
	require.Len(t, app.Provider.Refunds(), 1)
}

func TestNeighboursAndSearchFollowARepairToItsNewPayment(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_moved"})
	refund, support := refusedRefund(app), app.As(app.Support)
	editPayload(support, refund, "yes", "ch_1", "ch_moved")
	app.Provider.DropNextRequest()
	app.As(app.Approver).Approve(refund.Proposal())
	require.Equal(t, rules.Unknown, refund.Row().Outcome)

	onNew := apptest.Refund("on-new", 100)
	onNew.Payload = []byte(`{"charge":"ch_moved","amount":100}`)
	app.Send(onNew).Is(rules.InReview, rules.NotSent)
	app.SendRefund("on-old", 100).Is(rules.Resolved, rules.Applied)
	require.Empty(t, app.Provider.RefundsOf("ch_moved"))
	require.Contains(t, support.Get("/?q=h_move").Body, refund.Path())
}

func TestACallOfTheOriginalIsNotProvedAbsentOnTheRepairedPayment(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_2"})
	refund, support := refusedRefund(app), app.As(app.Support)
	editPayload(support, refund, "", "ch_1", "ch_2")
	app.As(app.Approver).Approve(refund.Proposal())

	app.Report(apptest.Refund("refund", 3000))
	app.Advance(10 * time.Minute)
	support.Do(refund, rules.ActionRetry, nil)

	require.Equal(t, rules.Unknown, refund.Row().Outcome)
	require.Empty(t, app.Provider.Refunds())
}
