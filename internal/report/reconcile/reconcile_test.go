package reconcile_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/report/reconcile"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

func TestFindsEachPlantedGapDuplicateAndHandMadeRefundAndNothingElse(t *testing.T) {
	t.Parallel()
	d := open(t)
	for _, name := range strings.Fields("fine twice beside failed unlisted undone") {
		d.Send(d.refundOf(name))
	}
	for _, name := range strings.Fields("outside double gap lookalike short manual tomorrow") {
		d.refundOf(name)
	}
	d.Provider.FailNext(sandbox.DropRequest(), sandbox.DropRequest(), sandbox.DropRequest())
	d.Send(d.refundOf("open"))
	late := d.Send(d.refundOf("late"))
	_, err := d.Inbox.Exclude(t.Context(), d.Send(d.refundOf("excluded")).By(d.Approver), rules.Accepted, "Settled by voucher.")
	require.NoError(t, err)
	declined := d.refundOf("declined")
	declined.Decision.Eligible = new(false)
	d.Send(declined)
	_, err = d.Inbox.Compensate(t.Context(), d.Operation("undone:refund").By(d.Support), "charge-again", "", "Refunded in error.")
	require.NoError(t, err)
	for _, approver := range []models.User{d.Approver, d.Approver2} {
		d.As(approver).Approve(d.Operation("undone:refund").Proposal())
	}
	task := d.Operation(d.Operation("undone:refund").Proposal().Followup.Key)
	d.As(d.Support).Do(task, rules.ActionComplete, url.Values{"reason": {"Charged again."}})
	d.behindOurBack("outside", "outside:refund", 3000)
	d.behindOurBack("double", "double:refund", 3000)
	d.behindOurBack("short", "short:refund", 2000)
	d.Skip(time.Minute)
	d.behindOurBack("twice", "twice:refund", 3000)
	d.behindOurBack("double", "double:refund", 3000)
	duplicates := []string{d.behindOurBack("beside", "", 3000)}
	byHand := []string{d.behindOurBack("lookalike", "", 3000), d.behindOurBack("manual", "", 500)}
	d.Skip(25 * time.Hour)
	d.behindOurBack("tomorrow", "", 500)
	d.As(d.Support).Do(late, rules.ActionRetry, nil)
	late.Is(rules.Resolved, rules.Applied)
	failed := []string{d.Provider.RefundsOf("ch_failed")[0].ID, d.Provider.RefundsOf("ch_late")[0].ID}
	for _, id := range failed {
		require.NoError(t, d.Provider.FailRefund(id, "expired_or_canceled_card"))
	}
	list := "key,payment,amount,time\n"
	for _, name := range strings.Fields("fine twice beside failed undone outside double gap lookalike short open late excluded declined fine") {
		list += fmt.Sprintf("%s:refund,ch_%[1]s,30.00,2026-12-01 10:00\n", name)
	}
	writes := len(d.Provider.Writes())

	path := d.reconcile(list+"old:refund,ch_1,30.00,2026-11-30 23:59\n=1+1,ch_1,thirty,\nsum:refund,ch_1,NaN,\nlookup:refund,ch_1,n/a,\n", nil)

	want := map[string][]string{
		"resolved": {"fine:refund", "beside:refund"}, "completed_outside": {"outside:refund"}, "unexplained more_than_once": {"double:refund"},
		"open":     {"twice:refund", "failed:refund", "open:refund", "late:refund"},
		"excluded": {"excluded:refund"}, "declined": {"declined:refund"}, "compensated": {"undone:refund"},
		"unexplained not_found": {"gap:refund"}, "unexplained lookalike": {"lookalike:refund"}, "unexplained other_amount": {"short:refund"},
		"repeated": {"fine:refund"}, "outside_period": {"old:refund"}, "unreadable unreadable": {"'=1+1", "sum:refund", "lookup:refund"}, "not_in_list": {"unlisted:refund"},
		"duplicate": duplicates, "made_by_hand": byHand,
	}
	got := d.results(path)
	require.Len(t, got, len(want), got)
	for result, names := range want {
		require.ElementsMatch(t, names, got[result], result)
	}
	require.False(t, late.Row().State.Closed())
	require.Equal(t, rules.Mismatch, d.Operation("twice:refund").Row().Outcome)
	require.Len(t, d.Provider.Writes(), writes)

	manager := d.As(d.Manager)
	page := manager.Get(path)
	require.Equal(t, "€420.00 €325.00 €90.00 − €30.00 €160.00 − €125.00", d.money(path, "EUR"))
	require.Equal(t, 5, page.Find("#rows a").Each(func(_ int, count *goquery.Selection) {
		rows := manager.Get(strings.TrimSuffix(count.AttrOr("href", ""), "#rows")).Find("#reconciled-rows > li")
		require.Equal(t, count.Find(".count").Text(), strconv.Itoa(rows.Length()), count.Text())
	}).Length())

	saved := d.export(path)
	d.As(d.Support).Do(d.Operation("open:refund"), rules.ActionRetry, nil)
	d.Operation("open:refund").Is(rules.Resolved, rules.Applied)
	require.Equal(t, saved, d.export(path))
	var exports int64
	require.NoError(t, d.DB.Model(&models.AuditEvent{}).Where("action = ?", reconcile.AuditReconciliationExported).Count(&exports).Error)
	require.EqualValues(t, 3, exports)
}

