package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

const ownerTold = "SELECT count(*) FROM notices WHERE kind = 'needs_person' AND owner_id IS NOT NULL"

func (d desk) ownedRefund(fault sandbox.Fault) apptest.Operation {
	d.Provider.FailNext(fault)
	refund := apptest.Refund("k", 3000)
	refund.Owner = d.Support.Email
	return d.Send(refund)
}

func TestARefundThatWaitsForTheCustomerGoesToItsOwner(t *testing.T) {
	d := open(t, automatic)
	refund := d.ownedRefund(sandbox.RequireAction())

	refund.Is(rules.InReview, rules.Pending)
	require.Equal(t, 1, d.count(ownerTold))
	page := d.As(d.Support).Open(refund)
	require.Equal(t, "The customer must give Stripe their bank details by 15 January 2027, 10:00 UTC", page.Headline())
	require.Regexp(t, "waiting for your bank details.*by 15 January 2027", page.Text("#for-customer"))
	require.Contains(t, d.As(d.Support).Get("/").Text("main"), "Needs the customer's bank details")
	shown := d.Token.Get("/api/v1/operations/" + refund.ID.String())
	require.Equal(t, []any{"bank_details", "2027-01-15T10:00:00Z"}, []any{shown.Field("waits_for"), shown.Field("waits_until")})

	require.NoError(t, d.Provider.SetRefundStatus(refund.Row().ProviderID, sandbox.RefundSucceeded))
	d.Advance(time.Hour)

	refund.Is(rules.Resolved, rules.Applied)
	d.paid(3000)
}

func TestARefundThatWaitsForTheBalanceGoesToItsOwner(t *testing.T) {
	d := open(t, automatic)
	refund := d.ownedRefund(sandbox.StayPending())
	pendingFor := func(reason string) {
		require.NoError(t, d.Provider.SetRefundDetails(refund.Row().ProviderID, sandbox.RefundDetails{PendingReason: reason}))
		d.Advance(6 * time.Hour)
	}
	pendingFor("processing")
	refund.Is(rules.Checking, rules.Pending)
	require.Zero(t, d.count(ownerTold))

	pendingFor("insufficient_funds")

	refund.Is(rules.InReview, rules.Pending)
	require.Equal(t, 1, d.count(ownerTold))
	page := d.As(d.Support).Open(refund)
	require.Contains(t, page.Headline(), "Your balance at Stripe is too low")
	require.NotContains(t, page.Text("#for-customer"), "balance")

	pendingFor("processing")
	refund.Is(rules.Checking, rules.Pending)
}
