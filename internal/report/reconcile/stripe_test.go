package reconcile_test

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestARefundThatTheBankReturnedReopens(t *testing.T) {
	t.Parallel()
	d := open(t)
	refund := d.Send(d.refundOf("a"))
	require.NoError(t, d.Provider.SetRefundStatus(refund.Row().ProviderID, sandbox.RefundRequiresAction))
	d.Advance(time.Hour)

	path := d.reconcile("key\na:refund", nil)

	refund.Is(rules.InReview, rules.Pending)
	require.Equal(t, map[string][]string{"open": {"a:refund"}}, d.results(path))
	require.Len(t, d.Provider.Writes(), 1)
}

func TestTheReleasedRestOfACaptureIsNoDuplicate(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_a", Uncaptured: 3000})
	asked := d.refundOf("a")
	released := d.behindOurBack("a", "", 3000)
	require.NoError(t, d.Provider.SetRefundDetails(released, sandbox.RefundDetails{BalanceCategory: "partial_capture_reversal"}))

	d.Send(asked).Is(rules.Resolved, rules.Applied)
	d.Advance(time.Hour)

	require.Equal(t, map[string][]string{"resolved": {"a:refund"}}, d.results(d.reconcile("key\na:refund", nil)))
}

func (d desk) disconnect(account string) {
	d.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.Account == account {
			return sandbox.Disconnected(account)
		}
		return sandbox.Fault{}
	})
}

func TestOnlyAccountsWithWorkInThePeriodAreSwept(t *testing.T) {
	t.Parallel()
	d := open(t)
	sendAt := func(name string) {
		d.Provider.AddCharge(sandbox.Charge{ID: "ch_" + name, Account: "acct_" + name})
		refund := d.refundOf(name)
		refund.Account = "acct_" + name
		d.Send(refund).Is(rules.Resolved, rules.Applied)
		d.Advance(24 * time.Hour)
	}
	sendAt("gone")
	sendAt("well")
	d.disconnect("acct_gone")

	second := d.reconcile("key\nwell:refund", url.Values{"start": {"2026-12-02T00:00"}, "end": {"2026-12-03T00:00"}})
	require.True(t, d.isGreen(second), d.results(second))
	require.False(t, d.isGreen(d.reconcile("key\ngone:refund", nil)))
}

func TestADisconnectedAccountsRowsStopNoOtherRead(t *testing.T) {
	t.Parallel()
	d := open(t, apptest.Stripe("retry: {automatic: true}"))
	d.disconnect("acct_gone")
	list := "key,payment,account\n"
	for n := range 12 {
		list += fmt.Sprintf("gone%d,ch_gone%[1]d,acct_gone\n", n)
	}
	d.refundOf("last")
	d.Advance(time.Hour)

	path := d.reconcile(list+"last,ch_last,", nil)

	require.NotContains(t, d.row(path, "last").Text(), "check failed")
	require.Contains(t, d.row(path, "gone11").Text(), "does not have access to account")
	d.Send(d.refundOf("next")).Is(rules.Resolved, rules.Applied)
}
