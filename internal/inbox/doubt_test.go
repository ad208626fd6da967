package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestAHeldRefundWaitsForAPersonWhenTheOtherIsCancelled(t *testing.T) {
	for code, pay := range map[string]func(shop) string{
		"held_by_lookalike": func(s shop) string { return s.byHand("anna", 3000) },
		"held_by_twin":      func(s shop) string { return s.sends("", "anna:1", sameRequest).Row().ProviderID },
	} {
		t.Run(code, func(t *testing.T) {
			s := openShop(t)
			other := pay(s)
			held := s.sends(code, "anna:2", sameRequest)
			require.NoError(t, s.Provider.SetRefundStatus(other, sandbox.RefundCanceled))

			s.Advance(13 * time.Hour)

			held.Is(rules.ReadyToRetry, rules.NotSent)
			require.Contains(t, s.As(s.Support).Open(held).Text("#doubt"), "was cancelled")
			s.paidOn("anna")

			s.As(s.Support).Do(held, rules.ActionRetry, nil)
			s.paidOn("anna", 3000)
		})
	}
}

func TestARefundThatIsAskedForAfterACancelGoesOutAtOnce(t *testing.T) {
	s := openShop(t)
	require.NoError(t, s.Provider.SetRefundStatus(s.byHand("anna", 3000), sandbox.RefundCanceled))

	s.sends("", "anna:1")

	s.paidOn("anna", 3000)
}

func (s shop) failsForDispute(payment string) {
	s.t.Helper()
	require.NoError(s.t, s.Provider.FailRefund(s.byHand(payment, 3000), "charge_for_pending_refund_disputed"))
}

func TestNoClaimIsGrantedAfterADisputeUntilAPersonDecides(t *testing.T) {
	s := openShop(t)
	s.failsForDispute("anna")

	refused := s.answers("unfinished", s.post("claim", s.order("anna:1", 3000)))

	require.Contains(t, refused.Field("detail"), "disputed the charge")
	s.Advance(time.Hour)
	s.Operation("anna:1").Is(rules.ReadyToRetry, rules.NotSent)
	s.As(s.Support).Do(s.Operation("anna:1"), rules.ActionRetry, nil)
	s.paidOn("anna", 3000)
}

func TestARetryWhoseOwnCheckMeetsADisputeSendsNothing(t *testing.T) {
	s := openShop(t)
	stuck := s.strands(sandbox.RateLimited(0), "anna:1")
	s.failsForDispute("anna")

	require.Contains(t, s.As(s.Support).Do(stuck, rules.ActionRetry, nil).Text("main"), "disputed the charge")
	s.paidOn("anna")

	s.As(s.Support).Do(stuck, rules.ActionRetry, nil)
	s.paidOn("anna", 3000)
}

func TestAReleaseDoesNotCoverADisputeThatComesLater(t *testing.T) {
	s := openShop(t, apptest.Stripe("retry: {automatic: true}"))
	s.failsForDispute("anna")
	stuck := s.sends("unfinished", "anna:1")
	s.Provider.FailNext(sandbox.RateLimited(time.Hour))
	s.As(s.Support).Do(stuck, rules.ActionRetry, nil)
	stuck.Is(rules.Queued, rules.NotApplied)

	s.failsForDispute("anna")
	s.Advance(3 * time.Hour)

	s.paidOn("anna")
	require.Contains(t, s.As(s.Support).Open(stuck).Text("#doubt"), "disputed the charge")
}

func TestOneAnswerSendsAHeldRefundWhoseDoubtWasShown(t *testing.T) {
	s := openShop(t)
	s.failsForDispute("anna")
	s.byHand("anna", 3000)
	held := s.sends("held_by_lookalike", "anna:1")
	approver := s.As(s.Approver)
	require.Contains(t, approver.Get(held.Proposal().Path()).Text("#doubt"), "disputed the charge")

	s.callSeparate(approver, held)

	s.paidOn("anna", 3000, 3000)
}
