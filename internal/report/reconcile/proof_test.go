package reconcile_test

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestARowThatWasNeverPaidIsNeverGreen(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Send(d.refundOf("t-1"))
	d.refundOf("other")
	d.Skip(time.Hour)
	const byTicket, byKey = "ticket,charge,amount,provider,workflow\nt-1,ch_t-1,30.00,,\n", "key,charge,amount\n"
	require.True(t, d.isGreen(d.reconcile(byTicket, nil)))
	require.True(t, d.isGreen(d.reconcile(byKey+"t-1:refund,ch_t-1,30.00\nt-1:refund,ch_t-1,30.00\n", nil)), "a key is counted once")

	for _, test := range []struct{ name, list, result, money string }{
		{"a ticket's second charge", byTicket + "t-1,ch_other,30.00,,\n", "unexplained not_found", "€60.00 €30.00 €0.00 €30.00"},
		{"a ticket's second amount", byTicket + "t-1,ch_t-1,12.00,,\n", "unexplained not_found", "€42.00 €30.00 €0.00 €12.00"},
		{"a ticket that asks twice", byTicket + "t-1,ch_t-1,30.00,,\n", "unexplained repeat", "€60.00 €30.00 €0.00 €30.00"},
		{"another ticket on the charge", byTicket + "t-2,ch_t-1,30.00,,\n", "unexplained not_found", "€60.00 €30.00 €0.00 €30.00"},
		{"an unknown provider", byTicket + "t-2,ch_other,30.00,Stripe EU,\n", "unexplained unknown_name", "€60.00 €30.00 €0.00 €30.00"},
		{"an unknown charge", byTicket + "t-2,ch_typo,30.00,,\n", "unexplained unknown_payment", "€60.00 €30.00 €0.00 €30.00"},
		{"an unreadable amount", byTicket + "t-2,ch_other,thirty,,\n", "unreadable unreadable", "€30.00 €30.00 €0.00 €0.00"},
		{"an amount that no sum could hold", byTicket + "t-2,ch_other,90000000000000000.00,,\n", "unreadable unreadable", "€30.00 €30.00 €0.00 €0.00"},
		{"a key with another charge", byKey + "t-1:refund,ch_other,30.00\n", "unexplained other_payment", "€30.00 €30.00 -€30.00 €30.00"},
		{"a key with another amount", byKey + "t-1:refund,ch_t-1,420.00\n", "unexplained other_amount", "€420.00 €30.00 €0.00 €390.00"},
		{"a key that was paid too much", byKey + "t-1:refund,ch_t-1,20.00\n", "unexplained other_amount", "€20.00 €30.00 €0.00 -€10.00"},
		{"a key again, with other values", byKey + "t-1:refund,ch_t-1,5.00\nt-1:refund,ch_t-1,30.00\n", "unexplained not_found", "€35.00 €30.00 €0.00 €5.00"},
		{"a key, and then its ticket", "key,ticket,amount\nt-1:refund,,30.00\n,t-1,30.00\n", "unexplained not_looked_up", "€60.00 €30.00 €0.00 €30.00"},
	} {
		path := d.reconcile(test.list, nil)
		require.Equal(t, "Not closed: 1 unexplained", d.verdict(path), test.name)
		require.Contains(t, d.results(path), test.result, test.name)
		require.Equal(t, test.money, d.money(path, "EUR"), test.name)
	}
}

func TestOnlyAKnownProviderOrWorkflowSetsARowAside(t *testing.T) {
	t.Parallel()
	d := open(t)
	other := d.refundOf("x")
	other.Workflow.Name = "Goodwill"
	d.Send(other)
	d.Skip(time.Hour)

	path := d.reconcile("key,amount,provider,workflow\na,1.00,jobs,\nb,2.00,,goodwill\nc,3.00,,Refunds v2\n", url.Values{"workflow_name": {"Refunds"}})

	require.Equal(t, map[string][]string{
		"other_destination_or_workflow": {"a", "b"}, "unexplained unknown_name": {"c"}, "not_in_list": {"x:refund"},
	}, d.results(path))
}

