package handlers_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

// repairForm is the page of a repair or a description, filled in by its labels.
type repairForm struct {
	apptest.Page
	person *apptest.Browser
}

func openRepair(person *apptest.Browser, operation apptest.Operation) repairForm {
	return repairForm{person.Get(operation.Path() + "/revise"), person}
}

func (f repairForm) withText(selector, text string) *goquery.Selection {
	return f.Find(selector).FilterFunction(func(_ int, found *goquery.Selection) bool { return strings.TrimSpace(found.Text()) == text })
}

func (f repairForm) control(label string) *goquery.Selection {
	return f.Find("#" + f.withText("label", label).AttrOr("for", "none"))
}

func (f repairForm) value(label string) string { return f.control(label).AttrOr("value", "?") }

// typing takes labels and values in turn.
func (f repairForm) typing(pairs ...string) repairForm {
	for i := 0; i < len(pairs); i += 2 {
		f.control(pairs[i]).SetAttr("value", pairs[i+1])
	}
	return f
}

// press posts what a browser would.
func (f repairForm) press(label string) repairForm {
	button, values := f.withText("button", label), url.Values{}
	form := button.Closest("form")
	for _, control := range form.Find("input:not([type=checkbox], [type=file]), [checked], textarea").AddSelection(button.Filter("[name]")).EachIter() {
		values.Add(control.AttrOr("name", ""), control.AttrOr("value", control.Text()))
	}
	return repairForm{f.person.Post(form.AttrOr("action", ""), values), f.person}
}

func (f repairForm) ask() repairForm {
	f.Find("[name=send]").SetAttr("checked", "")
	return f.typing("Reason", "From the ticket").press(f.Text("#confirm"))
}

func TestARepairInFieldsIsHeadedByTheMoneyThatWouldMove(t *testing.T) {
	t.Parallel()
	app, submission := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "500.00"}`)), apptest.Refund("refund", 8900)
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_large", Amount: 100000})
	app.Provider.FailNext(sandbox.Invalid("not this one"))
	submission.Customer.Name = "Example Ltd"
	refund, support, approver := app.Send(submission), app.As(app.Support), app.As(app.Approver)
	require.Regexp(t, `Payment ?ch_1 ?Amount ?€89.00`, support.Open(refund).Text("#saved-fields"))
	form := openRepair(support, refund)
	require.Equal(t, "89.00", form.value("Amount"))

	form.typing("Payment", " ch_large ", "Amount", "€600").ask()

	page := approver.Get(refund.Proposal().Path())
	require.Equal(t, "Send €600.00 to Example Ltd Waiting", page.Text("h1"))
	require.Regexp(t, `€100.00 over.*€500.00`, page.Text("#limit"))
	require.Equal(t, 1, page.Find("#new-payment").Length(), "the old payment must not pass for the new one")
	require.Regexp(t, `Amount.*€89.00.*€600.00.*Payment.*ch_1.*ch_large`, page.Text("#difference"))
	list := approver.Get("/approvals")
	require.Equal(t, "Send €600.00", list.Text("#mine [data-row]"))
	require.Equal(t, "Example Ltd", list.Text("#mine tbody th strong"))
	approver.Approve(refund.Proposal())
	require.Len(t, app.Provider.Refunds(), 1)
	require.EqualValues(t, 60000, app.Provider.RefundsOf("ch_large")[0].Amount)
}

func TestAnEndedProposalKeepsTheMoneyThatItWasAbout(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "50.00"}`))
	refund, approver := app.SendRefund("refund", 8900), app.As(app.Approver)
	rejected := refund.Proposal().Path()
	approver.Post(rejected+"/reject", because("Too much"))

	openRepair(app.As(app.Support), refund).typing("Amount", "40,5").ask()
	require.Zero(t, approver.Get(refund.Proposal().Path()).Find("#new-payment").Length())
	approver.Approve(refund.Proposal())

	require.EqualValues(t, 4050, app.Provider.Refunds()[0].Amount)
	require.Equal(t, "Send €89.00 Rejected", approver.Get(rejected).Text("h1"))
	require.Equal(t, "Send €89.00", approver.Get("/approvals").Text(`[href="`+rejected+`"]`))
}

func TestAnUndoAndAnExclusionAreHeadedByTheirOwnMoney(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.WrongAmount(9800))
	wrong, support, approver := app.SendRefund("wrong", 4900), app.As(app.Support), app.As(app.Approver)
	support.Do(wrong, rules.ActionCompensate, compensation("charge-again"))
	app.Provider.AddCharge(sandbox.Charge{ID: "ch_2"})
	app.Provider.DropNextRequest()
	other := apptest.Refund("lost", 3000)
	other.Payload = []byte(`{"charge":"ch_2","amount":3000}`)
	lost := app.Send(other)
	support.Do(lost, rules.ActionExclude, excludeAs(rules.Other))

	for path, act := range map[string]string{wrong.Proposal().Path(): "Take back €98.00", lost.Proposal().Path(): "Exclude €30.00: nothing is sent"} {
		require.Equal(t, act+" Waiting", approver.Get(path).Text("h1"))
		require.Equal(t, act, approver.Get("/approvals").Text(`[href="`+path+`"]`))
	}
	require.Equal(t, "€98.00 Differs €49.00 was asked for", support.Open(wrong).Text(".differs"))
}