func TestUnexplainedItemsBecomeOperationsOnceAndALookalikeExplainsOne(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("a")
	d.refundOf("c")
	refund := d.behindOurBack("a", "", 3000)
	d.Skip(time.Hour)
	path := d.reconcile("key,payment,amount\na,ch_a,30.00\nb,ch_a,30.00\nc,ch_c,30.00\nd,,\n", nil)
	confirm := func(key, reason string) apptest.Page {
		return d.browser.Post(path+"/confirm", url.Values{"row": {d.rowID(key)}, "lookalike": {refund}, "reason": {reason}})
	}

	require.Contains(t, confirm("a", " ").Text(".error-summary"), "reason")
	require.Contains(t, confirm("a", "The ticket names it.").Flash(), "Confirmed")
	require.Contains(t, confirm("b", "Same amount.").Text(".error-summary"), "was confirmed for a")
	require.Equal(t, "approver@example.com", d.export(path)[0][14])
	require.Equal(t, http.StatusForbidden, d.As(d.Manager).Post(path+"/add", url.Values{"row": {"all"}}).Status)
	for _, row := range []string{d.rowID("c"), d.rowID("c"), "all", "all"} {
		require.Equal(t, http.StatusOK, d.browser.Post(path+"/add", url.Values{"row": {row}}).Status)
		d.Work()
	}

	var keys []string
	require.NoError(t, d.DB.Model(&models.Operation{}).Where("outcome = 'unknown' AND person_only").Order("key").Pluck("key", &keys).Error)
	require.Equal(t, []string{"c", "d"}, keys, "b has a refund on its payment, which nobody has called separate")
	require.Equal(t, []string{"a"}, d.results(path)["completed_outside"])
	require.Empty(t, d.Provider.Writes())
}

func TestAnOperationResolvedForAnotherAmountExplainsNothing(t *testing.T) {
	t.Parallel()
	d := open(t)
	for _, name := range strings.Fields("same more dollars unpriced") {
		d.Send(d.refundOf(name))
	}
	d.Skip(time.Hour)

	path := d.reconcile("key,amount,currency\nsame:refund,30.00,eur\nmore:refund,1300.50,EUR\ndollars:refund,30.00,USD\nunpriced:refund,,\n", nil)

	require.Equal(t, map[string][]string{
		"resolved": {"same:refund", "unpriced:refund"}, "unexplained other_amount": {"more:refund", "dollars:refund"},
	}, d.results(path))
	require.Equal(t, []string{"1300.50", "EUR", "130050"}, d.export(path)[1][7:10])
	page := d.browser.Get(path)
	require.Equal(t, "Not closed: 2 unexplained", d.verdict(path))
	require.Contains(t, page.Text("#reconciled-rows"), "€1,300.50 asked, €30.00 paid")
	require.Equal(t, "€1,360.50 €120.00 €0.00 €1,270.50 − €30.00", d.money(path, "EUR"))
	require.Equal(t, "$30.00 $0.00 $0.00 $30.00", d.money(path, "USD"))
	require.Zero(t, page.Find("#add-all").Length())
	require.Equal(t, "Reconciliation", d.browser.Get("/reconciliations").Text(".tabs [aria-current]"))
}

func TestAFailedLookupIsSaidAndCanBeTriedAgain(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("a")
	d.behindOurBack("a", "a:refund", 3000)
	d.Provider.DropNextRequest()
	lost := d.Send(d.refundOf("b"))
	d.Skip(time.Hour)
	d.Provider.FailNextLookups(sandbox.BadGateway(), sandbox.BadGateway())
	path := d.reconcile("key,payment\na:refund,ch_a\nb:refund,\n", nil)
	require.Equal(t, map[string][]string{"unexplained lookup_failed": {"a:refund"}, "open": {"b:refund"}, "provider_not_read": {""}}, d.results(path))

	d.As(d.Support).Do(lost, rules.ActionRetry, nil)
	lost.Is(rules.Resolved, rules.Applied)
	require.Zero(t, d.browser.Get(path).Find("#reconciled-rows form").Length(), "what was not read is neither explained nor added")
	path = d.again(path)

	require.Equal(t, map[string][]string{"completed_outside": {"a:refund"}, "resolved": {"b:refund"}}, d.results(path))
}

