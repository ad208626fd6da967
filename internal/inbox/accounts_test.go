package inbox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

func (d desk) refundAt(account, name string) inbox.Submission {
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_" + name, Account: account})
	refund := refundOf(name, "ch_"+name)
	refund.Account = account
	return refund
}

// disconnect leaves the other accounts to the other fault.
func (d desk) disconnect(account string, other sandbox.Fault) {
	d.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.Account == account {
			return sandbox.Disconnected(account)
		}
		return other
	})
}

func TestADisconnectedAccountIsSuspendedAndProbedAlone(t *testing.T) {
	const stuck = 12
	d := open(t, automatic)
	d.disconnect("acct_gone", sandbox.Fault{})
	for n := range stuck {
		d.Send(d.refundAt("acct_gone", fmt.Sprint("gone", n))).Is(rules.Queued, rules.NotSent)
	}

	d.Send(d.refundAt("acct_well", "well")).Is(rules.Resolved, rules.Applied)
	d.must(d.Inbox.Send(t.Context(), d.Token.Token, d.refundAt("", "own"), true))
	d.Work()
	d.Operation("own").Is(rules.Resolved, rules.Applied)

	d.Advance(10 * time.Minute)
	before := len(d.Provider.Requests())
	d.Advance(10 * time.Minute)
	require.Len(t, d.Provider.Requests(), before+10*2, "a probe each minute, of the refunds and the payment")
	support := d.As(d.Support)
	require.Contains(t, support.Open(d.Operation("gone11")).Text("#plan"), "for the account acct_gone are suspended")
	require.Regexp(t, "Account suspended.*acct_gone", support.Get("/destinations/stripe").Text("main"))
	require.NotContains(t, support.Get("/").Body, "Automatic sends to Stripe are suspended")

	d.Provider.ChooseFaults(nil)
	d.Advance(10 * time.Minute)

	require.Equal(t, stuck+2, d.countIn(rules.Resolved))
	require.Len(t, d.Provider.Refunds(), stuck+2)
	require.Zero(t, d.count("SELECT count(*) FROM gates WHERE account <> ''"))
}

func TestADisconnectedAccountDoesNotProlongAnOutage(t *testing.T) {
	d := open(t, automatic)
	d.disconnect("acct_gone", sandbox.Unavailable())
	for n := range 30 {
		d.Send(d.refundAt("acct_gone", fmt.Sprint("gone", n)))
	}
	well := d.Send(d.refundAt("acct_well", "well"))
	d.Advance(time.Hour)
	require.Equal(t, 2, d.count("SELECT count(*) FROM gates WHERE held_at IS NOT NULL"))

	d.disconnect("acct_gone", sandbox.Fault{})
	d.Advance(time.Minute)

	require.Equal(t, 1, d.count("SELECT count(*) FROM gates WHERE held_at IS NOT NULL"))
	d.Advance(5 * time.Minute)
	well.Is(rules.Resolved, rules.Applied)
}
