package refund_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
)

func TestALostReplyEndsWithOneRefund(t *testing.T) {
	atEach(t, everyAPI, func(t *testing.T, s *shop) {
		for i, key := range []string{"1042:refund", strings.Repeat("a long key: ", 16) + "!"} {
			s.provider.DropNextReply()
			refund := s.refund(key, int64(3000+i))
			require.Equal(t, rules.Unknown, refund.Row().Outcome)

			s.finish()
			s.hear()
			s.Advance(time.Hour)

			refund.Is(rules.Resolved, rules.Applied)
			assert.Len(t, s.provider.Refunds(), i+1)
		}
		assert.Len(t, s.provider.Writes(), 2)
	})
}

func TestALostRequestIsSentAgainOnlyWhileThatIsSafe(t *testing.T) {
	atEach(t, everyAPI, func(t *testing.T, s *shop) {
		s.provider.FailNext(sandbox.DropRequest(), sandbox.DropRequest())
		soon := s.refund("soon", 1000)
		s.charge = s.provider.AddCharge(sandbox.Charge{})
		late := s.refund("late", 2000)

		s.Advance(time.Minute)
		s.As(s.Support).Do(soon, rules.ActionRetry, nil)
		assert.Equal(t, 1, s.paid(), "the key covers it")

		s.Advance(7 * 24 * time.Hour)
		s.As(s.Support).Do(late, rules.ActionRetry, nil)
		if s.provider.API() == sandbox.Mollie {
			assert.Equal(t, 2, s.paid(), "its list proves that there is none")
		} else {
			assert.Equal(t, 1, s.paid())
			late.Is(rules.InReview, rules.Unknown)
		}
	})
}

func TestARefundMadeByHandStopsAnEqualOne(t *testing.T) {
	atEach(t, everyAPI, func(t *testing.T, s *shop) {
		_, err := s.provider.RefundByHand(s.charge.ID, 3000)
		require.NoError(t, err)
		s.finish()
		s.hear()

		refund := s.refund("1042:refund", 3000)
		s.Advance(time.Hour)

		refund.Is(rules.InReview, rules.NotSent)
		promisesCheck := strings.Contains(s.As(s.Approver).Get(refund.Path()+"/link").Text("main"), "is checked once more first")
		assert.Equal(t, s.provider.API() != sandbox.Adyen, promisesCheck)
		s.As(s.Support).Do(refund, rules.ActionRetry, nil)
		assert.Empty(t, s.provider.Writes())

		_, err = s.Inbox.Link(t.Context(), refund.By(s.Approver), s.provider.Refunds()[0].ID)
		require.NoError(t, err)
		s.Advance(time.Hour)
		refund.Is(rules.Resolved, rules.Applied)
		assert.Empty(t, s.provider.Writes())
	})
}

func TestAnEventHoldsASendWhileTheLookupLags(t *testing.T) {
	atEach(t, []sandbox.API{sandbox.PayPal, sandbox.Square, sandbox.Shopify}, func(t *testing.T, s *shop) {
		s.provider.LagLookups(time.Hour)
		s.provider.FailNext(sandbox.DropRequest())
		lost := s.refund("1041:refund", 3000)
		s.Advance(time.Minute)
		first := s.charge
		s.charge = s.provider.AddCharge(sandbox.Charge{})
		for _, charge := range []sandbox.Charge{first, s.charge} {
			_, err := s.provider.RefundByHand(charge.ID, 3000)
			require.NoError(t, err)
		}
		s.hear()

		s.refund("1042:refund", 3000).Is(rules.InReview, rules.NotSent)
		s.As(s.Support).Do(lost, rules.ActionRetry, nil)

		require.Len(t, s.provider.Refunds(), 2, "only those made by hand")

		require.NoError(t, s.provider.FailRefund(s.provider.Refunds()[1].ID, "declined"))
		s.Advance(7 * time.Hour)
		assert.False(t, s.Operation("1042:refund").Row().Held, "a check has shown that it failed")
	})
}

func TestARefundThatOnlyAnEventShowsIsWarnedOfOnce(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.Adyen)
	s.provider.FailNext(sandbox.RateLimited(0))
	refund := s.refund("1042:refund", 3000)
	_, err := s.provider.RefundByHand(s.charge.ID, 3000)
	require.NoError(t, err)
	s.finish()
	s.hear()
	require.NotNil(t, refund.SeenBy(s.Support).Verdict.Doubt, "the event is both a hold and a doubt")

	page := s.As(s.Support).Open(refund)

	assert.Equal(t, 1, page.Find("#hold .is-holding").Length())
	assert.Equal(t, 1, page.Find("main .callout").Length())
}

