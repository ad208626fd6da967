package inbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func stripeAs(name, settings string) apptest.Option {
	return apptest.OnlyConfig(`destinations: {` + name + `: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}", ` + settings + `}}`)
}

func (s shop) readsOf(work func()) int {
	before := len(s.Provider.Lookups())
	work()
	return len(s.Provider.Lookups()) - before
}

func TestASecondRefundUnderAnothersKeyHoldsASendOfItsAmount(t *testing.T) {
	s := openShop(t)
	s.answers("", s.post("send", s.order("anna:1", 1000)))
	s.byHandUnder("anna:1", 3000)

	require.Equal(t, http.StatusConflict, s.post("send", s.order("anna:2", 3000)).Status)

	s.Operation("anna:1").Is(rules.InReview, rules.Mismatch)
	s.Advance(time.Hour)
	s.paidOn("anna", 1000, 3000)
}

func TestUntilTheOtherHasRecordedItsRefundThatIsALookalike(t *testing.T) {
	s := openShop(t)
	s.answers("", s.post("send", s.order("anna:1", 1000)))
	s.byHandUnder("anna:1", 3000)
	s.Provider.FailNextLookups(sandbox.Fault{}, sandbox.Unavailable(), sandbox.Unavailable())

	s.sends("held_by_lookalike", "anna:2")

	s.Operation("anna:1").Is(rules.Resolved, rules.Applied)
	s.Advance(time.Hour)
	s.Operation("anna:1").Is(rules.InReview, rules.Mismatch)
	s.paidOn("anna", 1000, 3000)
}

func TestATwinWhoseRefundHasFailedReopensOnTheRead(t *testing.T) {
	for name, settings := range map[string]string{"unlimited": "", "one call at a time": "limits: {concurrency: 1}"} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t, stripeAs("stripe", settings))
			first := s.sends("", "anna:1", sameRequest)
			require.NoError(t, s.Provider.FailRefund(first.Row().ProviderID, "declined"))

			s.sends("", "anna:2", sameRequest)

			first.Is(rules.InReview, rules.NotApplied)
			s.Advance(time.Hour)
			s.heldFor(first, rules.SameRequest)
			s.paidOn("anna", 3000)
		})
	}
}

func TestARerunWhoseTwinFailedForADisputeWaitsForAPerson(t *testing.T) {
	s := openShop(t)
	first := s.sends("", "anna:1", sameRequest)
	rerun := s.sends("held_by_twin", "anna:2", sameRequest)
	require.NoError(t, s.Provider.FailRefund(first.Row().ProviderID, "charge_for_pending_refund_disputed"))

	s.As(s.Support).Do(first, rules.ActionCheck, nil)
	s.Advance(time.Hour)

	rerun.Is(rules.ReadyToRetry, rules.NotSent)
	require.Contains(t, s.As(s.Support).Open(rerun).Text("main"), "disputed the charge")
	require.Len(t, s.Provider.Writes(), 1)
}

func TestARefundUnderTheKeyOfWhatWasSetAsideReopensIt(t *testing.T) {
	s := openShop(t)
	s.post("send", s.order("declined:1", 3000, `"decision": {"eligible": false}`))
	s.Operation("declined:1").Is(rules.Declined, rules.NotSent)
	s.excludeAs(rules.Withdrawn, s.strands(sandbox.RateLimited(0), "excluded:1"))

	for _, payment := range []string{"declined", "excluded"} {
		s.byHandUnder(payment+":1", 3000)

		s.sends("held_by_twin", payment+":2")

		s.Operation(payment+":1").Is(rules.InReview, rules.Applied)
		s.paidOn(payment, 3000)
	}
}

