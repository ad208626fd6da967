package reconcile_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

func (d desk) audited(action models.AuditAction) (details []string) {
	require.NoError(d.t, d.DB.Model(&models.AuditEvent{}).Where("action = ?", action).Order("id").Pluck("detail", &details).Error)
	return details
}

func TestAConfirmationOfAnotherAmountLeavesItsGapUntilThatIsExplained(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("a")
	d.behindOurBack("a", "", 4200)
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_a,420.00\n", nil)
	require.Equal(t, "€420.00 €42.00 €0.00 €420.00 − €42.00", d.money(path, "EUR"))

	require.Contains(t, d.press(path, "t-1", "confirm", url.Values{"reason": {" "}}).Text(".error-summary"), "reason")
	d.press(path, "t-1", "confirm", nil)
	require.Equal(t, "Not closed: 1 unexplained", d.verdict(path))
	require.Equal(t, "€420.00 €42.00 €0.00 €378.00", d.money(path, "EUR"))
	require.Contains(t, d.row(path, "t-1").Text(), "€420.00 asked, €42.00 paid")

	require.Contains(t, d.press(path, "t-1", "explain", url.Values{"seen": {"other facts"}}).Flash(), "changed nothing")
	d.press(path, "t-1", "explain", url.Values{"reason": {"The ticket has a typo."}})
	require.True(t, d.isGreen(path))
	require.Equal(t, "€420.00 €42.00 €378.00 €0.00", d.money(path, "EUR"))
	require.Regexp(t, "explanation by approver@example.com, 2026-12-01T11:00:00Z: “The ticket has a typo.”$", d.export(path)[0][21])

	d.press(path, "t-1", "undo", nil)
	require.Equal(t, "Not closed: 2 unexplained", d.verdict(path), "the explanation rested on the confirmation")
	require.Equal(t, []string{"the confirmation of t-1 by approver@example.com"}, d.audited(reconcile.AuditDecisionUndone))
	require.Equal(t, []string{"t-1"}, d.audited(reconcile.AuditRowExplained))
}

func TestAConfirmationCarriesOverSaysWhoseItIsAndCanBeMoved(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("a")
	refund := d.behindOurBack("a", "", 3000)
	d.Skip(time.Hour)
	first := d.reconcile("key,charge,amount\nt-1:refund,ch_a,30.00\n", nil)
	d.press(first, "t-1:refund", "confirm", nil)

	byTicket, other := d.reconcile("ticket,charge,amount\nt-1,ch_a,30.00\n", nil), d.reconcile("ticket,charge,amount\nt-2,ch_a,30.00\n", nil)

	require.True(t, d.isGreen(byTicket))
	require.Contains(t, d.row(other, "t-2").Text(), d.Approver.Name+" confirmed that "+refund+" is for t-1:refund, on 1 Dec 2026")
	taken := d.browser.Post(other+"/confirm", url.Values{"row": {d.rowID("t-2")}, "lookalike": {refund}, "reason": {"Same amount."}})
	require.Contains(t, taken.Text(".error-summary"), "was confirmed for t-1:refund by "+d.Approver.Name)
	require.Equal(t, http.StatusForbidden, d.As(d.Manager).Post("/reconciliations/decisions/undo", url.Values{"decision": {"1"}}).Status)

	d.press(other, "t-2", "undo", nil)
	d.press(other, "t-2", "confirm", nil)
	require.True(t, d.isGreen(other))
	require.False(t, d.isGreen(first), "one refund never closes two requests")
	require.Contains(t, d.browser.Get("/reconciliations/decisions?about=T-1").Text("#decisions"), d.Approver.Name+" undid this")
}

func TestADecisionStopsCountingWhenItsFactsChange(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("a")
	d.Send(d.refundOf("short"))
	refund := d.behindOurBack("a", "", 3000)
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_a,30.00\nshort,ch_short,40.00\n", nil)
	d.press(path, "t-1", "confirm", nil)
	d.press(path, "short", "explain", nil)
	path = d.again(path)
	require.True(t, d.isGreen(path))

	changed := d.reconcile("ticket,charge,amount\nt-1,ch_a,35.00\nshort,ch_short,400.00\n", nil)
	require.Equal(t, "Not closed: 3 unexplained", d.verdict(changed))
	require.Contains(t, d.row(changed, "short").Text(), "no longer counts")

	require.NoError(t, d.Provider.FailRefund(refund, "expired_or_canceled_card"))
	path = d.again(path)
	require.Equal(t, "€70.00 €30.00 €10.00 €30.00", d.money(path, "EUR"))
	require.Contains(t, d.row(path, "t-1").Text(), "no longer counts")
	d.press(path, "t-1", "add", nil)
	require.Equal(t, "Not closed: 1 still open", d.verdict(path))
}

