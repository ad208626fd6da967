package inbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func askedAt(at time.Time) string {
	return fmt.Sprintf(`"request": {"received_at": %q}`, at.Format(time.RFC3339))
}

func step(execution, name string) string {
	return fmt.Sprintf(`"workflow": {"name": "refunds", "execution_id": %q, "step": %q}`, execution, name)
}

func TestALookalikeHoldsIfItMayBeThisRequest(t *testing.T) {
	s := openShop(t)
	for payment, amount := range map[string]int64{"equal": 3000, "claimed": 3000, "old": 500, "open": 500, "reported": 500} {
		s.byHand(payment, amount)
	}
	s.byHandUnder("foreign:unknown-here", 3000)
	require.NoError(t, s.Provider.FailRefund(s.byHand("failed", 3000), "declined"))
	s.Skip(time.Second)
	s.byHand("recent", 500)
	asked := s.Now().Add(week - time.Hour)
	s.Skip(week - time.Hour)
	s.byHand("since", 500)
	s.Skip(time.Hour)
	s.byHand("before", 500)

	held := s.answers("held_by_lookalike", s.post("send", s.order("equal:1", 3000)))
	require.Equal(t, "lookalike", held.Field("operation.held_by"))
	require.Contains(t, held.Field("detail"), s.Operation("equal:1").Path())
	s.answers("held_by_lookalike", s.post("send", s.order("equal:1", 3000)))
	s.answers("held_by_lookalike", s.post("claim", s.order("claimed:1", 3000)))
	s.heldFor(s.sends("held_by_lookalike", "foreign:1"), rules.SameAmount)
	s.heldFor(s.sends("held_by_lookalike", "since:1", askedAt(asked)), rules.MadeSinceAsked)
	s.heldFor(s.sends("held_by_lookalike", "recent:1"), rules.MadeSinceAsked)
	s.answers("", s.post("report", s.order("reported:1", 3000, allCalls, `"attempts": [{"status": 429, "started_at": "2026-12-08T09:00:00Z"}]`)))
	require.Equal(t, rules.HasLookalike, s.refusal(s.retry(s.Operation("reported:1"))).Obstacle, "seven days before its first attempt")
	require.Empty(t, s.Provider.Writes())

	s.sends("", "failed:1")
	require.Contains(t, s.As(s.Support).Open(s.sends("", "old:1")).Text("#payment"), "€5.00")
	s.Skip(time.Second)
	s.sends("", "before:1", askedAt(s.Now()))

	s.Provider.DropNextRequest()
	lost := s.sends("held_by_lookalike", "open:1")
	require.Equal(t, rules.HasLookalike, s.refusal(s.retry(lost)).Obstacle)
	s.heldFor(lost, rules.AttemptOpen)
	s.paidOn("open", 500)
}

func TestOrdinaryRefundsAreNotHeld(t *testing.T) {
	s := openShop(t)
	for n, amount := range []int64{1000, 1000, 2500, 1000} {
		fields := fmt.Sprintf(`"request": {"id": "request-%d"}`, n)
		s.answers("", s.post("send", s.order(fmt.Sprint("items:", n), amount, fields, step(fmt.Sprint(n), "refund"))))
	}
	s.paidOn("items", 1000, 1000, 2500, 1000)

	s.sends("", "parts:1", sameRequest)
	s.answers("", s.post("send", s.order("parts:2", 500, sameRequest)))
	s.sends("", "other:1", sameRequest)

	s.strands(sandbox.StayPending(), "pending:1")
	s.sends("", "pending:2")

	s.excludeAs(rules.Withdrawn, s.strands(sandbox.RateLimited(0), "withdrawn:1", sameRequest))
	s.sends("", "withdrawn:2", sameRequest)
	s.sends("closed", "declined:1", sameRequest, `"decision": {"eligible": false}`)
	s.sends("", "declined:2", sameRequest)

	require.Equal(t, 3, s.together("send", s.order("burst:1", 3000), s.order("burst:2", 3000), s.order("burst:3", 3000)))
	s.paidOn("burst", 3000, 3000, 3000)

	first, second := s.sends("", "equal:1"), s.sends("", "equal:2")
	for _, twin := range []apptest.Operation{first, second} {
		require.Contains(t, s.As(s.Support).Open(twin).Text("#payment"), "Same amount as this one")
	}
	require.Zero(t, s.countIn(rules.InReview))
}