func TestARefundUnderAnotherNameIsShownBeforeAnythingIsAdded(t *testing.T) {
	t.Parallel()
	d := open(t)
	for _, name := range strings.Fields("t-40 t-41 request-42 43") {
		refund := d.refundOf(name)
		refund.Request.ID = ""
		d.Send(refund)
	}
	for _, name := range strings.Fields("44 gap-1 gap-2") {
		d.refundOf(name)
	}
	foreign := d.behindOurBack("44", "zap-9", 3000)
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-40,ch_t-40,30.00\nT-41,,\n#42,,30.00\nphone,ch_43,30.00\nmail,ch_44,30.00\n"+
		"gap-1,ch_gap-1,30.00\nGAP-1,ch_gap-1,30.00\ngap-2,ch_gap-2,30.00\n", nil)

	d.browser.Post(path+"/add", url.Values{"row": {"all"}})
	d.Work()

	require.Equal(t, []string{"gap-1", "gap-2"}, d.results(path)["open"])
	for name, same := range map[string]string{"t-40": "t-40:refund", "T-41": "t-41:refund", "#42": "request-42:refund", "phone": "43:refund", "mail": foreign} {
		require.Contains(t, d.row(path, name).Find(".lookalike").First().Text(), same)
		require.Contains(t, d.press(path, name, "add", url.Values{"seen": {""}}).Flash(), "changed nothing")
		choice := url.Values{}
		if first, several := d.row(path, name).Find("option").Eq(1).Attr("value"); several {
			choice.Set("lookalike", first)
		}
		require.Contains(t, d.press(path, name, "confirm", choice).Flash(), "Confirmed", name)
	}
	require.Equal(t, "Not closed: 1 unexplained, 2 still open", d.verdict(path))
	require.Contains(t, d.row(path, "GAP-1").Text(), "Operation gap-1")
	require.Len(t, d.Provider.Refunds(), 5)
}

func TestRowsThatAgreeInAllButTheirNamesAreConfirmedTogether(t *testing.T) {
	t.Parallel()
	d := open(t)
	for _, name := range strings.Fields("t-1 t-2 t-3 other") {
		refund := d.refundOf(name)
		refund.Request.ID = ""
		d.Send(refund)
	}
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_t-1,30.00\nt-2,ch_t-2,30.00\nt-3,ch_t-3,31.00\nt-4,ch_other,30.00\n", nil)
	posted := url.Values{"reason": {"The workflow adds :refund."}}
	d.browser.Get(path).Find("#confirm-likely input").Each(func(_ int, field *goquery.Selection) {
		posted.Add(field.AttrOr("name", ""), field.AttrOr("value", ""))
	})

	d.browser.Post(path+"/confirm", posted)

	require.Equal(t, []string{"t-1", "t-2"}, d.results(path)["resolved"])
}

func TestARequestThatWasPaidUnderTwoKeysIsNotClosed(t *testing.T) {
	t.Parallel()
	d := open(t)
	first, second := d.refundOf("t-1"), d.refundOf("t-1")
	first.Request.ID, second.Key = "", "t-1"
	d.Send(first)
	d.Send(second).Is(rules.Resolved, rules.Applied)
	d.Skip(time.Hour)

	for _, list := range []string{"ticket,amount\nt-1,30.00\n", "key,amount\nt-1:refund,30.00\n"} {
		path := d.reconcile(list, nil)
		require.Equal(t, "Not closed: 1 unexplained", d.verdict(path))
		require.Equal(t, "€30.00 €60.00 €0.00 -€30.00", d.money(path, "EUR"))
	}
}

func TestARowIsNotAddedPastAnOperationThatArrivedAfterTheRun(t *testing.T) {
	t.Parallel()
	d := open(t)
	late := d.refundOf("t-1")
	late.Request.ID = ""
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_t-1,30.00\n", nil)
	d.Send(late)

	page := d.press(path, "t-1", "add", nil)

	require.Contains(t, page.Text(".lookalike"), "t-1:refund")
	require.Empty(t, d.results(path)["open"])
}

