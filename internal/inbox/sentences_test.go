package inbox_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/internal/wording"
)

func (s shop) told(operation apptest.Operation) wording.Explanation {
	return operation.SeenBy(s.Support).Explanation()
}

func TestACallerIsToldWhyNothingWasSent(t *testing.T) {
	s := openShop(t)
	for body, why := range map[string]string{
		s.order("dollars:1", 3000, `"currency": "USD"`):                                                      "The request says USD, but the payment is in EUR.",
		`{"key": "nowhere:1", "destination": "stripe", "payload": {"charge": "ch_nowhere", "amount": 3000}}`: "Stripe does not know this payment.",
	} {
		require.Contains(t, s.post("send", body).Field("operation.message"), why)
	}
	require.Empty(t, s.Provider.Writes())
}

func TestWhatWasSettledAnotherWayIsSaidToBe(t *testing.T) {
	s := openShop(t)
	settled, withdrawn := s.strands(sandbox.RateLimited(0), "settled:1"), s.strands(sandbox.RateLimited(0), "withdrawn:1")
	s.excludeAs(rules.SettledAnotherWay, settled)
	s.excludeAs(rules.Withdrawn, withdrawn)

	require.Equal(t, "According to our records, your request for €30.00 was settled another way.", settled.SeenBy(s.Support).ForCustomer().String())
	require.Contains(t, s.told(settled).ForCaller, "on our records as settled another way")
	require.Equal(t, "We did not issue this refund of €30.00.", withdrawn.SeenBy(s.Support).ForCustomer().String())
}

func TestTheSeparateButtonPromisesOnlyWhatFollows(t *testing.T) {
	s := openShop(t, apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	s.byHand("sent", 3000)
	s.byHand("imported", 3000)
	approver := s.As(s.Approver)

	sent := s.sends("held_by_lookalike", "sent:1")
	require.Equal(t, "Separate: send the €30.00 refund once it is approved", approver.Get(sent.Path()+"/link").Text("#separate"))
	s.callSeparate(approver, sent)
	sent.Is(rules.AwaitingApproval, rules.NotSent)

	imported := s.imports("imported:1")
	s.check(imported)
	require.Equal(t, "Separate: end the hold, and send nothing yet", approver.Get(imported.Path()+"/link").Text("#separate"))
	s.callSeparate(approver, imported)
	s.heldFor(imported)
	require.Empty(t, s.Provider.Writes())
}