func TestARerunUnderANewKeyIsHeldByItsTwin(t *testing.T) {
	s := openShop(t, apptest.Stripe(`approval_above: {EUR: "20.00"}`))
	s.sends("unfinished", "proposed:1", sameRequest).Is(rules.AwaitingApproval, rules.NotSent)
	s.sends("held_by_twin", "proposed:2", sameRequest)
	s.Restart(apptest.Stripe("approval_above: null"))

	s.sends("", "paid:1", sameRequest)
	s.heldFor(s.sends("held_by_twin", "paid:2", sameRequest), rules.SameRequest)
	s.answers("held_by_twin", s.post("claim", s.order("paid:3", 3000, sameRequest)))
	s.answers("", s.post("send", s.order("paid:4", 3000, sameRequest), "Prefer: respond-async"))
	s.answers("", s.post("report", s.order("paid:5", 3000, sameRequest, allCalls, `"attempts": [{"status": 429}]`)))
	s.answers("held_by_twin", s.post("send", strings.Replace(s.order("paid:6", 3000, sameRequest),
		`"charge": "ch_paid"`, `"payment_intent": "`+s.Provider.Refunds()[0].PaymentIntent+`"`, 1)))

	s.strands(sandbox.StayPending(), "pending:1", sameRequest)
	s.sends("held_by_twin", "pending:2", sameRequest)

	s.excludeAs(rules.SettledAnotherWay, s.strands(sandbox.RateLimited(0), "transfer:1", sameRequest))
	s.sends("held_by_twin", "transfer:2", sameRequest)

	s.sends("", "step:1", sameRequest, step("7", "refund"))
	s.sends("held_by_twin", "step:2", sameRequest, step("7", "refund"))
	s.sends("held_by_twin", "step:3", sameRequest, step("8", "goodwill"))

	s.Advance(week)
	s.heldFor(s.Operation("paid:4"), rules.SameRequest)
	s.heldFor(s.Operation("paid:5"), rules.SameRequest)
	s.paidOn("paid", 3000)
	s.paidOn("pending", 3000)
	s.paidOn("step", 3000)
	s.paidOn("transfer")
	s.paidOn("proposed")
}

func TestOfRerunsThatArriveTogetherOneIsSent(t *testing.T) {
	s := openShop(t)
	reruns := func(payment string) (bodies []string) {
		for n := range 8 {
			bodies = append(bodies, s.order(fmt.Sprint(payment, ":", n), 1000, sameRequest))
		}
		return bodies
	}
	require.Equal(t, 1, s.together("send", reruns("sent")...))
	for _, body := range reruns("later") {
		s.answers("", s.post("send", body, "Prefer: respond-async"))
	}
	require.Equal(t, 1, s.together("claim", reruns("claimed")...))
	s.Advance(time.Minute)

	s.paidOn("sent", 1000)
	s.paidOn("later", 1000)
	require.Len(t, s.Provider.Writes(), 2)
}

func TestATwinThatArrivedWhileTheOtherWasStuckIsHeld(t *testing.T) {
	s := openShop(t)
	lost := s.strands(sandbox.DropReply(), "lost:1")
	rerun := s.sends("held_by_unknown", "lost:2")
	s.answers("", s.post("send", s.order("lost:3", 500)))

	refused := s.strands(sandbox.RateLimited(0), "refused:1")
	s.sends("", "refused:2")
	s.Advance(time.Hour)

	lost.Is(rules.Resolved, rules.Applied)
	s.heldFor(rerun, rules.ArrivedStuck)
	s.paidOn("lost", 3000, 500)
	s.heldFor(refused, rules.ArrivedStuck)
	s.paidOn("refused", 3000)
}

func TestWhoArrivedWhileWhoWasStuckDoesNotRestOnTheReplicasClocks(t *testing.T) {
	s := openShop(t)
	lost := s.strands(sandbox.DropReply(), "lost:1")
	s.Skip(-time.Second)
	rerun := s.sends("held_by_unknown", "lost:2")
	s.Advance(time.Hour)

	lost.Is(rules.Resolved, rules.Applied)
	s.heldFor(rerun, rules.ArrivedStuck)
	s.paidOn("lost", 3000)
}

func TestAutomaticRetriesPayARerunOnce(t *testing.T) {
	s := openShop(t, apptest.Stripe("retry: {automatic: true}"))
	for payment, fault := range map[string]sandbox.Fault{"reply": sandbox.DropReply(), "request": sandbox.DropRequest(), "busy": sandbox.RateLimited(0)} {
		s.strands(fault, payment+":1")
		s.post("send", s.order(payment+":2", 3000))
	}
	s.strands(sandbox.RateLimited(0), "hand:1")
	s.byHand("hand", 3000)

	s.Advance(keyExpired)

	for _, payment := range []string{"reply", "request", "busy", "hand"} {
		s.paidOn(payment, 3000)
	}
}

func TestAWorkflowCanShowThatItMeansBoth(t *testing.T) {
	s := openShop(t)
	const separate = `"separate": true`
	for payment, pair := range map[string][2]string{
		"steps":   {step("7", "refund"), step("7", "goodwill")},
		"after":   {step("7", ""), `"after": ["after:1"]`},
		"first":   {separate, step("7", "")},
		"second":  {step("7", ""), separate},
		"nothing": {step("7", "refund"), step("7", "")},
	} {
		s.sends("", payment+":1", sameRequest, pair[0])
		s.post("send", s.order(payment+":2", 3000, sameRequest, pair[1]))
		if payment == "nothing" {
			s.paidOn(payment, 3000)
		} else {
			s.paidOn(payment, 3000, 3000)
		}
	}

	refused := s.strands(sandbox.RateLimited(0), "stuck:1")
	s.sends("", "stuck:2", separate)
	s.must(s.retry(refused))
	s.paidOn("stuck", 3000, 3000)
	s.answers("", s.post("claim", s.order("nothing:3", 3000, sameRequest, separate)))

	s.byHand("hand", 3000)
	s.sends("held_by_lookalike", "hand:1", separate)
	s.strands(sandbox.DropRequest(), "unknown:1")
	s.sends("held_by_unknown", "unknown:2", separate)

	s.Restart(apptest.Stripe("twins: hold"))
	s.sends("", "strict:1")
	s.heldFor(s.sends("held_by_twin", "strict:2", separate), rules.TwinsHeld)
	s.answers("", s.post("send", s.order("strict:3", 500)))
}

