package importer_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/intake/importer"
	"recovery-inbox/internal/platform/sheet"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// exports holds a file in each known layout, and what each of its rows stands for.
var exports = []struct {
	name, file string
	rows       []string
}{
	{
		"Stripe's balance export",
		`id,Type,Source,Amount,Fee,Net,Currency,Created (UTC),Available On (UTC),Description,Customer Facing Amount,Customer Facing Currency,operation_key (metadata),amount (metadata)
txn_1,refund,re_1,-30.00,0.00,-30.00,eur,2025-11-01 03:30,2025-11-01 03:30,REFUND FOR CHARGE,,,t-1:refund,7
txn_2,payment_refund,pyr_2,-41.20,0.00,-41.20,eur,2025-11-20 16:40,2025-11-20 16:40,REFUND FOR PAYMENT,-45.00,usd,,
txn_3,charge,ch_3,80.00,1.45,78.55,eur,2025-11-21 10:02,2025-11-26 00:00,Order 1077,80.00,eur,,
txn_4,payout,po_1,-36.05,0.00,-36.05,eur,2025-11-27 01:10,2025-11-28 00:00,STRIPE PAYOUT,,,,
txn_5,refund,re_5,-5.00,0.00,-5.00,eur,2025-11-27 02:00,2025-11-27 02:00,REFUND FOR CHARGE,,,,
txn_6,adjustment,re_5,5.00,0.00,5.00,eur,2025-11-29 02:00,2025-11-29 02:00,REFUND FAILURE,,,,`,
		[]string{"t-1:refund €30.00 2025-11-01 03:30", "pyr_2 $45.00 2025-11-20 16:40", `"charge", not a refund`, `"payout", not a refund`, "the refund failed", "not a refund"},
	},
	{
		"Stripe's itemized balance report",
		`balance_transaction_id,created,created_utc,currency,gross,fee,net,reporting_category,source_id,charge_id,payment_intent_id,refund_metadata[operation_key]
txn_1,2025-11-01 04:30:00,2025-11-01 03:30:00,jpy,-1500,0,-1500,refund,re_1,ch_1,pi_1,t-1:refund
txn_2,2025-11-02 04:30:00,2025-11-02 03:30:00,jpy,-700,0,-700,partial_capture_reversal,re_2,ch_2,pi_2,`,
		[]string{"t-1:refund ¥1,500 2025-11-01 03:30 ch_1", "not a refund"},
	},
	{
		"Stripe's payments export",
		`id,Created date (UTC),Amount,Amount Refunded,Currency,Captured,Converted Amount Refunded,Refunded date (UTC),Status,Destination,Customer Email
,2025-10-01 09:00:00,10.00,,eur,,,,canceled,,
ch_1,2025-10-01 12:00:00,"80,00","30,00",eur,true,"30,00",2025-11-03 12:00:00,Paid,acct_1,anna@example.com
ch_2,2025-10-02 12:00:00,"25,00","0,00",eur,true,"0,00",,Paid,,
ch_3,2025-10-03 12:00:00,"25,00","25,00",eur,false,"25,00",2025-11-04 12:00:00,canceled,,`,
		[]string{"nothing of this payment was refunded", "ch_1 €30.00 2025-11-03 12:00 ch_1", "nothing of this payment was refunded", "before it was captured"},
	},
	{
		"Stripe's refunds export",
		`id,Amount,Currency,Created (UTC),Charge ID,PaymentIntent ID,Reason,Status
re_1,30.00,eur,2025-11-03 12:00,ch_1,pi_1,duplicate,pending
re_2,30.00,eur,2025-11-04 12:00,ch_2,pi_2,,failed`,
		[]string{"re_1 €30.00 2025-11-03 12:00 ch_1", `its status is "failed"`},
	},
	{
		"PayPal's activity download",
		`"Date","Time","TimeZone","Name","Type","Status","Currency","Gross","Fee","Net","To Email Address","Transaction ID","Reference Txn ID"
"11/01/2025","23:30:00","PDT","Anna","Payment Refund","Completed","USD","-1,020.00","0.59","-1,019.41","anna@example.com","1EF3","8AB1"
"11/20/2025","09:00:00","PST","Ben","Express Checkout Payment","Completed","USD","45.50","-1.62","43.88","","9CD2",""
"11/21/2025","09:00:00","PST","A shop","Payment Refund","Completed","USD","8.00","0.00","8.00","","2GH4","7XY1"
"11/22/2025","09:00:00","PST","Cleo","Payment Refund","Denied","USD","-8.00","0.00","-8.00","","3IJ5","6XY1"`,
		[]string{"1EF3 $1,020.00 2025-11-02 06:30 8AB1", "not a refund", "the money came in", `its status is "Denied"`},
	},
	{
		"Zendesk's ticket export",
		`Summation column,Id,Requester,Requester id,Requester email,Assignee,Subject,Status,Created at,Charge ID [txt],Refund amount [dec]
1,1042,Anna Müller,360001,anna@example.com,Someone Else,Refund please,Solved,2025-11-03 09:30,ch_1,30.0
1,1043,Ben,360002,ben@example.com,-,Where is my parcel,Open,2025-11-03 10:30,-,-`,
		[]string{"1042 €30.00 2025-11-03 14:30 ch_1", "names no payment and no amount"},
	},
}