func TestATicketsSecondRequestIsAddedUnderAKeyOfItsOwn(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("a")
	d.refundOf("b")
	d.Skip(time.Hour)
	path := d.reconcile("ticket,charge,amount\nt-1,ch_a,30.00\nt-1,ch_b,12.00\n", nil)

	d.press(path, "t-1", "add", nil)
	d.press(path, "t-1", "add", nil)
	d.Advance(time.Hour)
	for _, key := range []string{"t-1", "t-1:ch_b"} {
		d.browser.Do(d.Operation(key), rules.ActionCheck, nil)
		d.browser.Do(d.Operation(key), rules.ActionRetry, nil)
		d.As(d.Approver2).Approve(d.Operation(key).Proposal())
	}
	require.False(t, d.isGreen(path))
	d.Skip(time.Minute)
	path = d.again(path)

	require.True(t, d.isGreen(path))
	require.Equal(t, "€42.00 €42.00 €0.00 €0.00", d.money(path, "EUR"))
	require.Len(t, d.Provider.Refunds(), 2)
}

func TestLastMonthsRefundDoesNotPayTheTicketsNextRequest(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Send(d.refundOf("t-1"))
	d.Skip(30 * time.Hour)

	path := d.reconcile("ticket,charge,amount\nt-1,ch_t-1,30.00\n", url.Values{"start": {"2026-12-02T00:00"}, "end": {"2026-12-03T00:00"}})

	require.Equal(t, map[string][]string{"unexplained lookalike": {"t-1"}}, d.results(path))
}

func TestWhatIsOpenPendingOrSetAsideIsNotPaid(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Provider.FailNext(sandbox.DropRequest(), sandbox.DropRequest())
	waiting, excluded, declined := d.Send(d.refundOf("open")), d.Send(d.refundOf("excluded")), d.refundOf("declined")
	_, err := d.Inbox.Exclude(t.Context(), excluded.By(d.Approver), rules.Accepted, "Settled by voucher.")
	require.NoError(t, err)
	declined.Decision.Eligible = new(false)
	d.Send(declined)
	d.Skip(time.Hour)

	path := d.reconcile("ticket,amount\nexcluded,30.00\ndeclined,30.00\n", nil)
	require.Equal(t, "Not closed: 1 still open", d.verdict(path), "open work counts even if the list lacks it")
	require.Equal(t, "€60.00 €0.00 €60.00 €0.00", d.money(path, "EUR"))
	require.Equal(t, "Not closed: 1 unexplained, 1 still open", d.verdict(d.reconcile("ticket,amount\ndeclined,300.00\n", nil)))

	d.As(d.Support).Do(waiting, rules.ActionRetry, nil)
	d.Skip(time.Minute)
	require.True(t, d.isGreen(d.again(path)))
}

func TestWithoutAListTheProviderIsHeldAgainstTheInbox(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Send(d.refundOf("a"))
	d.refundOf("b")
	stray := d.behindOurBack("b", "", 500)
	d.Skip(time.Hour)
	choices := url.Values{"start": {"2026-12-01T00:00"}, "end": {"2026-12-02T00:00"}, "time_zone": {"UTC"}, "provider": {"jobs"}}
	require.Contains(t, d.As(d.Manager).Post("/reconciliations/compare", choices).Text(".error-summary"), "only with a list")
	choices.Set("provider", "stripe")

	path := d.As(d.Manager).Post("/reconciliations/compare", choices).Path
	d.Work()

	require.Equal(t, "€30.00 €35.00 €0.00 -€5.00", d.money(path, "EUR"))
	d.press(path, stray, "explain", nil)
	path = d.again(path)
	require.Equal(t, "The provider and the inbox agree", d.verdict(path))
	require.Equal(t, "€30.00 €35.00 -€5.00 €0.00", d.money(path, "EUR"))
}

