package reconcile_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/report/reconcile"
)

func TestACorrectedListKeepsTheChoices(t *testing.T) {
	t.Parallel()
	d := open(t)
	refund := d.refundOf("a")
	refund.Request.ID = "müller"
	d.Send(refund)
	d.Skip(time.Hour)
	path := d.reconcile("ref,sum\nm\xfcller,300.00\n", url.Values{"encoding": {"windows-1252"}, "request": {"1"}, "amount": {"2"}, "time_zone": {"Europe/Berlin"}})
	var first reconcile.Reconciliation
	require.NoError(t, d.DB.Take(&first).Error)
	replace := func(list string) string {
		next, err := d.Reconciler.Replace(t.Context(), first, d.Approver.Actor(), "mended.csv", []byte(list))
		require.NoError(t, err)
		d.Work()
		return next.Path()
	}

	otherColumns := d.browser.Get(replace("amount,ticket\n30.00,müller\n"))
	require.Equal(t, "2026-12-02T00:00", otherColumns.Find("[name=end]").AttrOr("value", ""))
	require.Equal(t, "Europe/Berlin", otherColumns.Find("[name=time_zone]").AttrOr("value", ""))
	require.Equal(t, "2", otherColumns.Find("[name=request] [selected]").AttrOr("value", ""))
	require.Empty(t, d.browser.Get(path).Text("#superseded"))

	require.True(t, d.isGreen(replace("ref,sum\nm\xfcller,30.00\n")))
	require.True(t, d.isGreen(replace("ref,sum\nmüller,30.00\n")))
	require.False(t, d.isGreen(path))
}

func TestRunningAgainReachesTheEndThatWasChosen(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Send(d.refundOf("a"))
	d.Skip(time.Hour)
	path := d.reconcile("ticket\na\n", nil)
	d.Skip(time.Hour)
	inside := d.behindOurBack("a", "", 500)
	d.Skip(24 * time.Hour)
	d.behindOurBack("a", "", 600)

	require.Equal(t, map[string][]string{"resolved": {"a"}, "duplicate": {inside}}, d.results(d.again(path)))
}

func TestTheProvidersOwnExportIsMatchedByItsIDs(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Send(d.refundOf("a"))
	byHand := d.behindOurBack("a", "", 500)
	d.Skip(time.Hour)
	list := "balance_transaction_id,created_utc,currency,gross,reporting_category,source_id\n" +
		"txn_1,2026-12-01 10:00:00,eur,-30.00,refund," + d.Provider.RefundsOf("ch_a")[0].ID + "\n" +
		"txn_2,2026-12-01 10:00:00,eur,-5.00,refund," + byHand + "\n" +
		"txn_3,2026-12-01 10:00:00,eur,99.00,charge,ch_a\n"

	path := d.reconcile(list, nil)
	require.Contains(t, d.verdict(path), "nothing shows who asked for 1 refund")
	require.Equal(t, "€35.00 €35.00 €0.00 €0.00", d.money(path, "EUR"))

	path = d.reconcile(list+"txn_4,2026-12-01 10:00:00,eur,-7.00,refund,re_unknown\n", nil)
	require.Equal(t, "Not closed: 1 unexplained", d.verdict(path))
	require.Zero(t, d.browser.Get(path).Find("form[action*='/add']").Length(), "what the provider has made is never owed")
}
