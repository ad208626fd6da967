package queue_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
)

var (
	withSums      = []sandbox.API{sandbox.Stripe, sandbox.Mollie, sandbox.Square, sandbox.Shopify}
	showsDisputes = []sandbox.API{sandbox.Stripe, sandbox.Mollie, sandbox.PayPal, sandbox.Shopify}
)

// till is a counter with one provider, where one person can send EUR 50.00, and one payment of EUR 1,000.00.
type till struct {
	app      *apptest.App
	api      sandbox.API
	provider *sandbox.Provider
	charge   sandbox.Charge
	ask      func(amount string) apptest.Operation
}

func atEachTill(t *testing.T, apis []sandbox.API, story func(*testing.T, till)) {
	t.Parallel()
	for _, api := range apis {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			c := openCounter(t, apptest.OnlyConfig("destinations: {}"))
			provider := c.connect(api, `, approval_above: {EUR: "50.00"}, retry: {automatic: true}`)
			charge := provider.AddCharge(sandbox.Charge{Amount: 100000})
			story(t, till{c.App, api, provider, charge, func(amount string) apptest.Operation {
				c.ask(charge.ID, amount)
				return c.only()
			}})
		})
	}
}

func (s till) submission(key string, amount int64) inbox.Submission {
	return inbox.Submission{Key: key, Destination: string(s.api), Payload: s.provider.Payload(s.charge, amount)}
}

func (s till) send(key string, amount int64) apptest.Operation {
	return s.app.Send(s.submission(key, amount))
}

func (s till) doubt(refund apptest.Operation) string {
	return s.app.As(s.app.Support).Open(refund).Text("#doubt")
}

func (s till) refundUnlisted(t *testing.T, amount int64) {
	t.Helper()
	s.provider.LagLookups(24 * time.Hour)
	_, err := s.provider.RefundByHand(s.charge.ID, amount)
	require.NoError(t, err)
}

func TestMoneyThatIsGoneButNotListedStopsASend(t *testing.T) {
	atEachTill(t, withSums, func(t *testing.T, s till) {
		s.refundUnlisted(t, 4500)

		asked, sent := s.ask("45"), s.send("workflow", 4500)
		s.app.Advance(time.Hour)

		require.Empty(t, s.provider.Writes())
		assert.Contains(t, s.doubt(asked), "than it lists")
		assert.Contains(t, s.doubt(sent), "than it lists")

		s.provider.LagLookups(0)
		s.app.As(s.app.Support).Do(sent, rules.ActionRetry, nil)
		assert.True(t, sent.Row().Held, "once listed, it holds as any refund made by hand")
		assert.Empty(t, s.provider.Writes())
	})
}

func TestNothingIsProvedAbsentWhileMoneyIsUnlisted(t *testing.T) {
	atEachTill(t, withSums, func(t *testing.T, s till) {
		s.refundUnlisted(t, 4500)
		refund := s.app.Report(s.submission("reported", 4500), inbox.ReportedAttempt{Error: "timeout"})

		for range 3 {
			s.app.Advance(time.Hour)
		}

		refund.Is(rules.InReview, rules.Unknown)
		assert.Empty(t, s.provider.Writes())
	})
}

func TestKnownAndFailedRefundsLeaveNoMoneyUnlisted(t *testing.T) {
	atEachTill(t, withSums, func(t *testing.T, s till) {
		s.charge = s.provider.AddCharge(sandbox.Charge{Amount: 100000, Uncaptured: 500})
		failed, err := s.provider.RefundByHand(s.charge.ID, 700)
		require.NoError(t, err)
		require.NoError(t, s.provider.FailRefund(failed.ID, "declined"))
		s.send("first", 1000)
		s.provider.LagLookups(time.Minute)

		s.send("second", 2000)

		assert.Len(t, s.provider.Writes(), 2)
	})
}

func TestARefundMadeBetweenTheTwoReadsIsNotUnlisted(t *testing.T) {
	atEachTill(t, []sandbox.API{sandbox.Stripe, sandbox.Mollie}, func(t *testing.T, s till) {
		refund := s.ask("900")
		hang, done := sandbox.NewHang(), make(chan error)
		s.provider.FailNextLookups(sandbox.HangAfterApplying(hang))
		check := refund.By(s.app.Support)
		go func() {
			_, err := s.app.Inbox.Check(t.Context(), check)
			done <- err
		}()
		<-hang.Arrived()
		_, err := s.provider.RefundByHand(s.charge.ID, 100)
		hang.Release()
		require.NoError(t, <-done)
		require.NoError(t, err)

		seen := refund.SeenBy(s.app.Support).Verdict
		assert.Nil(t, seen.Doubt)
		assert.Len(t, seen.Lookalikes, 1)
	})
}

