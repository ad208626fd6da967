package inbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

func TestARefundOfADisputedPaymentIsNeitherRepairedNorSentAgain(t *testing.T) {
	d := open(t, automatic)
	d.Provider.AddCharge(sandbox.Charge{ID: "ch_disputed", Disputed: true})
	refund := d.Send(refundOf("k", "ch_disputed"))
	d.must(d.retry(refund))
	d.Advance(week)

	refund.Is(rules.InReview, rules.NotApplied)
	seen := refund.SeenBy(d.Approver)
	require.Equal(t, rules.ActionExclude, seen.Verdict.Suggested)
	require.Equal(t, rules.InDispute, seen.Verdict.Actions[rules.ActionRevise].Obstacle)
	require.Equal(t, rules.InDispute, seen.Verdict.Claim.Obstacle)
	require.Equal(t, rules.InDispute, d.refusal(d.retry(refund)).Obstacle)
	require.Contains(t, seen.Explanation().ForCaller, "could pay twice")
	require.Regexp(t, "the payment is disputed.*charged back.*could pay twice", d.As(d.Support).Open(refund).Text("#verdict"))
	require.Len(t, d.Provider.Writes(), 1)
}