func TestAReportedSuccessThatTheListConfirmsHoldsNothing(t *testing.T) {
	for _, route := range []string{"claim", "send"} {
		t.Run(route, func(t *testing.T) {
			s := openShop(t)
			claim := s.answers("", s.post("claim", s.order("anna:1", 1000)))
			made, err := json.Marshal(fmt.Sprintf(`{"id": %q, "object": "refund", "status": "succeeded", "amount": 1000, "charge": "ch_anna"}`, s.byHandUnder("anna:1", 1000)))
			require.NoError(t, err)
			attempts := fmt.Sprintf(`"attempts": [{"id": %q, "status": 200, "body": %s}]`, claim.Field("attempt_id"), made)
			s.answers("", s.post("report", s.order("anna:1", 1000, allCalls, attempts)))
			s.Operation("anna:1").Is(rules.Checking, rules.Unknown)

			s.answers("", s.post(route, s.order("anna:2", 1000)))

			s.Operation("anna:1").Is(rules.Resolved, rules.Applied)
			s.paidOn("anna", map[string][]int64{"claim": {1000}, "send": {1000, 1000}}[route]...)
		})
	}
}

func TestARerunIsHeldAlthoughItsOwnCheckSettlesTheLostRefund(t *testing.T) {
	s := openShop(t)
	lost := s.strands(sandbox.DropReply(), "anna:1")

	rerun := s.sends("held_by_unknown", "anna:2")
	s.Work()

	lost.Is(rules.Resolved, rules.Applied)
	s.Advance(time.Hour)
	s.heldFor(rerun, rules.ArrivedStuck)
	s.paidOn("anna", 3000)
}

func TestRefundsThatAreAsRecordedCostNoRead(t *testing.T) {
	s := openShop(t)
	s.Work()
	for index := range 3 {
		require.Equal(t, 2, s.readsOf(func() {
			s.sends("", fmt.Sprint("anna:", index))
			s.Work()
		}))
	}
	s.paidOn("anna", 3000, 3000, 3000)
}

func TestJobsCheckTheOthersThatASendDoesNotWaitFor(t *testing.T) {
	const failed = 7
	s := openShop(t)
	s.Work()
	for index := range failed {
		s.answers("", s.post("send", s.order(fmt.Sprint("anna:", index), 100)))
	}
	for _, refund := range s.Provider.Refunds() {
		require.NoError(t, s.Provider.FailRefund(refund.ID, "declined"))
	}

	require.Equal(t, 2+5, s.readsOf(func() { s.sends("", "anna:last") }))
	require.Equal(t, 2, s.readsOf(s.Work))

	for index := range failed {
		s.Operation(fmt.Sprint("anna:", index)).Is(rules.InReview, rules.NotApplied)
	}
	s.paidOn("anna", 3000)
}

func TestTheSameIsStaleOnceWhatWasShownHasFailed(t *testing.T) {
	s := openShop(t)
	made, original := s.byHand("hand", 3000), s.sends("", "twin:1", sameRequest)
	for _, held := range []struct {
		operation    apptest.Operation
		name, refund string
	}{
		{s.sends("held_by_lookalike", "hand:1"), made, made},
		{s.sends("held_by_twin", "twin:2", sameRequest), original.ID.String(), original.Row().ProviderID},
	} {
		form := held.operation.By(s.Support)
		require.NoError(t, s.Provider.FailRefund(held.refund, "declined"))

		_, err := s.Inbox.Link(t.Context(), form, held.name)

		require.ErrorAs(t, err, new(*inbox.StaleError))
		require.False(t, held.operation.Row().State.Closed())
	}
	s.Advance(time.Hour)
	s.paidOn("hand", 3000)
	s.paidOn("twin", 3000)
}

func TestTheSameCanBeSaidWhileTheProviderCannotBeRead(t *testing.T) {
	s := openShop(t)
	made, original := s.byHand("hand", 3000), s.sends("", "twin:1", sameRequest)
	linked, duplicate := s.sends("held_by_lookalike", "hand:1"), s.sends("held_by_twin", "twin:2", sameRequest)
	s.Provider.StartOutage(sandbox.Unavailable())

	s.must(s.Inbox.Link(t.Context(), linked.By(s.Support), made))
	s.must(s.Inbox.Link(t.Context(), duplicate.By(s.Support), original.ID.String()))

	linked.Is(rules.Resolved, rules.Applied)
	duplicate.Is(rules.Excluded, rules.NotSent)
	s.paidOn("hand", 3000)
	s.paidOn("twin", 3000)
}
