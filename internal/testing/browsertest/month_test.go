package browsertest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// messyList is a help desk's export after a spreadsheet has been at it.
const messyList = "Refunds, December\r\n\r\n" +
	"Ticket;Customer;Charge;Refund amount;Currency;Created\r\n" +
	"t-39;Anna Müller;ch_39;30,00;EUR;2026-12-01 09:00\r\n" +
	"t-40;Bert Busch;ch_40;30,00;eur;2026-12-01 09:10\r\n" +
	"t-41;Cleo O’Brien; ch_41 ;42,00;EUR;2026-12-01 09:20\r\n" +
	"t-42;Dev Rao;ch_42;1.420,00;EUR;2026-12-01 09:30\r\n" +
	"t-43;Eve Ek;ch_43;12,50;EUR;2026-12-01 09:40\r\n" +
	"t-12;Finn Falk;ch_12;9,00;EUR;2026-11-12 09:50\r\n" +
	"Total;;;1.543,50;;\r\n"

func TestAnApproverClosesAMonthFromAMessyList(t *testing.T) {
	t.Parallel()
	app := apptest.New(t)
	browser := browsertest.New(t, app.URL)
	owed := map[string]int64{"39": 3000, "40": 3000, "41": 4200, "42": 14200, "43": 1250}
	for ticket := range owed {
		app.Provider.AddCharge(sandbox.Charge{ID: "ch_" + ticket, Amount: 200000})
	}
	// The workflow names no request for t-40, t-41 was refunded by hand, t-42 is wrong in the list, and t-43 was forgotten.
	for ticket, request := range map[string]string{"39": "t-39", "40": "", "42": "t-42"} {
		refund := apptest.Refund("t-"+ticket+":refund", owed[ticket])
		refund.Payload, refund.Request.ID = fmt.Appendf(nil, `{"charge":"ch_%s","amount":%d}`, ticket, owed[ticket]), request
		app.Send(refund)
	}
	_, err := app.Provider.RefundByHand("ch_41", 4200)
	require.NoError(t, err)
	app.Skip(time.Hour)
	become := func(user models.User, path string) {
		session := app.As(user).Cookies[0]
		browser.ForgetCookies()
		browser.Open("/login")
		browsertest.Evaluate[string](browser, fmt.Sprintf("document.cookie = %q", session.Name+"="+session.Value))
		browser.Open(path)
	}
	finish := func() (verdict string) {
		app.Work()
		browser.Open(browser.Path())
		return browser.Text("#reconciliation .callout h2")
	}
	say := func(name, action, reason string) {
		form := fmt.Sprintf("[data-name='%s'] details.%s ", name, action)
		browser.Click(form + "summary")
		browser.Type(form+"textarea", reason)
		browser.Follow(form + "button")
	}

	become(app.Approver, "/reconciliations")
	browser.Attach("[name=file]", "December.csv", messyList)
	browser.Follow(labelled("Upload"))
	browsertest.Evaluate[bool](browser, `(({start, end, time_zone}) => !!(start.value = "2026-12-01T00:00", end.value = "2027-01-01T00:00", time_zone.value = "UTC"))(
		document.querySelector("#reconcile").form)`)
	browser.Type("[name=provider]", "Stripe")
	browser.Follow("#reconcile")
	require.Equal(t, "Not closed: 6 unexplained", finish())
	require.Contains(t, browser.Text("#money-EUR"), "Asked in EUR €1,534.50 Paid €244.00")
	require.Contains(t, browser.Text("[data-name='t-40'] .lookalike"), "t-40:refund")
	browser.Screenshot("month-unexplained")

	say("t-40", "confirm", "The workflow adds :refund to the ticket.")
	say("t-41", "confirm", "Cleo was refunded on the phone.")
	say("t-42", "explain", "The ticket agrees 142.00. The list has a typo.")
	say("Total", "explain", "It is the sheet's sum.")
	browser.Follow("[data-name='t-43'] form[action*='/add'] button")
	require.Equal(t, "Not closed: 1 still open", browser.Text("#reconciliation .callout h2"))
	result := browser.Path()

	app.Advance(time.Hour)
	become(app.Approver, result)
	browser.Follow("[data-name='t-43'] a")
	browser.Follow(labelled("Check"))
	browser.Open(app.Operation("t-43").Path() + "/retry")
	browser.Follow("#confirm")
	become(app.Approver2, app.Operation("t-43").Proposal().Path())
	browser.Follow(labelled("Approve"))

	app.Skip(32 * 24 * time.Hour)
	become(app.Manager, result)
	browser.Follow("#again")
	require.Equal(t, "Closed: every request and every refund is accounted for", finish())
	require.Equal(t, "Asked in EUR €1,534.50 Paid €256.50 Explained €1,278.00 €1,278.00 not shown as paid Unexplained €0.00", browser.Text("#money-EUR"))
	browser.Screenshot("month-closed")
	for ticket, amount := range owed {
		refunds := app.Provider.RefundsOf("ch_" + ticket)
		require.Len(t, refunds, 1, ticket)
		require.Equal(t, amount, refunds[0].Amount, ticket)
	}
	require.Len(t, app.Provider.Refunds(), len(owed))
}