func TestAKnownExportNeedsNoChoiceOfColumns(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	for _, export := range exports {
		settings := importer.Settings{Destination: "stripe", Currency: "EUR", Zone: "America/New_York"}
		if strings.HasPrefix(export.name, "PayPal") {
			settings.Destination = ""
		}
		rows := foresee(t, app, export.file, settings)

		require.Len(t, rows, len(export.rows), export.name)
		for index, row := range rows {
			require.Empty(t, row.Problem+row.Doubt, export.name)
			at := rules.Latest(row.Request.ReceivedAt, row.Attempt.StartedAt).Format("2006-01-02 15:04")
			if row.Added {
				require.Equal(t, export.rows[index], strings.TrimSpace(strings.Join([]string{row.Key, row.Money, at, row.Payment}, " ")), export.name)
				require.Equal(t, !strings.HasPrefix(export.name, "Zendesk"), row.AlreadyMade)
			} else {
				require.Contains(t, row.Skipped, export.rows[index], export.name)
			}
		}
	}
}

func TestAListReadsAKnownExportAsAnImportDoes(t *testing.T) {
	t.Parallel()
	settings, err := config.Parse([]byte("destinations: {stripe: {kind: stripe, url: 'http://127.0.0.1:9', api_key: sk_test_1}, "+
		"other: {kind: http, url: 'http://127.0.0.1:9', provider_id: id}}"), nil)
	require.NoError(t, err)
	for _, export := range exports {
		table, err := importer.OpenList(strings.NewReader(export.file), int64(len(export.file)), sheet.Choice{})
		require.NoError(t, err)
		require.Equal(t, export.name, importer.ExportName(table))
		columns, doubts := importer.Guess(importer.ListFields, table, nil)
		require.Empty(t, doubts)
		choices := importer.Settings{Columns: columns, Destination: "stripe", Currency: "EUR", Zone: "America/New_York"}
		if strings.HasPrefix(export.name, "PayPal") {
			_, err := importer.NewList(table, choices, settings, time.Now())
			require.ErrorContains(t, err, `"stripe" is Stripe, but the file has the columns of PayPal's activity download`)
			choices.Destination = "other"
		}
		list, err := importer.NewList(table, choices, settings, time.Now())
		require.NoError(t, err)
		for item, err := range list.After(0) {
			require.NoError(t, err)
			require.Empty(t, item.Problem, export.name)
			if want := export.rows[item.Line-2]; item.Skipped != "" {
				require.Contains(t, item.Skipped, want)
			} else {
				require.Regexp(t, "^"+item.Key+item.Request.ID+" .* "+item.Request.ReceivedAt.Format("2006-01-02 15:04"), want)
				require.Positive(t, *item.Amount)
			}
		}
	}
}

func TestABacklogWithAnExportsHeadingsIsNotTakenForOne(t *testing.T) {
	t.Parallel()
	rows := foresee(t, apptest.New(t), "id,key,charge,amount,currency,status\n1,a,ch_1,30.00,EUR,failed", importer.Settings{Destination: "stripe"})
	require.True(t, rows[0].Added && !rows[0].AlreadyMade)
}

func TestAnotherProvidersRefundsAreNotTakenForStripesExport(t *testing.T) {
	t.Parallel()
	const file = "id,Amount,Currency,Payment ID\nre_4qqhO89gsT,30.00,EUR,tr_WDqYK6vllg"
	table, err := importer.Open(strings.NewReader(file), int64(len(file)), sheet.Choice{})
	require.NoError(t, err)
	require.Empty(t, importer.ExportName(table))
}