func TestEvidenceMarksTheFieldThatDiffers(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	app.Provider.FailNext(sandbox.WrongField("site_id", "site-2"))

	page := app.As(app.Support).Open(app.Send(apptest.Job("job")))

	require.Equal(t, "site-2 Differs site-1 was asked for", page.Text(".differs"))
	answer := page.Find(".differs").Closest("details")
	require.Equal(t, "Field service's answer", answer.ChildrenFiltered("summary").Text())
	require.Contains(t, answer.Find(".facts").Text(), app.Provider.Jobs()[0].ID)
	require.Contains(t, answer.Find(".raw").Text(), "Key ")
}

func TestARepairInFieldsExplainsBadMoneyAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := refusedRefund(app), app.As(app.Support)
	for _, bad := range []struct{ amount, currency, want string }{
		{"1,840", "EUR", "decimals or thousands"},
		{"20.0001", "EUR", "at most 2 decimals"},
		{"30.00", "JPY", "not converted"},
		{"30.00", "EUR", "same as the saved one"},
		{"20 USD", "USD", "EUR"},
	} {
		form := openRepair(support, refund).typing("Amount", bad.amount, "Currency", bad.currency).ask()

		require.Equal(t, http.StatusUnprocessableEntity, form.Status, bad)
		require.Contains(t, form.Text(".error-summary"), bad.want)
		require.Equal(t, []string{bad.amount, bad.currency}, []string{form.value("Amount"), form.value("Currency")})
		require.Equal(t, 1, form.Find(form.Find(".error-summary a").AttrOr("href", "")).Length(), "the message leads to a field")
	}
	require.Empty(t, refund.SeenBy(app.Support).Proposals)
}

func TestChangingBetweenFieldsAndJSONKeepsWhatWasTypedAndProposesNothing(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	refund, support := refusedRefund(app), app.As(app.Support)

	form := openRepair(support, refund).typing("Amount", "25", "Reason", "Agreed", "Name", "metadata.ticket", "Value", "7").press("Add it")
	require.Equal(t, "7", form.value("Metadata › Ticket"))
	form = form.press("Edit as JSON")
	require.JSONEq(t, `{"charge":"ch_1","amount":2500,"metadata":{"ticket":"7"}}`, form.Text("[name=payload]"))
	require.Equal(t, http.StatusUnprocessableEntity, form.typing("Saved payload", "{").press("Edit as fields").Status)
	form = form.typing("Saved payload", `{"charge":"ch_1","amount":2400}`).press("Edit as fields")

	require.Equal(t, "24.00", form.value("Amount"))
	require.Equal(t, "Agreed", form.Text("[name=reason]"))
	require.Empty(t, refund.SeenBy(app.Support).Proposals)
}

func TestAnApproverCanRevealAChangeToAMaskedField(t *testing.T) {
	t.Parallel()
	app, submission := apptest.New(t, apptest.Jobs("sensitive: [contact.email, door]")), apptest.Job("job")
	submission.Payload = []byte(`{"reference":"job","door":481516,"contact":{"email":"old@example.com"}}`)
	job, support, approver := app.Send(submission), app.As(app.Support), app.As(app.Approver)
	form := openRepair(support, job)
	require.NotRegexp(t, "old@|481516", form.Body)
	form = form.typing("Contact › Email", "new@example.com", "Door", "234200").ask()
	require.Equal(t, "Site id is required.", form.Text(".error-summary a"))
	form.typing("Site id", "site-1").ask()

	masked := approver.Get(job.Proposal().Path())
	revealed := approver.Post(masked.Find("#difference form").AttrOr("action", ""), nil)

	require.NotRegexp(t, "old@|new@|481516|234200", masked.Body)
	require.Contains(t, masked.Text("#difference"), "Contact › Email Changed, and masked")
	require.Regexp(t, "old@example.com.*new@example.com", revealed.Text("#difference"))
	require.Contains(t, support.Open(job).Text("#history"), "Revealed")
	approver.Approve(job.Proposal())
	require.Equal(t, "234200", string(app.Provider.Jobs()[0].Fields["door"]), "a masked number stays a number")
}

func TestADescriptionTakesMoneyAsTypedAndCanBecomeJSON(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	run := app.Report(blankReport("stripe"))

	form := openRepair(app.As(app.Support), run).typing("Payment id", "ch_1", "Amount", "30,50 €", "Currency", "eur").press("Edit as JSON")
	require.JSONEq(t, `{"charge":"ch_1","amount":3050}`, form.Text("[name=payload]"))
	form.press("Edit as fields").ask()

	require.Equal(t, "Look for the €30.50 refund: nothing is sent Waiting", app.As(app.Approver).Get(run.Proposal().Path()).Text("h1"))
}
