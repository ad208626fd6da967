package inbox_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

func TestWhatTheFirstCheckFindsUnderTheKeyIsJudgedLikeAnyEvidence(t *testing.T) {
	s := openShop(t)

	made := s.byHandUnder("made:1", 3000)
	require.Equal(t, made, s.answers("", s.post("send", s.order("made:1", 3000))).Field("provider_id"))

	s.byHandUnder("claimed:1", 3000)
	require.Equal(t, "resolved", s.answers("closed", s.post("claim", s.order("claimed:1", 3000))).Field("operation.state"))

	s.byHandUnder("later:1", 3000)
	s.answers("", s.post("send", s.order("later:1", 3000), "Prefer: respond-async"))
	s.Work()
	s.Operation("later:1").Is(rules.Resolved, rules.Applied)

	require.NoError(t, s.Provider.SetRefundStatus(s.byHandUnder("pending:1", 3000), sandbox.RefundPending))
	s.sends("unfinished", "pending:1").Is(rules.Checking, rules.Pending)

	s.byHandUnder("short:1", 2000)
	s.sends("unfinished", "short:1").Is(rules.InReview, rules.Mismatch)

	s.byHandUnder("twice:1", 3000)
	s.byHandUnder("twice:1", 3000)
	s.sends("unfinished", "twice:1").Is(rules.InReview, rules.Mismatch)

	s.Advance(time.Hour)
	require.Empty(t, s.Provider.Writes())
}

func TestAnotherOperationsRefundDoesNotAnswerForThisOne(t *testing.T) {
	s := openShop(t)
	first := s.sends("", "anna:1")
	require.NoError(t, s.Provider.SetRefundMetadata(first.Row().ProviderID, map[string]string{"operation_key": "anna:2"}))

	second := s.post("send", s.order("anna:2", 3000))

	require.NotEqual(t, first.Row().ProviderID, second.Field("provider_id"))
	s.paidOn("anna", 3000, 3000)
}

func TestAPaymentThatTheProviderDoesNotKnowWaitsForARepair(t *testing.T) {
	s := openShop(t)
	mistyped := func(key string) string { return strings.Replace(s.order(key, 3000), "ch_anna", "ch_ana", 1) }
	s.answers("unfinished", s.post("send", mistyped("anna:1")))
	s.answers("unfinished", s.post("claim", mistyped("anna:2")))
	refund, support := s.Operation("anna:1"), s.As(s.Support)
	s.Advance(time.Hour)

	refund.Is(rules.AwaitingRepair, rules.NotSent)
	require.Contains(t, support.Open(refund).Text("#question"), "Stripe does not know this payment")
	require.Contains(t, support.Get("/").Text("main"), "Payment not found")
	require.Equal(t, http.StatusConflict, support.Do(refund, rules.ActionRetry, nil).Status)
	require.Empty(t, s.Provider.Writes())

	support.Do(refund, rules.ActionRevise, url.Values{"payload": {`{"charge": "ch_anna", "amount": 3000}`}, "reason": {"Mistyped."}, "send": {"yes"}})
	s.As(s.Approver).Approve(refund.Proposal())
	s.paidOn("anna", 3000)
}

func TestWhileTheCheckFailsAFirstSendIsQueuedAndAClaimRefused(t *testing.T) {
	s := openShop(t)
	s.Provider.StartOutage(sandbox.Unavailable())
	refund, repaid := s.sends("unfinished", "anna:1"), s.sends("unfinished", "bert:1")
	s.answers("unfinished", s.post("claim", s.order("cleo:1", 3000)))
	s.Advance(10 * time.Minute)

	refund.Is(rules.Queued, rules.NotSent)
	require.Contains(t, s.As(s.Support).Open(refund).Text("#verdict"), "The check that comes before a send failed")
	require.Contains(t, s.As(s.Support).Get("/?tab=all").Text("main"), "The provider had an error")
	s.byHand("bert", 3000)
	s.Provider.EndOutage()
	s.Advance(time.Hour)

	refund.Is(rules.Resolved, rules.Applied)
	s.heldFor(repaid, rules.SameAmount)
	require.Len(t, s.Provider.Writes(), 1)
	s.answers("", s.post("claim", s.order("cleo:1", 3000)))
}

func TestAFirstSendWhoseCheckNeverWorksGoesToAPersonAtTheEndOfTheWindow(t *testing.T) {
	s := openShop(t)
	s.Provider.StartOutage(sandbox.Unavailable())
	refund := s.sends("unfinished", "anna:1")
	s.Advance(refund.SeenBy(s.Support).Contract.Retry.Window - time.Second)
	refund.Is(rules.Queued, rules.NotSent)

	s.Advance(time.Second)
	s.Provider.EndOutage()
	s.Advance(week)

	refund.Is(rules.InReview, rules.NotSent)
	s.paidOn("anna")
	s.must(s.retry(refund))
	s.paidOn("anna", 3000)
}

func TestWhereReadsAreScarceOnlyTheFirstSendGoesUnchecked(t *testing.T) {
	s := openShop(t, apptest.Stripe("lookup: {before_first_send: false}"))
	s.sends("", "anna:1", sameRequest)
	s.sends("held_by_twin", "anna:2", sameRequest)
	s.answers("", s.post("claim", s.order("bert:1", 3000)))
	refused := s.strands(sandbox.RateLimited(0), "cleo:1")
	require.Empty(t, s.Provider.Lookups())

	s.byHand("cleo", 3000)
	require.Equal(t, rules.HasLookalike, s.refusal(s.retry(refused)).Obstacle)
	s.paidOn("cleo", 3000)
}