func TestAPauseByRequestIDs(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Send(d.refundOf("1"))
	d.refundOf("2")
	d.refundOf("3")
	stripe := models.Target{Scope: models.ScopeDestination, Name: "stripe"}
	require.NoError(t, d.Inbox.Pause(t.Context(), d.Approver.Actor(), stripe, "Outage"))
	second := d.refundOf("1b")
	second.Request.ID = "1"
	d.Report(second)
	d.behindOurBack("2", "2:refund", 3000)
	foreign := d.behindOurBack("3", "refund-3", 3000)
	d.Skip(time.Hour)
	require.NoError(t, d.Inbox.Resume(t.Context(), d.Approver.Actor(), stripe, "Over"))

	path := d.reconcile("request id,payment\n1,\n2,\n3,ch_3\n4,\n5,ch_unknown\n", url.Values{"pause": {"1"}, "start": {""}})

	require.Equal(t, map[string][]string{
		"open": {"1"}, "completed_outside": {"2"}, "unexplained lookalike": {"3"}, "unexplained not_looked_up": {"4"},
		"unexplained unknown_payment": {"5"}, "made_by_hand": {foreign},
	}, d.results(path))
	require.Contains(t, d.press(path, "3", "add", nil).Flash(), "It is in the queue", "a refund under an unknown key is no dead end")
}

func TestEveryPageOfEveryAccountWithinTheRateAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	d := open(t, apptest.Stripe("limits: {rate: 1}"))
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_far", Account: "acct_1"})
	for range 230 {
		d.behindOurBack("far", "", 1)
	}
	d.Skip(time.Hour)
	list := "key,payment,account,time\na,ch_far,acct_1,\n" + strings.Repeat("a,ch_far,acct_1,\nb,,,2026-11-01\n", 300)
	path := d.start(list, nil).Path
	d.Work()
	require.Len(t, d.Provider.Lookups(), 1)
	for range 10 {
		d.Restart()
		d.Advance(2 * time.Second)
	}

	got := d.results(path)
	require.Equal(t, []int{230, 300, 300, 1}, []int{len(got["made_by_hand"]), len(got["repeated"]), len(got["outside_period"]), len(got["unexplained lookalike"])})
}

func TestAnHTTPDestinationIsSearchedByReferenceOnADayOfTwentyFiveHours(t *testing.T) {
	t.Parallel()
	d := open(t)
	for _, reference := range []string{"a", "ref-b"} {
		job, err := d.Provider.RecordByHand(sandbox.Jobs, `{"reference":"`+reference+`","site_id":"site-1"}`)
		require.NoError(t, err)
		require.NoError(t, d.Provider.SetRecordState(job.ID, "done"))
	}
	path := d.reconcile("key,payload.reference,time\na,,2026-10-24T22:00:00Z\nb,ref-b,2026-10-25T22:59:00Z\nc,ref-c,2026-10-25 12:00\nd,,2026-10-25T23:00:00Z\n",
		url.Values{"provider": {"jobs"}, "start": {"2026-10-25T00:00"}, "end": {"2026-10-26T00:00"}, "time_zone": {"Europe/Berlin"}})
	require.Equal(t, map[string][]string{"completed_outside": {"a", "b"}, "unexplained not_found": {"c"}, "outside_period": {"d"}}, d.results(path))
}

func TestAnImpossibleChoiceNamesItsCause(t *testing.T) {
	t.Parallel()
	d := open(t)
	for want, changes := range map[string]url.Values{
		"end must be after the start":      {"end": {"2026-11-30T00:00"}},
		"start must be in the past":        {"start": {"2026-12-01T11:00"}},
		"start must be a date":             {"start": {"2026-02-30T00:00"}},
		"clocks skip it":                   {"start": {"2026-03-29T02:30"}, "time_zone": {"Europe/Berlin"}},
		"at most 366 days":                 {"start": {"2020-01-01T00:00"}},
		"time zone must be":                {"time_zone": {"Mars/Base"}},
		"pause must be one that has ended": {"pause": {"7"}},
		"provider must be":                 {"provider": {"bank"}},
		"request id needs a column":        {"key": {"0"}},
		"Row 2: amount":                    {"default_currency": {""}},
	} {
		page := d.start("key,amount\na,30.00\n", changes)
		require.Equal(t, http.StatusUnprocessableEntity, page.Status, want)
		require.Contains(t, page.Text(".error-summary"), want)
	}
	require.Contains(t, d.start("key\n"+strings.Repeat("a\n", 200_001), nil).Text(".error-summary"), "at most 200,000 rows")
	_, err := d.Reconciler.Upload(t.Context(), d.Approver.Actor(), "list.csv", []byte("key\n"))
	require.ErrorContains(t, err, "no rows below its header")

	d.Skip(25 * time.Hour)
	d.Work()
	var files int64
	require.NoError(t, d.DB.Table("uploads").Count(&files).Error)
	require.Zero(t, files)
}