func TestAnAccountIsAskedForOnlyWhereAProviderHasThem(t *testing.T) {
	t.Parallel()
	for kind, hasAccounts := range map[string]bool{"stripe, api_key: sk_test_1": true, "http, provider_id: id": false} {
		settings, err := config.Parse([]byte("destinations: {pay: {url: 'http://127.0.0.1:9', kind: "+kind+"}}"), nil)
		require.NoError(t, err)
		offered := importer.Offered(importer.Fields, settings)
		require.Equal(t, hasAccounts, slices.ContainsFunc(offered, func(field sheet.Field) bool { return field.Name == "account" }), kind)
	}
}

func TestARefundFromTheProvidersExportIsNeverSent(t *testing.T) {
	t.Parallel()
	app := apptest.New(t, apptest.Stripe(`approval_above: {EUR: "100.00"}`))
	app.SendRefund("first part", 1000)
	app.SendRefund("second part", 2000)
	support, approver := app.As(app.Support), app.As(app.Approver)
	// Neither part resembles their sum, so nothing else would hold it.
	page := preview(t, app, support, "id,Amount,Amount Refunded,Currency\nch_1,80.00,30.00,eur\nch_2,80.00,0.00,eur", nil)
	require.Contains(t, page.Text("#import-export"), "never sent")
	require.Contains(t, page.Text("#import-skipped"), "nothing of this payment was refunded")
	start(support, page)
	app.Advance(time.Hour)
	sum := app.Operation("ch_1")

	approver.Do(sum, rules.ActionCheck, nil)
	require.Equal(t, http.StatusConflict, approver.Do(sum, rules.ActionRetry, nil).Status)
	app.Advance(48 * time.Hour)

	require.Equal(t, rules.WasExported, sum.SeenBy(app.Approver).Verdict.Actions[rules.ActionRetry].Obstacle)
	require.Contains(t, app.As(app.Support).Open(sum).Headline(), "own export shows this refund")
	require.Len(t, app.Provider.Refunds(), 2)
}

func TestAnAssigneeIsAUsersNameOrAddress(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	rows := run(t, app, inbox.Import{ID: models.NewID()}, "Key,Assignee\na,"+app.Support.Name+"\nb,A Stranger\nc,stranger@example.com")

	require.Equal(t, app.Support.ID, *app.Operation("a").Row().OwnerID)
	require.True(t, rows[1].Added)
	require.Contains(t, rows[1].Doubt, `"A Stranger" is not the name of one user`)
	require.Contains(t, rows[2].Problem, `(column "Assignee")`)
}

func TestWhatAHeadingSaysOutranksTheDefaults(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	defaults := importer.Settings{Destination: "stripe", Currency: "EUR", Zone: "America/New_York", DateOrder: sheet.DayFirst}

	row := foresee(t, app, "key,payment,Amount (USD),Created (UTC),Failed date,Failed time\na,ch_1,30,2025-11-01 03:30,03/11/2025,09:30", defaults)[0]

	require.Equal(t, []string{"$30.00", "2025-11-01 03:30:00", "2025-11-03 14:30:00"},
		[]string{row.Money, row.Request.ReceivedAt.Format(time.DateTime), row.Attempt.StartedAt.Format(time.DateTime)})
	row = foresee(t, app, "key,Time zone,customer,Created\na,Eastern Time,Anna,2025-11-03 09:30", defaults)[0]
	require.Equal(t, "2025-11-03 14:30:00", row.Request.ReceivedAt.Format(time.DateTime), "that zone is the customer's")
	page := preview(t, app, app.As(app.Support), "key,payment,Amount (cents)\na,ch_1,3000", url.Values{"amount": {"3"}})
	require.Contains(t, page.Text(".error-summary"), "as a customer would read it")
}

func TestStripesExportIsNoFileForAnotherProvider(t *testing.T) {
	t.Parallel()
	const file = "id,Amount,Currency\nre_1,30.00,eur"
	table, err := importer.Open(strings.NewReader(file), int64(len(file)), sheet.Choice{})
	require.NoError(t, err)
	for _, api := range []sandbox.API{sandbox.PayPal, sandbox.Adyen, sandbox.Mollie, sandbox.Square, sandbox.Shopify} {
		settings, err := config.Parse([]byte("destinations: {shop: {"+sandbox.NewSpeaking(api, time.Now).Settings("http://127.0.0.1:9")+"}}"), nil)
		require.NoError(t, err)

		_, err = importer.NewList(table, importer.Settings{Destination: "shop"}, settings, time.Now())

		require.ErrorContains(t, err, "the file has the columns of Stripe's refunds export", api)
	}
}