func TestAPaymentThatTheProviderCallsATestIsMarked(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.Shopify)

	page := s.As(s.Support).Open(s.refund("1042:refund", 3000))

	assert.Equal(t, "Test payment", page.Text("#operation-header #test-payment"))
}

func TestAnEventAboutAnotherOperationsRefundHoldsNothing(t *testing.T) {
	atEach(t, everyAPI, func(t *testing.T, s *shop) {
		s.refund("first", 1000)
		s.finish()
		for _, event := range s.provider.Events() {
			s.deliver(event)
		}

		s.refund("second", 2000)

		assert.Len(t, s.provider.Refunds(), 2)
	})
}

func TestAdyensLaterAnswerCorrectsItsEarlierOne(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][]int{"in order": {0, 1}, "overtaken": {1, 0}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := openShop(t, sandbox.Adyen)
			s.provider.FailNext(sandbox.StayPending())
			refund := s.refund("1042:refund", 3000)
			made := s.provider.Refunds()[0].ID
			require.NoError(t, s.provider.FailRefund(made, "declined"))
			s.Skip(time.Minute)
			require.NoError(t, s.provider.SetRefundStatus(made, sandbox.RefundSucceeded))

			for _, index := range order {
				s.deliver(s.provider.Events()[index])
				s.Work()
			}

			refund.Is(rules.Resolved, rules.Applied)
		})
	}
}

func TestTwoRefundsOfOnePaymentDoNotHoldEachOther(t *testing.T) {
	atEach(t, everyAPI, func(t *testing.T, s *shop) {
		for i, key := range []string{strings.Repeat("a long key: ", 16) + "!", "second", "third"} {
			refund := s.refund(key, int64(1000+i))
			s.finish()
			s.hear()
			s.Advance(time.Minute)

			refund.Is(rules.Resolved, rules.Applied)
		}
		assert.Equal(t, 3, s.paid())
	})
}

func TestALateFailureReopens(t *testing.T) {
	atEach(t, everyAPI, func(t *testing.T, s *shop) {
		refund := s.refund("1042:refund", 3000)
		s.finish()
		s.hear()
		s.Advance(time.Hour)
		refund.Is(rules.Resolved, rules.Applied)

		require.NoError(t, s.provider.FailRefund(s.provider.Refunds()[0].ID, "declined"))
		if s.provider.API() == sandbox.Adyen {
			s.hear()
		}
		s.Advance(13 * time.Hour)

		refund.Is(rules.InReview, rules.NotApplied)
	})
}

func TestAnotherCurrencyThanThePaymentsWaitsForARepair(t *testing.T) {
	atEach(t, withLookup, func(t *testing.T, s *shop) {
		s.charge.Currency = "usd"

		s.refund("1042:refund", 3000).Is(rules.AwaitingRepair, rules.NotSent)

		assert.Empty(t, s.provider.Writes())
	})
}

func TestAnOperationLinksToItsPayment(t *testing.T) {
	atEach(t, everyAPI, func(t *testing.T, s *shop) {
		page := s.As(s.Support).Open(s.refund("1042:refund", 3000))

		id := s.charge.ID[strings.LastIndex(s.charge.ID, "/")+1:]
		assert.Positive(t, page.Find(fmt.Sprintf(`dd a[href^="http"][href$=%q]`, id)).Length())
	})
}

func TestAnUnsignedWebhookIsOnlyAReasonToLook(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.Mollie)
	refund := s.refund("1042:refund", 3000)
	s.finish()
	s.hear()
	s.Advance(2 * time.Hour)
	refund.Is(rules.Resolved, rules.Applied)
	made := s.provider.Refunds()[0].ID
	forged := sandbox.Event{Unsigned: true, Body: fmt.Appendf(nil,
		`{"id": "event_1", "type": "refund.failed", "_embedded": {"entity": {"id": %q, "paymentId": %q, "status": "failed"}}}`, made, s.charge.ID)}

	before := len(s.provider.Lookups())
	for range 30 {
		s.deliver(forged)
		s.Advance(time.Minute)
	}
	refund.Is(rules.Resolved, rules.Applied)
	assert.Equal(t, 10, len(s.provider.Lookups())-before, "a flood costs few reads")
	_, receipt := s.deliver(sandbox.Event{Unsigned: true, Body: []byte("id=tr_unknown")})
	assert.JSONEq(t, `{"event": "ignored"}`, receipt)

	s.Advance(time.Hour)
	require.NoError(t, s.provider.FailRefund(made, "declined"))
	s.deliver(sandbox.Event{Unsigned: true, Body: []byte(url.Values{"id": {s.charge.ID}}.Encode())})
	s.Advance(time.Second)
	refund.Is(rules.InReview, rules.NotApplied)
}

