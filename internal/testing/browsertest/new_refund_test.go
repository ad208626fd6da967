package browsertest_test

import (
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/trial/sandbox"
)

func askingForARefund(v visit) {
	for _, scripts := range []bool{false, true} {
		charge := v.site.Provider.AddCharge(sandbox.Charge{Amount: 12000})
		v.signInByKeyboard("Support", "/refunds/new", scripts)
		v.TabTo("Payment")
		v.Press("https://dashboard.stripe.com/test/payments/" + charge.PaymentIntent)
		v.Enter()
		require.Equal(v.t, "€120.00 left", v.Text("#payment-left"))

		v.TabTo("Amount")
		v.Press("49,90")
		v.TabTo("Reason")
		v.Press("Late delivery")
		v.TabTo("I already tried")
		v.Press(" ")
		v.TabTo("When did you try?")
		require.Equal(v.t, "Log it", v.Text("#new-refund button"))
		v.Click("[name=tried]")
		require.Equal(v.t, "Send the refund", v.Text("#new-refund button"))
		v.Activate("Send the refund")

		require.Equal(v.t, "€70.10 left", v.Text("#payment-left"))
		refunds := v.site.Provider.RefundsOf(charge.ID)
		require.Len(v.t, refunds, 1)
		require.EqualValues(v.t, 4990, refunds[0].Amount)
	}
}

func (a auditor) newRefundPages() {
	a.page("new-refund", "/refunds/new")
	a.page("new-refund-which-provider", "/refunds/new?payment=ABCDEFGH12345678")
	a.page("new-refund-unreadable", "/refunds/new?payment=ABCDEFGH12345678&provider=adyen")
	a.Open("/refunds/new?payment=ch_sample1049")
	a.Click("[name=tried]")
	a.formError("new-refund-form", "#new-refund button")
}