func TestAProviderThatCannotBeListedIsNeverGreenAndOneEffectServesOneRow(t *testing.T) {
	t.Parallel()
	d := open(t)
	job, err := d.Provider.RecordByHand(sandbox.Jobs, `{"reference":"ref","site_id":"site-1"}`)
	require.NoError(t, err)
	require.NoError(t, d.Provider.SetRecordState(job.ID, "done"))
	d.Send(apptest.Job("sent"))
	d.Skip(time.Hour)
	list, atJobs := "key,payload.reference\nsent,\na,ref\n", url.Values{"provider": {"jobs"}}

	path := d.reconcile(list, atJobs)

	require.Contains(t, d.verdict(path), "cannot be listed")
	require.False(t, d.isGreen(path))
	require.Contains(t, d.row(d.reconcile(list+"b,ref\n", atJobs), "b").Text(), "It belongs to a, in row 3.")
}

func TestAPendingRefundKeepsThePeriodOpenAndAPaymentMayGoByEitherID(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_a", PaymentIntent: "pi_a"})
	refund := d.behindOurBack("a", "t-1:refund", 3000)
	require.NoError(t, d.Provider.SetRefundStatus(refund, sandbox.RefundPending))
	d.Skip(time.Hour)

	path := d.reconcile("ticket,payment,amount\nt-1,pi_a,30.00\n", nil)
	require.Equal(t, "Not closed: 1 still open", d.verdict(path))
	require.Equal(t, "€30.00 €0.00 €0.00 €30.00", d.money(path, "EUR"))

	require.NoError(t, d.Provider.SetRefundStatus(refund, sandbox.RefundSucceeded))
	require.True(t, d.isGreen(d.again(path)))
}

func TestWhatMayHaveBeenPaidTwiceOrForAnotherAmountIsNeverGreen(t *testing.T) {
	t.Parallel()
	const one, row = "Not closed: 1 unexplained", "t,ch_t,30.00\n"
	for name, test := range map[string]struct {
		keys          []string
		list, verdict string
	}{
		"one key, and its row twice":     {[]string{"t:refund", "t:refund"}, "ticket,charge,amount\n" + row + row, one},
		"two keys, and no amount":        {[]string{"t:refund", "t:refund-retry"}, "ticket,charge\nt,ch_t\n", one},
		"an amount that is not read":     {[]string{"t:refund"}, "ticket,charge,Erstattet\nt,ch_t,300.00\n", "Not closed: no column was read as the amount"},
		"the provider's word for itself": {[]string{""}, "", "Not closed: nothing shows who asked for 1 refund"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := open(t)
			d.refundOf("t")
			var made string
			for _, key := range test.keys {
				made = d.behindOurBack("t", key, 3000)
			}
			d.Skip(time.Hour)

			path := d.reconcile(cmp.Or(test.list, "id,Type,Source,Amount,Fee,Net,Currency\ntxn_1,refund,"+made+",-30.00,0.00,-30.00,eur\n"), nil)

			require.Equal(t, test.verdict, d.verdict(path))
			require.False(t, d.isGreen(path))
		})
	}
}

func TestARequestThatWasPaidOnTwoPaymentsIsNotGreen(t *testing.T) {
	t.Parallel()
	d := open(t)
	again := d.refundOf("other")
	again.Key, again.Request.ID = "T-1:again", ""
	d.Send(again)
	d.Send(d.refundOf("t-1"))
	d.Skip(time.Hour)

	require.Equal(t, "Not closed: 1 unexplained", d.verdict(d.reconcile("ticket,charge,amount\nt-1,ch_t-1,30.00\n", nil)))
}

func TestAPaymentsListThatNeverEndsIsReadOnceAndProvesNothing(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("anna")
	var pages atomic.Int64
	d.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if !strings.Contains(request.RawQuery, "ch_anna") {
			return sandbox.Fault{}
		}
		pages.Add(1)
		return sandbox.EndlessList("ch_anna", 1)
	})

	path := d.reconcile("request_id,payment,amount\nfirst,ch_anna,30.00\nsecond,ch_anna,20.00\n", nil)

	require.EqualValues(t, destination.MostPages, pages.Load())
	require.Equal(t, 2, strings.Count(fmt.Sprint(d.export(path)), "does not end"), "both requests are unread")
}