func TestARefundThatMollieHasForgottenWasCancelledAndIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.Mollie)
	s.provider.FailNext(sandbox.RequireAction())
	refund := s.refund("1042:refund", 3000)

	require.NoError(t, s.provider.SetRefundStatus(s.provider.Refunds()[0].ID, sandbox.RefundCanceled))
	s.Advance(2 * time.Hour)
	s.As(s.Support).Do(refund, rules.ActionRetry, nil)

	assert.Equal(t, rules.NotApplied, refund.Row().Outcome)
	assert.Len(t, s.provider.Writes(), 1)
}

func TestAListOfAnotherPaymentIsAFailedCheck(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.Mollie)
	s.provider.FailNextLookups(sandbox.RawReply(http.StatusOK, `{"_links": {"next": null}, "_embedded": {"refunds": [
		{"id": "re_1", "status": "refunded", "paymentId": "tr_other", "metadata": {"operation_key": "1042:refund"}}]}}`))

	s.refund("1042:refund", 3000).Is(rules.Queued, rules.NotSent)

	assert.Empty(t, s.provider.Writes())
}

func TestAdyenIsThankedInItsOwnWords(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.Adyen)
	first, second := s.refund("first", 1000), s.refund("second", 2000)
	s.finish()

	status, body := s.deliver(sandbox.AdyenBatch(s.provider.Events()...))
	s.Work()

	assert.Equal(t, "200 [accepted]", fmt.Sprint(status, " ", body))
	first.Is(rules.Resolved, rules.Applied)
	second.Is(rules.Resolved, rules.Applied)
}

func TestAnEventThatPayPalCannotVerifyNowIsToBeDeliveredAgain(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.PayPal)
	s.provider.DropNextReply()
	refund := s.refund("1042:refund", 3000)

	s.provider.StartOutage(sandbox.Unavailable())
	status, _ := s.deliver(s.provider.Events()[0])
	s.Work()

	assert.Equal(t, http.StatusServiceUnavailable, status)
	refund.Is(rules.Checking, rules.Unknown)
}

func TestARefundOfADisputedPaymentWarnsOfPayingTwice(t *testing.T) {
	atEach(t, []sandbox.API{sandbox.PayPal, sandbox.Square, sandbox.Adyen}, func(t *testing.T, s *shop) {
		s.charge = s.provider.AddCharge(sandbox.Charge{Disputed: true})
		refund := s.refund("1042:refund", 3000)
		s.hear()
		s.As(s.Support).Do(refund, rules.ActionRetry, nil)

		assert.Regexp(t, "payment is disputed.* twice", s.As(s.Support).Open(refund).Text("#verdict"))
		assert.Len(t, s.provider.Writes(), 1)
	})
}

func TestARefundThatMollieHasQueuedWaitsForTheBalance(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.Mollie)
	s.provider.FailNext(sandbox.RequireAction())
	refund := s.refund("1042:refund", 3000)

	refund.Is(rules.InReview, rules.Pending)
	assert.Contains(t, s.As(s.Support).Open(refund).Headline(), "Your balance at Mollie is too low")

	s.finish()
	s.Advance(time.Hour)
	refund.Is(rules.Resolved, rules.Applied)
}

func TestPayPalsBankReferenceIsPassedOn(t *testing.T) {
	t.Parallel()
	s := openShop(t, sandbox.PayPal)
	refund := s.refund("1042:refund", 3000)
	require.NoError(t, s.provider.SetRefundDetails(s.provider.Refunds()[0].ID, sandbox.RefundDetails{BankReference: "7424001"}))

	assert.Contains(t, s.As(s.Support).Do(refund, rules.ActionCheck, nil).Text("#for-customer"), "the reference 7424001")
}
