package reconcile_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet/sheettest"
)

func TestAHeadingsZoneDecidesWhichMonthARowIsIn(t *testing.T) {
	t.Parallel()
	d := open(t)

	path := d.reconcile("key,Created (UTC)\noctober,2026-11-01 03:30\nnovember,2026-12-01 04:30",
		url.Values{"start": {"2026-11-01T00:00"}, "end": {"2026-12-01T00:00"}, "time_zone": {"America/New_York"}})

	require.Equal(t, []string{"october"}, d.results(path)["outside_period"])
}

func TestInStripesBalanceOnlyTheRefundsCount(t *testing.T) {
	t.Parallel()
	d := open(t)
	refund := d.Send(d.refundOf("t-1")).Row()

	path := d.reconcile("id,Type,Source,Amount,Fee,Net,Currency,operation_key (metadata)\n"+
		"txn_1,refund,"+refund.ProviderID+",-30.00,0.00,-30.00,eur,t-1:refund\n"+
		"txn_2,charge,ch_9,80.00,1.45,78.55,eur,\ntxn_3,payout,po_1,-36.05,0.00,-36.05,eur,", nil)

	require.Equal(t, map[string][]string{"resolved": {"t-1:refund"}, "skipped": {"ch_9", "po_1"}}, d.results(path))
	require.True(t, d.isGreen(path))
}

func TestAListIsAskedTheSameQuestionsAsAnImport(t *testing.T) {
	t.Parallel()
	d, texts := open(t), sheettest.Texts
	d.Send(d.refundOf("t-1"))
	for answer, list := range map[string]string{
		"encoding=windows-1252": "key;amount\r\nt-1:refund;30,00 \x80\r\n",
		"sheet=Refunds": sheettest.Workbook{Sheets: []sheettest.Sheet{
			{Name: "Other", Rows: [][]sheettest.Cell{texts("ticket", "payment", "amount"), texts("1", "ch_1", "1")}},
			{Name: "Refunds", Rows: [][]sheettest.Cell{texts("key", "amount"), texts("t-1:refund", "30")}},
		}}.File(t),
	} {
		values, err := url.ParseQuery(answer + "&key=1&amount=2")
		require.NoError(t, err)
		require.Equal(t, 1, d.start(list, nil).Find("#file-question").Length())

		require.Equal(t, map[string][]string{"resolved": {"t-1:refund"}}, d.results(d.again(d.reconcile(list, values))))
	}
}