func TestTwinsCountWhereThereIsNoLookup(t *testing.T) {
	s := openShop(t, noLookup)
	s.sends("", "anna:1", sameRequest)
	s.sends("held_by_twin", "anna:2", sameRequest)
	s.paidOn("anna", 3000)
}

func TestDestinationsOnOneAccountShareTheirPayments(t *testing.T) {
	s := openShop(t, apptest.Config(`destinations: {goodwill: {kind: stripe, url: "${SANDBOX_URL}", api_key: "${SANDBOX_KEY}"}}`))
	atGoodwill := func(key string, fields ...string) string {
		return strings.Replace(s.order(key, 3000, fields...), `"stripe"`, `"goodwill"`, 1)
	}
	s.strands(sandbox.DropReply(), "lost:1")
	s.answers("held_by_unknown", s.post("send", atGoodwill("lost:2")))
	require.Equal(t, 1, s.together("send", s.order("race:1", 3000, sameRequest), atGoodwill("race:2", sameRequest)))
	s.sends("", "both:1")
	s.answers("", s.post("send", atGoodwill("both:2")))
	s.Advance(time.Hour)

	s.paidOn("lost", 3000)
	s.paidOn("race", 3000)
	s.paidOn("both", 3000, 3000)
}

func TestAHoldEndsByItselfWhenItsCauseDoes(t *testing.T) {
	s := openShop(t)
	lookalike := s.byHand("hand", 3000)
	byLookalike := s.sends("held_by_lookalike", "hand:1")
	twin := s.strands(sandbox.StayPending(), "twin:1", sameRequest)
	s.sends("held_by_twin", "twin:2", sameRequest)
	question := byLookalike.Proposal()

	require.NoError(t, s.Provider.FailRefund(lookalike, "declined"))
	require.NoError(t, s.Provider.FailRefund(twin.Row().ProviderID, "declined"))
	s.Advance(7 * time.Hour)

	s.paidOn("hand", 3000)
	s.paidOn("twin", 3000)
	s.heldFor(twin, rules.SameRequest)
	require.Equal(t, http.StatusConflict, s.As(s.Approver).Approve(question).Status)
}

func TestATwinThatAPersonStoppedIsNotReplacedByItsRerun(t *testing.T) {
	s := openShop(t, apptest.Stripe(`approval_above: {EUR: "50.00"}`))
	refund := s.strands(sandbox.RateLimited(0), "anna:1", sameRequest)
	s.must(s.Inbox.Revise(t.Context(), refund.By(s.Support), decide.Edit{Payload: `{"charge": "ch_anna", "amount": 3000, "reason": "duplicate"}`, Send: true}, reason))
	rerun := s.sends("held_by_twin", "anna:2", sameRequest)

	s.must(s.Inbox.Reject(t.Context(), refund.Proposal().ID, s.Approver.Actor(), "Not owed."))
	s.Advance(time.Hour)

	rerun.Is(rules.ReadyToRetry, rules.NotSent)
	s.paidOn("anna")
}

func TestASendInFlightHoldsOnlyItsOwnRequest(t *testing.T) {
	s := openShop(t)
	first := withPayload(apptest.Refund("anna:1", 0), fmt.Sprintf(`{"charge": %q, "amount": 3000}`, s.charge("anna")))
	first.Request.ID = "request-1"
	s.must(meanwhile(s.Provider.HangNextReply(), func() (*inbox.Case, error) { return s.send(first) }, func() {
		s.sends("held_by_twin", "anna:2", sameRequest)
		s.sends("", "anna:3")
	}))
	s.paidOn("anna", 3000, 3000)
}

func TestATwinStaysHeldIfTheOtherIsSentDuringItsFirstCheck(t *testing.T) {
	s := openShop(t)
	refused := s.strands(sandbox.RateLimited(0), "refused:1")
	check, answered := sandbox.NewHang(), make(chan struct{})
	s.Provider.FailNextLookups(sandbox.HangBeforeApplying(check))
	go func() {
		defer close(answered)
		s.post("send", s.order("refused:2", 3000))
	}()

	<-check.Arrived()
	s.Skip(time.Second)
	_, err := s.Inbox.Retry(t.Context(), refused.By(s.Support), decide.RetryForm{})
	check.Release()
	<-answered

	require.NoError(t, err)
	s.heldFor(s.Operation("refused:2"), rules.ArrivedStuck)
	s.paidOn("refused", 3000)
}