func TestAnUnreadableRowIsExplainedForItsOwnFileOnly(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Send(d.refundOf("a"))
	d.Skip(time.Hour)
	const list = "ticket,amount\na,30.00\n,30.00\n"
	path := d.reconcile(list, nil)

	d.press(path, "No name", "explain", nil)

	require.True(t, d.isGreen(d.again(path)))
	require.False(t, d.isGreen(d.reconcile(list, nil)))
}

func TestAConfirmedRefundIsLinkedOnlyToItsOwnRequest(t *testing.T) {
	t.Parallel()
	d := open(t)
	stranger, own := d.refundOf("a"), d.refundOf("t-2")
	refunds := []string{d.behindOurBack("a", "", 3000), d.behindOurBack("t-2", "", 3000)}
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_a,30.00\nt-2,ch_t-2,30.00\n", nil)
	d.press(path, "t-1", "confirm", nil)
	d.press(path, "t-2", "confirm", nil)
	held, link := d.Send(stranger), url.Values{"provider_id": {refunds[0]}}

	require.Regexp(t, "confirmed for t-1 by .* can undo it", d.browser.Do(held, rules.ActionLink, link).Text(".error-summary"))
	d.browser.Do(d.Send(own), rules.ActionLink, url.Values{"provider_id": {refunds[1]}})
	d.Operation(own.Key).Is(rules.Resolved, rules.Applied)

	d.press(path, "t-1", "undo", nil)
	d.browser.Do(held, rules.ActionLink, link)
	held.Is(rules.Resolved, rules.Applied)
	require.Contains(t, d.press(path, "t-1", "confirm", nil).Text(".error-summary"), "operation a:refund")
	require.Empty(t, d.Provider.Writes())
}

func TestAFindingCannotNameARefundThatIsConfirmedForAnother(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Provider.DropNextRequest()
	lost := d.Send(d.refundOf("a"))
	refund := d.behindOurBack("a", "", 3000)
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_a,30.00\n", nil)
	d.press(path, "t-1", "confirm", url.Values{"lookalike": {refund}})
	d.As(d.Support).Do(lost, rules.ActionFinding, url.Values{"present": {"yes"}, "provider_id": {refund}, "reason": {"I saw it."}})

	page := d.As(d.Approver2).Approve(lost.Proposal())

	require.Contains(t, page.Text("main"), refund+" was confirmed for t-1")
	require.Equal(t, rules.Unknown, lost.Row().Outcome)
}

func TestAFormPostedTwiceDecidesAndRunsOnce(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("a")
	refund := d.behindOurBack("a", "", 3000)
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_a,30.00\n", nil)
	stamp := d.browser.Get(path).Find("[name=stamp]").AttrOr("value", "")
	confirmation := url.Values{"stamp": {stamp}, "row": {d.rowID("t-1")}, "lookalike": {refund}, "reason": {"By phone."}}

	for range 2 {
		require.Contains(t, d.browser.Post(path+"/confirm", confirmation).Flash(), "Confirmed")
	}

	require.Len(t, d.audited(reconcile.AuditLookalikeConfirmed), 1)
	require.Equal(t, d.again(path), d.again(path))
	require.NotEmpty(t, d.browser.Get(path).Text("#superseded"))
}

func TestWhatRunAgainKeepsOfACustomerIsErasedAndExpires(t *testing.T) {
	t.Parallel()
	d := open(t)
	paid := d.refundOf("t-1")
	paid.Request.ID, paid.Customer.Name = "", "Anna Ahlers"
	operation := d.Send(paid)
	d.refundOf("t-2")
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount,customer\nt-1,ch_t-1,30.00,Anna Ahlers\nt-2,ch_t-2,30.00,Bert Busch\n", nil)
	d.press(path, "t-1", "confirm", url.Values{"reason": {"Anna Ahlers has it."}})
	path = d.again(path)
	kept := func() string { return d.Decrypted()["reconciliation_rows"] + d.Decrypted()["uploads"] }
	require.Contains(t, kept(), "Anna Ahlers")
	require.Empty(t, d.Dump().Holding("Bert Busch"))

	require.NoError(t, d.Inbox.Erase(t.Context(), operation.ID, d.Admin.Actor(), "She asked."))
	require.NotContains(t, kept(), "Anna Ahlers")
	require.Empty(t, d.Dump().Holding("Anna Ahlers"))
	require.Contains(t, kept(), "Bert Busch")

	d.Skip(91 * 24 * time.Hour)
	d.Work()
	require.Empty(t, kept())
	d.browser = d.As(d.Approver)
	require.Contains(t, d.row(path, "t-2").Text(), "upload the list again")
}