func TestAPayloadThatGivesTheLookupNothingToSearchByIsSentAtOnce(t *testing.T) {
	d := open(t, apptest.Jobs(`lookup: {url: "${SANDBOX_URL}/v1/jobs?reference={payload.reference}&order={payload.order}"}`))
	d.Send(apptest.Job("job")).Is(rules.Resolved, rules.Applied)
	require.Len(t, d.Provider.Requests(), 1)
}

func TestTheFirstCheckMakesTwoReadsWhichAreUnderWayTogether(t *testing.T) {
	s := openShop(t)
	list, payment := sandbox.NewHang(), sandbox.NewHang()
	defer payment.Release()
	s.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		switch {
		case request.IsWrite():
			return sandbox.Fault{}
		case request.ReadsPayment():
			return sandbox.HangAfterApplying(payment)
		}
		return sandbox.HangAfterApplying(list)
	})

	// Reads made one after the other would time out, and nothing would be sent.
	s.must(meanwhile(list, func() (*inbox.Case, error) { return s.send(apptest.Refund("k", 3000)) }, func() {
		select {
		case <-payment.Arrived():
			payment.Release()
		case <-list.Ended():
		}
	}))

	s.paid(3000)
	require.Len(t, s.Provider.Lookups(), 2)
	s.must(s.send(apptest.Refund("k", 3000)))
	require.Len(t, s.Provider.Requests(), 3, "a repeat reads nothing")
}

func TestAKeyThatMayNotReadChargesIsNamedAsWhatToFix(t *testing.T) {
	s := openShop(t)
	s.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
		if request.ReadsPayment() {
			return sandbox.RawReply(403, `{"error": {"type": "invalid_request_error", "message": "The provided key lacks a permission."}}`)
		}
		return sandbox.Fault{}
	})
	refund, support := s.sends("unfinished", "anna:1"), s.As(s.Support)
	s.Advance(time.Minute)

	require.Regexp(t, "the key must read charges and payment intents.*lacks a permission", support.Open(refund).Text("#verdict"))
	require.Regexp(t, "Fix the access.*Access was refused|Access was refused.*Fix the access", support.Get("/?tab=all").Text("main"))
	require.Contains(t, support.Get("/outages").Text("main"), "Stripe: access refused")
	require.Empty(t, s.Provider.Writes())

	s.Provider.ChooseFaults(nil)
	s.Advance(time.Hour)
	s.paidOn("anna", 3000)
}

func TestTheCurrencyIsThePayments(t *testing.T) {
	for name, settings := range map[string]string{"by default": "", "with a limit": `approval_above: {EUR: "500.00", HUF: "500.00"}`} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t, apptest.Stripe(settings))
			const inEuros = `"currency": "EUR"`
			s.Provider.AddCharge(sandbox.Charge{ID: "ch_forints", Currency: "huf"})
			sent := s.answers("unfinished", s.post("send", s.order("forints:1", 100, inEuros)))
			require.Equal(t, "EUR", sent.Field("operation.currency"))
			s.answers("unfinished", s.post("claim", s.order("forints:2", 200, inEuros)))
			s.answers("", s.post("send", s.order("forints:3", 300, inEuros), "Prefer: respond-async"))
			s.answers("", s.post("report", s.order("forints:4", 400, inEuros, allCalls, `"attempts": [{"status": 429}]`)))
			s.Advance(time.Hour)
			refund, support := s.Operation("forints:1"), s.As(s.Support)

			for _, key := range []string{"forints:1", "forints:2", "forints:3", "forints:4"} {
				require.Equal(t, http.StatusConflict, support.Do(s.Operation(key), rules.ActionRetry, nil).Status, key)
				row := s.Operation(key).Row()
				require.Equal(t, []any{rules.AwaitingRepair, "EUR"}, []any{row.State, row.Currency}, key)
			}
			require.Contains(t, support.Open(refund).Text("#question"), "The request says EUR, but the payment is in HUF")
			require.Empty(t, s.Provider.Writes())

			repair := url.Values{"payload": {`{"charge": "ch_forints", "amount": 4000}`}, "currency": {"EUR"}, "reason": {"In forints."}, "send": {"yes"}}
			require.Contains(t, support.Do(refund, rules.ActionRevise, repair).Text(".error-summary"), "HUF")
			repair.Set("currency", "huf")
			support.Do(refund, rules.ActionRevise, repair)
			s.As(s.Approver).Approve(refund.Proposal())
			s.paidOn("forints", 4000)
			require.Equal(t, "HUF", refund.Row().Currency)
		})
	}
}

func TestWhereNoPaymentCanBeReadTheCurrencyIsComparedWithTheEffects(t *testing.T) {
	d := open(t, apptest.Jobs("amount: amount, currency: currency"))
	job := func(key string) inbox.Submission {
		return withPayload(apptest.Job(key), `{"reference": "`+key+`", "site_id": "1", "amount": 100, "currency": "EUR"}`)
	}
	d.Send(job("as-asked")).Is(rules.Resolved, rules.Applied)
	d.Provider.FailNext(sandbox.WrongField("currency", "HUF"))
	d.Send(job("in-forints")).Is(rules.InReview, rules.Mismatch)
}

func TestAFailedReadOfThePaymentIsRecordedInStripesWords(t *testing.T) {
	for name, settings := range map[string]string{"in a check": "", "without a lookup": `lookup: false, approval_above: {EUR: "100.00"}`} {
		t.Run(name, func(t *testing.T) {
			d := open(t, apptest.Stripe(settings))
			d.Provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
				if request.ReadsPayment() {
					return sandbox.LacksPermission("rak_charge_read")
				}
				return sandbox.Fault{}
			})

			require.Contains(t, d.history(d.refund()), "Having the 'rak_charge_read' permission would allow this request to continue.")
			d.paid()
		})
	}
}
