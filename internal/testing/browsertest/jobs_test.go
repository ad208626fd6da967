package browsertest_test

import (
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/testing/browsertest"
	"recovery-inbox/internal/trial/sandbox"
	reportview "recovery-inbox/views/report"
)

// Each job is done twice, without scripts and with them, and never with the mouse.

func (v visit) signInByKeyboard(role, path string, scripts bool) {
	v.t.Helper()
	v.ForgetCookies()
	v.JavaScript(scripts)
	v.Open(path)
	v.Activate(role)
	require.Equal(v.t, scripts, browsertest.Evaluate[bool](v.Browser, `document.cookie.includes("zone=")`), "whether the script ran")
}

func (v visit) findByKeyboard(customer, title string) {
	v.t.Helper()
	v.TabTo("Search")
	v.Press(customer + " " + title)
	v.Enter()
	v.Activate(v.Text(rowTitled(title)))
}

func tellingACaller(v visit) {
	for _, call := range []struct {
		scripts                       bool
		customer, title, charge, told string
		refunds                       int
	}{
		{false, "harbour", "Refund of annual renewal", "ch_sample1042", "Your refund of €30.00 was issued on", 1},
		{true, "studio", "Refund of unused seats", "ch_sample1039", "has not been issued so far", 0},
	} {
		v.signInByKeyboard("Support", "/", call.scripts)
		v.findByKeyboard(call.customer, call.title)
		require.Contains(v.t, v.Text("#for-customer"), "We are confirming whether")

		v.Activate("Check provider")

		require.Contains(v.t, v.Text("#for-customer"), call.told)
		require.Len(v.t, v.site.Provider.RefundsOf(call.charge), call.refunds)
	}
}

func approvingFromALink(v visit) {
	v.signInByKeyboard("Support", v.operation("request-1056:refund"), false)
	v.Activate("Compensate")
	v.TabTo("Cancel the refund")
	v.Press(" ")
	v.TabTo("Reason")
	v.Press("Store credit instead.")
	v.Activate("Ask an approver")

	v.Phone()
	for _, asked := range []struct {
		scripts             bool
		key, charge, amount string
	}{
		{false, "request-1056:refund", "ch_sample1056", "¥9,800"},
		{true, "request-1052:refund", "ch_sample1052", "¥33,000"},
	} {
		v.Open(v.operation(asked.key))
		link := browsertest.Evaluate[string](v.Browser, `document.querySelector("#proposals a").pathname`)
		v.signInByKeyboard("Approver", link, asked.scripts)
		require.Contains(v.t, v.Text(".page-header"), asked.amount)
		require.Equal(v.t, sandbox.RefundRequiresAction, v.site.Provider.RefundsOf(asked.charge)[0].Status)

		v.Activate("Approve: Cancel the refund")

		require.Contains(v.t, v.Text("#flash"), "Approved, and done. The refund was cancelled.")
		refunds := v.site.Provider.RefundsOf(asked.charge)
		require.Len(v.t, refunds, 1)
		require.Equal(v.t, sandbox.RefundCanceled, refunds[0].Status)
	}

	v.Open("/reports/resolution")
	v.Follow(`//*[@id="by-ending"]//tr[contains(., "Undone")]//a`)
	require.Regexp(v.t, "Example Design KK Refund of a store payment .* ¥9,800 Undone", v.Text("main table"))
}

func closingAMonth(v visit) {
	for _, scripts := range []bool{false, true} {
		v.signInByKeyboard("Approver", "/", scripts)
		v.Activate("Reports")
		v.Activate("Reconciliation")
		v.TabTo("download the sample")
		v.TabTo("File")
		v.Attach("[name=file]", "requests.csv", v.get(reportview.SampleRequestsPath))
		v.Activate("Upload")
		// The header has a link that starts the same way.
		v.TabTo("Time zone")
		v.TabTo("Provider")
		v.Press("Stripe")
		v.Activate("Reconcile")
		for !scripts && !v.Has("#money") {
			v.Activate("Refresh")
		}
		refund := v.site.Provider.RefundsOf("ch_sample990")[0].ID
		require.Contains(v.t, v.Text(".lookalike"), refund)
		v.TabTo("It is the same")
		v.Press(" ")
		v.TabTo("How do you know")
		v.Press("The ticket names it.")
		v.Activate("Confirm as the same")

		require.False(v.t, v.Has("#count-unexplained"))
		v.Activate("Reconciliations")
		v.Activate("Decisions")
		require.Contains(v.t, v.Text("#decisions"), refund)
		v.Activate("Undo")
		require.Len(v.t, v.site.Provider.RefundsOf("ch_sample990"), 1)
	}
}