func TestADisputeStopsASendUntilAPersonHasSeenIt(t *testing.T) {
	atEachTill(t, showsDisputes, func(t *testing.T, s till) {
		s.provider.Dispute(s.charge)
		sent := s.send("workflow", 4500)
		s.app.Advance(time.Hour)

		require.Empty(t, s.provider.Writes())
		assert.Contains(t, s.doubt(sent), "a dispute or a chargeback")

		s.app.As(s.app.Support).Do(sent, rules.ActionRetry, nil)
		assert.Len(t, s.provider.Writes(), 1)
	})
}

func TestADisputeStopsANewRefundWithinTheLimit(t *testing.T) {
	atEachTill(t, []sandbox.API{sandbox.Stripe, sandbox.PayPal, sandbox.Shopify}, func(t *testing.T, s till) {
		s.provider.Dispute(s.charge)

		refund := s.ask("45")
		s.app.Advance(time.Hour)

		assert.Empty(t, s.provider.Writes())
		assert.Contains(t, s.doubt(refund), "a dispute or a chargeback")
	})
}

func TestAnApprovalDoesNotSendIntoADisputeThatCameMeanwhile(t *testing.T) {
	atEachTill(t, showsDisputes, func(t *testing.T, s till) {
		refund := s.ask("1000")
		s.provider.Dispute(s.charge)

		s.app.As(s.app.Approver).Approve(refund.Proposal())
		s.app.Advance(time.Hour)

		assert.Empty(t, s.provider.Writes())
		assert.Contains(t, s.doubt(refund), "a dispute or a chargeback")
	})
}

func TestADisputeLapsesAProposalAndTheNextOneShowsIt(t *testing.T) {
	atEachTill(t, showsDisputes, func(t *testing.T, s till) {
		refund, support, approver := s.ask("1000"), s.app.As(s.app.Support), s.app.As(s.app.Approver)
		proposal := refund.Proposal()
		s.provider.Dispute(s.charge)

		support.Do(refund, rules.ActionCheck, nil)
		approver.Approve(proposal)
		require.Empty(t, s.provider.Writes())
		require.NotEqual(t, rules.AwaitingApproval, refund.Row().State)

		support.Do(refund, rules.ActionRetry, nil)
		assert.Contains(t, approver.Get(refund.Proposal().Path()).Text("#doubt"), "a dispute or a chargeback")
		approver.Approve(refund.Proposal())
		assert.Len(t, s.provider.Writes(), 1)
	})
}

func TestAnAutomaticRetryReadsThePaymentAgain(t *testing.T) {
	atEachTill(t, []sandbox.API{sandbox.Stripe, sandbox.Mollie}, func(t *testing.T, s till) {
		s.provider.FailNext(sandbox.RateLimited(time.Minute))
		refund := s.send("workflow", 4500)
		refund.Is(rules.Queued, rules.NotApplied)
		s.provider.Dispute(s.charge)

		s.app.Advance(time.Hour)

		refund.Is(rules.ReadyToRetry, rules.NotApplied)
		assert.Len(t, s.provider.Writes(), 1)
	})
}

func TestNothingIsSentWhileThePaymentCannotBeReadAgain(t *testing.T) {
	atEachTill(t, []sandbox.API{sandbox.Stripe, sandbox.Mollie}, func(t *testing.T, s till) {
		refund := s.ask("1000")
		s.provider.ChooseFaults(func(request sandbox.Request) sandbox.Fault {
			if request.ReadsPayment() {
				return sandbox.Unavailable()
			}
			return sandbox.Fault{}
		})

		s.app.As(s.app.Approver).Approve(refund.Proposal())

		assert.Empty(t, s.provider.Writes())
	})
}

func TestAnApproverIsToldThatARepairAsksForMoreThanIsLeft(t *testing.T) {
	t.Parallel()
	for amount, want := range map[string]string{"10000": "", "20000": "This asks for €200.00, but no more than €100.00 is left on the payment."} {
		c := openCounter(t)
		c.Provider.FailNext(sandbox.Invalid("Not like this."))
		refund := c.SendRefund("refund", 3000)

		c.support.Do(refund, rules.ActionRevise, url.Values{"payload": {`{"charge": "ch_1", "amount": ` + amount + `}`}, "reason": {"More is owed."}})

		assert.Equal(t, want, c.As(c.Approver).Get(refund.Proposal().Path()).Text("#beyond-left"))
	}
}

func TestADuplicateOfAnotherAmountSaysSo(t *testing.T) {
	t.Parallel()
	for amount, want := range map[int64]string{1000: "", 4500: "The amounts differ: this asked for €45.00, and that one is for €10.00. If more is owed, it needs a new request."} {
		c := openCounter(t, withinLimit)
		c.ask(apptest.Charge, "10")
		original := c.only()
		held := c.SendRefund("workflow", amount)

		page := c.support.Do(held, rules.ActionLink, url.Values{"provider_id": {original.ID.String()}})

		held.Is(rules.Excluded, rules.NotSent)
		assert.Equal(t, want, page.Text("#other-amount"))
	}
}
